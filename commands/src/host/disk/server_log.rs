//! A broker's `server.log`: the cluster's events that this broker would log, in Kafka's words.

use std::collections::BTreeMap;
use std::fmt;

use kdrill_shell::calendar::DateTime;
use kdrill_sim::{
    BrokerEvent, BrokerId, BrokerView, Cause, Cluster, ConfigResource, Event, EventKind,
    PartitionEvent, Timestamp, TopicPartition, broker_list,
};

const RAFT_SERVER: &str = "kafka.server.KafkaRaftServer";
const BROKER_SERVER: &str = "kafka.server.BrokerServer";
const LIFECYCLE: &str = "kafka.server.BrokerLifecycleManager";
const LOG_MANAGER: &str = "kafka.log.LogManager";
const REPLICA_MANAGER: &str = "kafka.server.ReplicaManager";
const FETCHERS: &str = "kafka.server.ReplicaFetcherManager";
const PARTITION: &str = "kafka.cluster.Partition";
const LOG: &str = "org.apache.kafka.storage.internals.log.UnifiedLog";
const CONFIGS: &str = "kafka.server.metadata.DynamicConfigPublisher";

pub(in crate::host) struct Line {
    pub(in crate::host) at: Timestamp,
    entry: Entry,
}

/// The level, the message and the logger.
type Entry = (&'static str, String, &'static str);

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, (level, message, logger)) =
            (DateTime::from_millis(self.at.0 as i64), &self.entry);
        write!(f, "[{},{:03}] {level} {message} ({logger})", time.format("%F %T"), time.milli)
    }
}

fn info(message: String, logger: &'static str) -> Entry {
    ("INFO", message, logger)
}

/// Oldest first.
pub(in crate::host) fn lines(cluster: &Cluster, broker: BrokerView<'_>) -> Vec<Line> {
    let is_up = !broker.process().is_down();
    let mut reader = Reader { cluster, id: broker.id(), leaders: BTreeMap::new(), is_up };
    let mut lines = Vec::new();
    for event in cluster.events().iter().rev() {
        lines.extend(
            reader.step_back(event).into_iter().rev().map(|entry| Line { at: event.at, entry }),
        );
    }
    if reader.is_up {
        let at = super::installed(cluster);
        let start =
            [BrokerEvent::Launched, BrokerEvent::Started].map(|it| broker_entries(reader.id, &it));
        lines.extend(start.concat().into_iter().rev().map(|entry| Line { at, entry }));
    }
    lines.reverse();
    lines
}

/// Goes back through the events from the present, which is all that tells who led when.
struct Reader<'a> {
    cluster: &'a Cluster,
    id: BrokerId,
    /// Where the leader was another than it is now.
    leaders: BTreeMap<&'a TopicPartition, Option<BrokerId>>,
    is_up: bool,
}

impl<'a> Reader<'a> {
    fn step_back(&mut self, event: &'a Event) -> Vec<Entry> {
        let entries = match &event.kind {
            EventKind::Broker(id, change) if *id == self.id => {
                match change {
                    BrokerEvent::Launched => self.is_up = false,
                    BrokerEvent::Stopped | BrokerEvent::Crashed => self.is_up = true,
                    _ => {}
                }
                return broker_entries(self.id, change);
            }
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

/// A crash and a pause leave no line.
fn broker_entries(id: BrokerId, change: &BrokerEvent) -> Vec<Entry> {
    let server = |text: &str| info(format!("[BrokerServer id={id}] {text}"), BROKER_SERVER);
    let lifecycle =
        |text: &str| info(format!("[BrokerLifecycleManager id={id}] {text}"), LIFECYCLE);
    match change {
        BrokerEvent::Launched => {
            vec![server("Transition from SHUTDOWN to STARTING"), server("Starting broker")]
        }
        BrokerEvent::RegistrationRefused => vec![lifecycle(
            "Unable to register broker because the controller returned error DUPLICATE_BROKER_REGISTRATION",
        )],
        BrokerEvent::Registered { after_clean_stop } => {
            let recovery = "Recovering logs since no clean shutdown file was found";
            let recovery = (!after_clean_stop).then(|| info(recovery.to_owned(), LOG_MANAGER));
            [lifecycle(&format!("Successfully registered broker {id}"))]
                .into_iter()
                .chain(recovery)
                .collect()
        }
        BrokerEvent::Unfenced => {
            vec![lifecycle("The broker has been unfenced. Transitioning from RECOVERY to RUNNING.")]
        }
        BrokerEvent::Started => vec![
            server("Transition from STARTING to STARTED"),
            info(format!("[KafkaRaftServer nodeId={id}] Kafka Server started"), RAFT_SERVER),
        ],
        BrokerEvent::ShutdownBegan => vec![
            server("Transition from STARTED to SHUTTING_DOWN"),
            lifecycle("Beginning controlled shutdown."),
        ],
        BrokerEvent::Stopped => vec![
            lifecycle("The controller has asked us to exit controlled shutdown."),
            server("shut down completed"),
            server("Transition from SHUTTING_DOWN to SHUTDOWN"),
        ],
        BrokerEvent::LogDirFailed { path } => vec![
            (
                "WARN",
                format!("[ReplicaManager broker={id}] Stopping serving replicas in dir {path}"),
                REPLICA_MANAGER,
            ),
            ("WARN", format!("Stopping serving logs in dir {path}"), LOG_MANAGER),
        ],
        _ => Vec::new(),
    }
}
