//! A consumer group's place in one partition.

use std::rc::Rc;
use std::time::Duration;

use crate::replication::Partition;
use crate::units::millis;
use crate::{ByteRate, Bytes, Offset, Timestamp};

/// `auto.commit.interval.ms`
const COMMIT_INTERVAL: Duration = Duration::from_secs(5);

/// The places are as of `since`; the speed has held from then on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reader {
    pub(super) group: Rc<str>,
    committed: Offset,
    /// How far it has read, which is ahead of `committed` between two commits.
    position: Bytes,
    since: Timestamp,
    /// How fast a steady member could read; zero if none has this partition or can commit.
    pub(super) capacity: ByteRate,
    /// How fast it does read while it is behind. Never more than `capacity`.
    pub(super) speed: ByteRate,
}

impl Reader {
    /// A reader that has just committed `offset`, and stands still until it is served.
    pub(super) fn at(group: &str, offset: Offset, partition: &Partition, now: Timestamp) -> Self {
        Self {
            group: group.into(),
            committed: offset,
            position: partition.log().point_of(offset, now).position,
            since: now,
            capacity: ByteRate(0),
            speed: ByteRate(0),
        }
    }

    pub(crate) fn committed(&self, partition: &Partition, now: Timestamp) -> Offset {
        let last_commit = now - Duration::from_millis(now.0 % millis(COMMIT_INTERVAL));
        if last_commit <= self.since || self.speed == ByteRate(0) {
            return self.committed;
        }
        partition.log().point_at(self.position_at(partition, last_commit), last_commit).offset
    }

    /// How many committed records it has not yet read.
    pub(crate) fn unread(&self, partition: &Partition, now: Timestamp) -> u64 {
        let read = partition.log().point_at(self.position_at(partition, now), now).offset;
        partition.high_watermark(now).0.saturating_sub(read.0)
    }

    /// It reads at its speed, but never past the high watermark.
    fn position_at(&self, partition: &Partition, time: Timestamp) -> Bytes {
        let readable = partition.log().point_of(partition.high_watermark(time), time).position;
        let from = self.position.max(partition.log().start().position);
        (from + self.speed.over(time.since(self.since))).min(readable)
    }

    pub(super) fn settle(&mut self, partition: &Partition, now: Timestamp) {
        (self.committed, self.position, self.since) =
            (self.committed(partition, now), self.position_at(partition, now), now);
    }
}
