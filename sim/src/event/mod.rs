//! What happened to the cluster, and why.

mod history;
mod words;

pub use history::History;

use crate::{
    BrokerId, ByteRate, ConfigResource, FeatureLevel, LeaderEpoch, Offset, QuotaEntity,
    ServerError, Timestamp, TopicPartition,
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
    /// What happens to the process and the machine of a node that is only a controller.
    Controller(BrokerId, BrokerEvent),
    Quorum(QuorumEvent),
    FeatureFinalized {
        name: &'static str,
        level: FeatureLevel,
    },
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
    /// Its config or its disks made it exit as it started.
    BootFailed(Box<ServerError>),
    /// It runs, but takes no part in the cluster.
    Estranged(Estrangement),
    /// It has tried to register for `initial.broker.registration.timeout.ms`.
    RegistrationTimedOut,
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
    FileEdited {
        path: String,
    },
}

/// Why a node that runs does not follow the cluster's metadata log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estrangement {
    /// Its `meta.properties` has another cluster's id, so the controllers refuse its requests.
    ForeignClusterId,
    /// None of the controllers' addresses in its config is that of a controller.
    NoRouteToQuorum,
    /// Its disk was formatted for a quorum with other voters.
    RivalQuorum,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum QuorumEvent {
    /// This is now the active controller.
    LeaderElected {
        leader: BrokerId,
        epoch: LeaderEpoch,
    },
    /// There is no active controller until the voters that are left have elected one.
    LeaderLost {
        leader: BrokerId,
    },
    /// There is none until more voters are back.
    MajorityLost {
        present: u32,
        voters: u32,
    },
    VoterAdded(BrokerId),
    VoterRemoved(BrokerId),
    /// A controller with an empty disk was elected, so the cluster begins again with nothing.
    MetadataLost,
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
    /// A follower keeps less than its leader, by its broker's own retention.
    FollowerSegmentsExpired {
        broker: BrokerId,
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
    /// The active controller has changed.
    ControllerElection,
    MetadataLost,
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

impl BrokerEvent {
    fn severity(&self) -> Severity {
        match self {
            Self::BootFailed(_)
            | Self::Crashed
            | Self::DisksLost
            | Self::Estranged(_)
            | Self::LogDirFailed { .. }
            | Self::RegistrationTimedOut => Severity::Alarm,
            Self::Fenced | Self::NetworkSaturated | Self::Paused | Self::RegistrationRefused => {
                Severity::Warning
            }
            Self::Registered { .. } | Self::Started => Severity::Detail,
            _ => Severity::Notice,
        }
    }
}

impl Event {
    pub fn severity(&self) -> Severity {
        use PartitionEvent as P;
        match &self.kind {
            EventKind::Broker(_, event) | EventKind::Controller(_, event) => event.severity(),
            EventKind::Quorum(QuorumEvent::MajorityLost { .. } | QuorumEvent::MetadataLost)
            | EventKind::Partition(
                _,
                P::RecordsLost { .. }
                | P::LeaderChanged { to: None, .. }
                | P::LeaderChanged { unclean: true, .. },
            ) => Severity::Alarm,
            EventKind::Quorum(QuorumEvent::LeaderLost { .. })
            | EventKind::Partition(_, P::Truncated { .. }) => Severity::Warning,
            EventKind::Partition(_, P::IsrChanged { from, to })
                if to.len() < from.len()
                    && !matches!(self.cause, Cause::Operator | Cause::CaughtUp(_)) =>
            {
                Severity::Warning
            }
            EventKind::Partition(
                _,
                P::ElrChanged { .. }
                | P::ReplicaCreated { .. }
                | P::ReplicaRetired { .. }
                | P::SegmentsExpired { .. }
                | P::FollowerSegmentsExpired { .. },
            ) => Severity::Detail,
            _ => Severity::Notice,
        }
    }
}
