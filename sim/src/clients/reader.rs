//! A consumer group's place in one partition.

use std::rc::Rc;
use std::time::Duration;

use crate::partition::Partition;
use crate::units::millis;
use crate::{ByteRate, Bytes, Offset, Timestamp};

/// `auto.commit.interval.ms`
const COMMIT_INTERVAL: Duration = Duration::from_secs(5);

/// The places are as of `since`; the speed has held from then on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reader {
    pub group: Rc<str>,
    committed: Offset,
    position: Bytes,
    since: Timestamp,
    /// How fast a steady member could read; zero if none has this partition or can commit.
    pub capacity: ByteRate,
    pub speed: ByteRate,
}

impl Reader {
    pub(crate) fn committed(&self, partition: &Partition, now: Timestamp) -> Offset {
        let last_commit = now - Duration::from_millis(now.0 % millis(COMMIT_INTERVAL));
        if last_commit <= self.since || self.speed == ByteRate(0) {
            return self.committed;
        }
        partition.log.point_at(self.position_at(partition, last_commit), last_commit).offset
    }

    /// How many committed records it has not yet read.
    pub(crate) fn unread(&self, partition: &Partition, now: Timestamp) -> u64 {
        let read = partition.log.point_at(self.position_at(partition, now), now).offset;
        partition.high_watermark(now).0.saturating_sub(read.0)
    }

    /// It reads at its speed, but never past the high watermark.
    fn position_at(&self, partition: &Partition, time: Timestamp) -> Bytes {
        let readable = partition.log.point_of(partition.high_watermark(time), time).position;
        let from = self.position.max(partition.log.start().position);
        (from + self.speed.over(time.since(self.since))).min(readable)
    }

    pub(crate) fn at(&self, partition: &Partition, now: Timestamp) -> Self {
        let (committed, position) =
            (self.committed(partition, now), self.position_at(partition, now));
        Self { committed, position, since: now, ..self.clone() }
    }
}

impl Partition {
    pub(crate) fn reader(&self, group: &str) -> Option<&Reader> {
        self.readers.iter().find(|reader| &*reader.group == group)
    }

    pub(crate) fn commit(&mut self, group: &str, offset: Offset, now: Timestamp) {
        let capacity = self.reader(group).map_or(ByteRate(0), |reader| reader.capacity);
        self.forget_reader(group);
        self.readers.push(Reader {
            group: group.into(),
            committed: offset,
            position: self.log.point_of(offset, now).position,
            since: now,
            capacity,
            speed: ByteRate(0),
        });
    }

    pub(crate) fn forget_reader(&mut self, group: &str) {
        self.readers.retain(|reader| &*reader.group != group);
    }
}
