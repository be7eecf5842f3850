//! A log dir, and what it holds besides replicas.

use crate::log::Log;
use crate::{Bytes, Timestamp, TopicPartition, Uuid};

/// A place in a broker's list of log dirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DirIndex(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LogDir {
    pub path: String,
    pub capacity: Bytes,
    /// `None` until it is formatted.
    pub id: Option<Uuid>,
    pub online: bool,
    pub cordoned: bool,
    /// How many replicas it holds. The replicas themselves are kept with their partitions.
    pub replicas: u32,
    pub leftovers: Vec<Leftover>,
}

impl LogDir {
    pub(super) fn new(path: &str, capacity: Bytes) -> Self {
        Self {
            path: path.to_owned(),
            capacity,
            id: None,
            online: true,
            cordoned: false,
            replicas: 0,
            leftovers: Vec::new(),
        }
    }
}

/// The directory of a replica that the broker is no longer meant to have.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Leftover {
    pub partition: TopicPartition,
    pub topic_id: Uuid,
    pub created: Timestamp,
    pub log: Log,
    pub tag: Uuid,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// Its topic was deleted while the broker was out of service.
    Unnoticed,
    /// The same for a future replica, which keeps its name meanwhile.
    UnnoticedFuture,
    Deleted {
        gone_at: Timestamp,
    },
    /// The broker found it at start-up. Kafka never removes these.
    Stray,
}

impl Leftover {
    pub(crate) fn dir_name(&self) -> String {
        match self.fate {
            Fate::Unnoticed => self.partition.to_string(),
            Fate::UnnoticedFuture => suffixed_name(&self.partition, self.tag, "future"),
            Fate::Deleted { .. } => suffixed_name(&self.partition, self.tag, "delete"),
            Fate::Stray => suffixed_name(&self.partition, self.tag, "stray"),
        }
    }
}

pub(crate) fn suffixed_name(partition: &TopicPartition, tag: Uuid, suffix: &str) -> String {
    format!("{partition}.{:032x}-{suffix}", tag.0)
}
