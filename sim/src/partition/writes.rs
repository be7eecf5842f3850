//! Records arriving: single writes, and steady traffic.

use std::ops::Range;

use super::Partition;
use crate::config::TopicSettings;
use crate::limits::{FASTEST_RATE, LARGEST_DISK, MOST_EVER_WRITTEN, TooLarge};
use crate::log::Writer;
use crate::topic::PartitionKey;
use crate::{
    Batch, ByteRate, Bytes, Cause, Cluster, EventKind, FaultError, Offset, SpecError, Timestamp,
    TopicEvent,
};

impl Partition {
    pub(crate) fn writer(&self, settings: &TopicSettings) -> Writer {
        Writer { epoch: self.state.leader_epoch, roll: settings.roll }
    }

    pub(crate) fn can_take(&self, size: Bytes, now: Timestamp) -> bool {
        self.log.end(now).position + size <= MOST_EVER_WRITTEN
    }

    pub(crate) fn check_room_for(&self, size: Bytes, now: Timestamp) -> Result<(), TooLarge> {
        if self.log.size(now) + size > LARGEST_DISK {
            Err(TooLarge::new(LARGEST_DISK, "in one partition"))
        } else if !self.can_take(size, now) {
            Err(TooLarge::new(MOST_EVER_WRITTEN, "of writes to one partition"))
        } else {
            Ok(())
        }
    }
}

impl Cluster {
    /// Writes to a partition that has a working leader. Level followers have the records at once.
    pub(crate) fn append(&mut self, key: PartitionKey, batch: &Batch, count: u64) -> Range<Offset> {
        let (topic, partition) = self.topics.get(key);
        let (now, writer) = (self.now, partition.writer(&topic.settings));
        self.charge_replicated_write(key, batch.size_times(count));
        self.check_disks_sooner_by(batch.size_times(count));
        self.writes += 1;
        self.update_partition(key, Cause::Operator, |Partition { log, .. }| {
            let base = log.end(now).offset;
            log.append(batch, count, writer, now, now);
            base..log.end(now).offset
        })
    }

    /// Sets what producers steadily write to a topic, spread evenly over its partitions.
    pub fn set_traffic(&mut self, topic: &str, rate: ByteRate) -> Result<(), FaultError> {
        let slot =
            self.topics.slot(topic).ok_or_else(|| FaultError::NoSuchTopic(topic.to_owned()))?;
        if rate > FASTEST_RATE {
            return Err(SpecError(format!("traffic is limited to {FASTEST_RATE}")).into());
        }
        if self.topics.topic(slot).traffic != rate {
            self.topics.topic_mut(slot).traffic = rate;
            self.record(
                EventKind::Topic(topic.to_owned(), TopicEvent::TrafficSet(rate)),
                Cause::Operator,
            );
            self.refresh_topic(slot, Cause::Operator);
            self.reshare();
            self.check_disks_soon();
        }
        Ok(())
    }
}
