//! What happened to the cluster, and why.

mod history;
mod words;

pub use history::History;

use crate::{
    BrokerId, ByteRate, ConfigResource, LeaderEpoch, Offset, QuotaEntity, Timestamp, TopicPartition,
};

/// One change. It displays as a sentence in plain words.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Timestamp,
    pub kind: EventKind,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    Broker(BrokerId, BrokerEvent),
    Topic(String, TopicEvent),
    Partition(TopicPartition, PartitionEvent),
    Group(String, GroupEvent),
    QuotaChanged {
        entity: QuotaEntity,
        name: String,
        value: Option<f64>,
    },
    /// A dynamic config was set, or with no value, deleted.
    ConfigChanged {
        resource: ConfigResource,
        name: String,
        value: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BrokerEvent {
    Launched,
    /// The controller still holds a session for this id.
    RegistrationRefused,
    Registered {
        after_clean_stop: bool,
    },
    /// It has loaded its logs and answers requests.
    Started,
    Unfenced,
    Fenced,
    Unregistered,
    ShutdownBegan,
    Stopped,
    Crashed,
    Paused,
    Resumed,
    /// Replicas that are catching up take all that its network can carry, and clients get less.
    NetworkSaturated,
    NetworkRelieved,
    DisksLost,
    LogDirFormatted {
        path: String,
    },
    LogDirFailed {
        path: String,
    },
    FileDeleted {
        path: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TopicEvent {
    Created { partitions: u32 },
    Grown { partitions: u32 },
    Deleted,
    TrafficSet(ByteRate),
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GroupEvent {
    Rebalanced { members: u32 },
    OffsetReset { partition: TopicPartition, to: Offset },
    OffsetDeleted { partition: TopicPartition },
    Deleted,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PartitionEvent {
    ReassignmentStarted {
        target: Vec<BrokerId>,
        adding: Vec<BrokerId>,
        removing: Vec<BrokerId>,
    },
    ReassignmentCompleted {
        replicas: Vec<BrokerId>,
    },
    ReassignmentCancelled {
        replicas: Vec<BrokerId>,
    },
    Reordered {
        replicas: Vec<BrokerId>,
    },
    LeaderChanged {
        from: Option<BrokerId>,
        to: Option<BrokerId>,
        epoch: LeaderEpoch,
        unclean: bool,
    },
    IsrChanged {
        from: Vec<BrokerId>,
        to: Vec<BrokerId>,
    },
    ElrChanged {
        to: Vec<BrokerId>,
    },
    ReplicaCreated {
        broker: BrokerId,
    },
    /// Its directory was renamed to `dir_name`, which ends in `-delete` or `-stray`.
    ReplicaRetired {
        broker: BrokerId,
        dir_name: String,
    },
    Truncated {
        broker: BrokerId,
        from: Offset,
        to: Offset,
    },
    /// The new leader lacks records that had been committed.
    RecordsLost {
        from: Offset,
        to: Offset,
    },
    SegmentsExpired {
        new_start: Offset,
    },
    DirMoveStarted {
        broker: BrokerId,
        to: String,
    },
    DirMoveCompleted {
        broker: BrokerId,
        to: String,
    },
    DirMoveCancelled {
        broker: BrokerId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// An admin request, or something done to a machine.
    Operator,
    AutoCreation,
    StartUp(BrokerId),
    Shutdown(BrokerId),
    /// The broker's process died or froze.
    Outage(BrokerId),
    Resumption(BrokerId),
    SessionExpired(BrokerId),
    UncleanRestart(BrokerId),
    Unregistration(BrokerId),
    DiskFull(BrokerId),
    FilesMissing(BrokerId),
    CaughtUp(BrokerId),
    FellBehind,
    LeaderRebalance,
    UncleanElectionTimer,
    Retention,
    Replication,
}

/// How much an event should worry an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Housekeeping, or a consequence of an event that is reported as well.
    Detail,
    Notice,
    Warning,
    Alarm,
}

impl Event {
    pub fn severity(&self) -> Severity {
        use {BrokerEvent as B, PartitionEvent as P};
        match &self.kind {
            EventKind::Broker(_, B::Crashed | B::DisksLost | B::LogDirFailed { .. })
            | EventKind::Partition(
                _,
                P::RecordsLost { .. }
                | P::LeaderChanged { to: None, .. }
                | P::LeaderChanged { unclean: true, .. },
            ) => Severity::Alarm,
            EventKind::Broker(
                _,
                B::Fenced | B::NetworkSaturated | B::Paused | B::RegistrationRefused,
            )
            | EventKind::Partition(_, P::Truncated { .. }) => Severity::Warning,
            EventKind::Partition(_, P::IsrChanged { from, to })
                if to.len() < from.len()
                    && !matches!(self.cause, Cause::Operator | Cause::CaughtUp(_)) =>
            {
                Severity::Warning
            }
            EventKind::Broker(_, B::Registered { .. } | B::Started)
            | EventKind::Partition(
                _,
                P::ElrChanged { .. }
                | P::ReplicaCreated { .. }
                | P::ReplicaRetired { .. }
                | P::SegmentsExpired { .. },
            ) => Severity::Detail,
            _ => Severity::Notice,
        }
    }
}
