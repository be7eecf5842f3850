//! A broker: its machine, its process, and its standing with the controller.

mod dir_moves;
mod disk;
mod faults;
mod life_cycle;
mod roster;
mod storage;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

pub(crate) use dir_moves::FutureReplica;
pub(crate) use disk::{DirIndex, Fate, Leftover, LogDir, suffixed_name};
pub(crate) use roster::Roster;

use crate::replication::{Link, Quota};
use crate::spec::{BrokerSpec, Hardware};
use crate::topic::PartitionKey;
use crate::{BrokerId, ConnectError, Timestamp};

/// What the broker's process is doing, whether or not the controller has noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Process {
    /// Launched, but not yet answering.
    Starting,
    Running,
    /// In a controlled shutdown; it still answers.
    Stopping,
    Paused,
    Stopped,
    Crashed,
}

impl Process {
    pub fn is_down(self) -> bool {
        matches!(self, Self::Stopped | Self::Crashed)
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Stopping => "stopping",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
            Self::Crashed => "crashed",
        })
    }
}

/// What the controller has on record about the broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Unregistered,
    Fenced,
    /// It may lead and be in an ISR.
    Active,
    ShuttingDown,
}

impl Standing {
    /// Whether clients find the broker in their metadata.
    pub fn is_listed(self) -> bool {
        matches!(self, Self::Active | Self::ShuttingDown)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unregistered => "unregistered",
            Self::Fenced => "fenced",
            Self::Active => "active",
            Self::ShuttingDown => "shutting down",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Broker {
    pub id: BrokerId,
    pub host: String,
    pub rack: Option<String>,
    pub dirs: Vec<LogDir>,
    /// Replicas that were deleted from an offline dir. They stay offline until the next start.
    pub lost_replicas: BTreeSet<PartitionKey>,
    pub incoming: Link,
    pub outgoing: Link,
    pub dir_moves: Quota,
    pub delete_delay: Duration,
    pub process: Process,
    pub process_since: Timestamp,
    /// The stage that a start has reached, or that a pause interrupted.
    stage: life_cycle::Stage,
    pub standing: Standing,
    /// Identifies its present registration.
    pub epoch: u64,
    pub clean_shutdown_epoch: Option<u64>,
    pub destroyed: bool,
}

impl Broker {
    /// A machine with empty disks that has never run Kafka.
    pub(crate) fn new(spec: &BrokerSpec, hardware: &Hardware, now: Timestamp) -> Self {
        Self {
            id: spec.id,
            host: spec.host_name(),
            rack: spec.rack.clone(),
            dirs: hardware.log_dirs.iter().map(|path| LogDir::new(path, hardware.disk)).collect(),
            lost_replicas: BTreeSet::new(),
            incoming: Link::incoming(hardware.network),
            outgoing: Link::outgoing(hardware.network),
            dir_moves: Quota::default(),
            delete_delay: Duration::ZERO,
            process: Process::Stopped,
            process_since: now,
            stage: life_cycle::Stage::Booting,
            standing: Standing::Unregistered,
            epoch: 0,
            clean_shutdown_epoch: None,
            destroyed: false,
        }
    }

    pub(crate) fn answers(&self) -> Result<(), ConnectError> {
        match self.process {
            Process::Running | Process::Stopping => Ok(()),
            Process::Paused => Err(ConnectError::Silent),
            Process::Starting | Process::Stopped | Process::Crashed => Err(ConnectError::Refused),
        }
    }

    pub(crate) fn is_up(&self) -> bool {
        self.answers().is_ok()
    }

    /// Whether the replicas in a dir take part in replication.
    pub(crate) fn serves(&self, dir: DirIndex) -> bool {
        self.is_up() && self.dir(dir).online
    }

    pub(crate) fn dir(&self, index: DirIndex) -> &LogDir {
        &self.dirs[index.0]
    }

    pub(crate) fn dir_mut(&mut self, index: DirIndex) -> &mut LogDir {
        &mut self.dirs[index.0]
    }

    pub(crate) fn find_dir(&self, path: &str) -> Option<DirIndex> {
        self.dirs.iter().position(|dir| dir.path == path).map(DirIndex)
    }

    /// The uncordoned dir with the fewest partitions or, if all are cordoned, the first that works.
    pub(crate) fn dir_for_new_replica(&self) -> Option<DirIndex> {
        let online = self.dirs.iter().enumerate().filter(|(_, dir)| dir.online);
        let emptiest =
            online.min_by_key(|(_, dir)| if dir.cordoned { u32::MAX } else { dir.replicas });
        emptiest.map(|(index, _)| DirIndex(index))
    }
}
