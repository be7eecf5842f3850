//! `kafka-server-stop`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("kafka-server-stop", "ask this host's broker or controller to shut down", |call| {
        Box::pin(run(call))
    })
    .usage("[--process-role=ROLE | --node-id=ID]")
    .options("process-role= node-id=");

/// It sends the signal and does not wait.
async fn run(call: &Call) -> Outcome {
    let running = |call: &Call| {
        let cluster = call.cluster();
        let node = cluster.machine_at(call.host()).filter(|node| !node.process().is_down());
        node.map(|node| (node.id(), node.roles()))
    };
    let Some((id, roles)) = running(call) else {
        call.println("No kafka server to stop").await;
        call.answer(false);
        return Ok(());
    };
    let is_meant = match (call.value(opt!("node-id")), call.value(opt!("process-role"))) {
        (Some(wanted), _) => wanted == id.to_string(),
        (None, role) => role.is_none_or(|wanted| wanted == roles.name()),
    };
    if is_meant {
        call.cluster_mut().stop(id).map_err(|error| error.to_string())?;
    }
    Ok(())
}
