//! A node's `server.log`: the cluster's events that this node would log, in Kafka's words.

mod line;
mod process;

use std::collections::BTreeMap;

use kdrill_sim::{
    BrokerEvent, BrokerId, Cause, Cluster, ConfigResource, Event, EventKind, NodeView,
    PartitionEvent, QuorumEvent, Roles, TopicPartition, broker_list,
};

pub(in crate::host) use self::line::Line;
use self::line::{Entry, info};

const LOG_MANAGER: &str = "kafka.log.LogManager";
const FETCHERS: &str = "kafka.server.ReplicaFetcherManager";
const PARTITION: &str = "kafka.cluster.Partition";
const LOG: &str = "org.apache.kafka.storage.internals.log.UnifiedLog";
const CONFIGS: &str = "kafka.server.metadata.DynamicConfigPublisher";

/// Oldest first.
pub(in crate::host) fn lines(cluster: &Cluster, node: NodeView<'_>) -> Vec<Line> {
    let (id, roles, is_up) = (node.id(), node.roles(), !node.process().is_down());
    let mut reader = Reader { cluster, id, roles, leaders: BTreeMap::new(), is_up };
    let mut lines = Vec::new();
    for event in cluster.events().iter().rev() {
        lines.extend(
            reader.step_back(event).into_iter().rev().map(|entry| Line { at: event.at, entry }),
        );
    }
    if reader.is_up {
        let at = super::installed(cluster);
        let start = [BrokerEvent::Launched, BrokerEvent::Started]
            .map(|it| process::entries(id, roles, &it));
        lines.extend(start.concat().into_iter().rev().map(|entry| Line { at, entry }));
    }
    lines.reverse();
    lines
}

/// Goes back through the events from the present, which is all that tells who led when.
struct Reader<'a> {
    cluster: &'a Cluster,
    id: BrokerId,
    roles: Roles,
    /// Where the leader was another than it is now.
    leaders: BTreeMap<&'a TopicPartition, Option<BrokerId>>,
    is_up: bool,
}

impl<'a> Reader<'a> {
    fn step_back(&mut self, event: &'a Event) -> Vec<Entry> {
        let entries = match &event.kind {
            EventKind::Broker(id, change) | EventKind::Controller(id, change) if *id == self.id => {
                match change {
                    BrokerEvent::Launched => self.is_up = false,
                    BrokerEvent::Stopped | BrokerEvent::Crashed => self.is_up = true,
                    _ => {}
                }
                let last_words = self
                    .cluster
                    .machine(*id)
                    .and_then(|node| process::halt(node, change, event.cause));
                return process::entries(self.id, self.roles, change)
                    .into_iter()
                    .chain(last_words)
                    .collect();
            }
            EventKind::Quorum(QuorumEvent::LeaderElected { leader, epoch }) => {
                let state = match *leader == self.id {
                    true => format!("Leader(epoch={epoch})"),
                    false => format!("FollowerState(epoch={epoch}, leader={leader})"),
                };
                let message =
                    format!("[RaftManager id={}] Completed transition to {state}", self.id);
                vec![info(message, "org.apache.kafka.raft.QuorumState")]
            }
            _ if !self.roles.has_broker() => Vec::new(),
            EventKind::Partition(name, change) => self.partition_entries(name, change, event.cause),
            EventKind::ConfigChanged { resource, name, value } => {
                let setting =
                    value.as_ref().map(|value| format!("{name} -> {value}")).unwrap_or_default();
                let subject = match resource {
                    ConfigResource::Topic(topic) => format!("topic {topic}"),
                    ConfigResource::Broker(id) if *id == self.id => format!("node {id}"),
                    _ => return Vec::new(),
                };
                let prefix = format!("[DynamicConfigPublisher broker id={}]", self.id);
                vec![info(
                    format!("{prefix} Updating {subject} with new configuration : {setting}"),
                    CONFIGS,
                )]
            }
            _ => Vec::new(),
        };
        if self.is_up { entries } else { Vec::new() }
    }

    fn partition_entries(
        &mut self,
        name: &'a TopicPartition,
        change: &PartitionEvent,
        cause: Cause,
    ) -> Vec<Entry> {
        let id = self.id;
        let present =
            || self.cluster.partition(name).and_then(|partition| partition.state().leader);
        let leads = self.leaders.get(name).copied().unwrap_or_else(present) == Some(id);
        let partition =
            |text: String| info(format!("[Partition {name} broker={id}] {text}"), PARTITION);
        let log = |text: String| info(format!("[UnifiedLog partition={name}] {text}"), LOG);
        let fetchers =
            |text: String| info(format!("[ReplicaFetcherManager on broker {id}] {text}"), FETCHERS);
        match change {
            PartitionEvent::LeaderChanged { from, to, .. } => {
                self.leaders.insert(name, *from);
                match to {
                    Some(to) if *to == id => {
                        vec![fetchers(format!("Removed fetcher for partitions Set({name})"))]
                    }
                    Some(to) if *from == Some(id) => {
                        vec![fetchers(format!(
                            "Added fetcher to broker {to} for partitions Set({name})"
                        ))]
                    }
                    _ => Vec::new(),
                }
            }
            // The controller, not the leader, makes the other changes to an ISR.
            PartitionEvent::IsrChanged { from, to } if leads => {
                let updated = partition(format!("ISR updated to {}", broker_list(to)));
                match cause {
                    Cause::FellBehind => {
                        vec![
                            partition(format!(
                                "Shrinking ISR from {} to {}.",
                                broker_list(from),
                                broker_list(to)
                            )),
                            updated,
                        ]
                    }
                    Cause::CaughtUp(_) => vec![updated],
                    _ => Vec::new(),
                }
            }
            PartitionEvent::ReplicaCreated { broker } if *broker == id => vec![
                info(format!("Created log for partition {name}"), LOG_MANAGER),
                partition(format!("Log loaded for partition {name} with initial high watermark 0")),
            ],
            PartitionEvent::ReplicaRetired { broker, dir_name } if *broker == id => {
                let fate = if dir_name.ends_with("-stray") {
                    ""
                } else {
                    " and is scheduled for deletion"
                };
                vec![info(
                    format!("Log for partition {name} is renamed to {dir_name}{fate}"),
                    LOG_MANAGER,
                )]
            }
            PartitionEvent::Truncated { broker, to, .. } if *broker == id => {
                vec![log(format!("Truncating to offset {to}"))]
            }
            PartitionEvent::SegmentsExpired { new_start } if leads => {
                vec![log(format!(
                    "Incremented log start offset to {new_start} due to segment deletion"
                ))]
            }
            PartitionEvent::DirMoveStarted { broker, to } if *broker == id => {
                vec![info(format!("Created log for partition {name} in {to}"), LOG_MANAGER)]
            }
            PartitionEvent::DirMoveCompleted { broker, .. } if *broker == id => {
                let message = format!(
                    "The current replica is successfully replaced with the future replica for {name}"
                );
                vec![info(message, LOG_MANAGER)]
            }
            _ => Vec::new(),
        }
    }
}
