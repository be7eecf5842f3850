//! `kafka-server-start` and `kafka-server-stop`.

use kdrill_shell::fs::base_name;

use super::machine::Change;
use super::service::Service;
use crate::tool::{Call, Order, Outcome, Tool};

pub(super) const START: Tool =
    Tool::new("kafka-server-start", "start this host's broker", |call| Box::pin(start(call)))
        .usage("-daemon server.properties")
        .order(Order::NoOptions);

pub(super) const STOP: Tool =
    Tool::new("kafka-server-stop", "ask this host's broker to shut down", |call| {
        Box::pin(stop(call))
    })
    .usage("");

async fn start(call: &Call) -> Outcome {
    let service = Service::on(call, call.host()).ok_or("no broker is installed on this host")?;
    match call.operands() {
        [daemon, file] if daemon == "-daemon" && base_name(file) == "server.properties" => {
            service.order(&[Change::Start]).await
        }
        _ => Err("only `-daemon .../server.properties' is supported".into()),
    }
}

/// It sends the signal and does not wait.
async fn stop(call: &Call) -> Outcome {
    let broker = call.cluster().broker_at(call.host()).map(|broker| broker.id());
    let is_stopping = broker.is_some_and(|id| call.cluster_mut().stop(id).is_ok());
    if !is_stopping {
        call.println("No kafka server to stop").await;
    }
    call.answer(is_stopping);
    Ok(())
}
