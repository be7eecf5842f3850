//! Brokers and controllers that have failed to start, or would.

use std::collections::BTreeSet;

use kdrill_sim::{
    BrokerEvent, CONFIG_PATH, Cluster, Estrangement, EventKind, NodeView, Process, ServerError,
    Severity, parse_properties,
};

use super::Finding;
use crate::words::{clock, node_named};

/// What would stop the next `lab start`, which formats blank disks first.
pub(crate) fn obstacle(cluster: &Cluster, node: NodeView<'_>) -> Option<ServerError> {
    let error = node.check_launch().err()?;
    if !node.process().is_down() {
        return Some(error);
    }
    let mut fork = cluster.clone();
    fork.start(node.id()).ok()?;
    fork.machine_at(node.host())?.check_launch().err()
}

/// How its `server.properties` differs from the config that it last ran with, in a few words each.
pub(crate) fn pending_edits(node: NodeView<'_>) -> Vec<String> {
    let file = node.config_file().filter(|(_, edited)| edited.is_some());
    let Some(new) = file.and_then(|(text, _)| parse_properties(&text).ok()) else {
        return Vec::new();
    };
    let old = node.static_config();
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changed = names.into_iter().filter(|name| old.get(*name) != new.get(*name));
    changed
        .map(|name| {
            new.get(name).map_or(format!("remove {name}"), |value| format!("set {name}={value}"))
        })
        .collect()
}

/// Whether its last launch ended because no controller took its registration.
pub(super) fn has_given_up(cluster: &Cluster, node: NodeView<'_>) -> bool {
    let gave_up = EventKind::Broker(node.id(), BrokerEvent::RegistrationTimedOut);
    let mut latest = cluster.events().iter().rev().take_while(|it| it.at >= node.process_since());
    node.process() == Process::Crashed && latest.any(|event| event.kind == gave_up)
}

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    let finding = |node: NodeView<'_>| {
        let (text, help) = trouble(cluster, node)?;
        let text = format!("{} {text}", node_named(node));
        Some(Finding::new(Severity::Warning, text, help).on([node.id()]))
    };
    cluster.machines().filter(|node| !node.is_destroyed()).filter_map(finding).collect()
}

/// What follows the node's name in a sentence, and what would help.
fn trouble(cluster: &Cluster, node: NodeView<'_>) -> Option<(String, String)> {
    let (host, is_down) = (node.host(), node.process().is_down());
    if let Some(error) = node.boot_failure().filter(|_| is_down) {
        let text =
            format!("exited as it started, at {}: {}.", clock(node.process_since()), quoted(error));
        let help = match node.check_launch() {
            _ if error.class.is_none() => {
                "Kafka might run with this, but kdrill cannot. Go back to what it ran with."
                    .to_owned()
            }
            Ok(()) => format!(
                "Its own `server.properties` and disks are in order now. Start it with `lab start {host}`. \
                 If that start named another file or an `--override`, the fault is there."
            ),
            Err(_) if obstacle(cluster, node).is_none() => format!(
                "A dir of its config is not formatted. If the path is right, format it on {host} with \
                 `kafka-storage format`, or let `lab start {host}` do so."
            ),
            Err(now) if now == *error => mending(host),
            Err(now) => format!("It would now fail with {}. {}", quoted(&now), mending(host)),
        };
        return Some((text, help));
    } else if let Some(why) = node.estrangement() {
        let help = match why {
            Estrangement::NoRouteToQuorum => format!(
                "Correct `controller.quorum.bootstrap.servers` or `controller.quorum.voters` in `{CONFIG_PATH}`"
            ),
            Estrangement::RivalQuorum => {
                "Empty its metadata dir, format it with `--no-initial-controllers`".to_owned()
            }
            _ => format!(
                "This cluster's id is {}. Put that in the file if the data is this cluster's, or else format the disk afresh",
                cluster.cluster_id()
            ),
        };
        let tense = if is_down { "could not" } else { "cannot" };
        return Some((
            format!("{tense} join the cluster: {why}."),
            format!("{help} on {host}, and start it again."),
        ));
    }
    let verdict = if is_down { "cannot be started" } else { "runs, but would not start again" };
    Some((format!("{verdict}: {}.", quoted(&obstacle(cluster, node)?)), mending(host)))
}

/// The message of a missing file is only its path.
fn quoted(error: &ServerError) -> String {
    let class = error.class.and_then(|class| class.strip_prefix("java.nio.file."));
    format!(
        "“{}{}”",
        class.map(|class| format!("{class}: ")).unwrap_or_default(),
        error.message.trim_end_matches('.')
    )
}

fn mending(host: &str) -> String {
    format!(
        "On {host}, correct `{CONFIG_PATH}`, or else the `meta.properties` of the dirs that it names."
    )
}
