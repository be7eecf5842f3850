//! Lines that an operator adds to a node's `server.properties`.

use kdrill_sim::*;

/// Kafka accepts these. They make the nodes differ from one another.
pub(crate) const SOUND: &[&str] = &[
    "broker.rack=north",
    "broker.session.timeout.ms=5000",
    "log.retention.bytes=1500000",
    "log.retention.check.interval.ms=7000",
    "log.retention.ms=5000",
    "log.segment.bytes=2000000",
    "message.max.bytes=200000",
    "min.insync.replicas=1",
    "num.recovery.threads.per.data.dir=1",
    "replica.lag.time.max.ms=9000",
    "unclean.leader.election.enable=true",
    "unknown.to.kafka=1",
];

/// A node with one of these exits as it boots.
pub(crate) const FATAL: &[&str] =
    &["process.roles=borker", "broker.id=77", "num.replica.fetchers=many", "listeners=:9092"];

/// A node with this boots, but finds the controllers only if it is one and has their log.
pub(crate) const CUT_OFF: &str =
    "controller.quorum.voters=\ncontroller.quorum.bootstrap.servers=nowhere:9093";

pub(crate) fn text_of(node: NodeView<'_>) -> String {
    String::from_utf8(node.config_file().unwrap().0.to_vec()).unwrap()
}

/// The node's file without its mistakes, if it has any.
pub(crate) fn mended(node: NodeView<'_>) -> Option<String> {
    let text = text_of(node);
    let mistakes = FATAL.iter().chain([&CUT_OFF]);
    let mended = mistakes.fold(text.clone(), |text, line| text.replace(&format!("{line}\n"), ""));
    (mended != text).then_some(mended)
}
