//! The names of the configs that throttle copying.

pub const LEADER_RATE: &str = "leader.replication.throttled.rate";
pub const FOLLOWER_RATE: &str = "follower.replication.throttled.rate";
pub const REPLICATION_RATES: [&str; 2] = [LEADER_RATE, FOLLOWER_RATE];
/// For copies between one broker's log dirs.
pub const DIR_RATE: &str = "replica.alter.log.dirs.io.max.bytes.per.second";
/// A topic's lists of the leaders and the followers to which the rates apply.
pub const REPLICA_LISTS: [&str; 2] =
    ["leader.replication.throttled.replicas", "follower.replication.throttled.replicas"];

/// Whether a topic's configs throttle any of its replicas.
pub fn lists_replicas(config: &super::Properties) -> bool {
    REPLICA_LISTS.iter().any(|name| config.get(*name).is_some_and(|list| !list.is_empty()))
}
