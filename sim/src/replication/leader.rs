//! A leader's answers to clients: writing and reading records, and looking up offsets.

use super::{Context, Partition, Replication};
use crate::config::LogConfig;
use crate::limits::{LARGEST_DISK, MOST_EVER_WRITTEN, TooLarge};
use crate::log::Writer;
use crate::node::check_disks_sooner_by;
use crate::topic::PartitionKey;
use crate::{
    Acks, ApiError, Batch, Bytes, ErrorKind, LeaderEpoch, Offset, StoredRecord, Timestamp,
    TopicPartition,
};

/// Where a leader appended some records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub base_offset: Offset,
    end: Offset,
    epoch: LeaderEpoch,
    acks: Acks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetSpec {
    Earliest,
    /// The high watermark, not the end of the log.
    Latest,
    MaxTimestamp,
    /// The first record written at or after this time.
    At(Timestamp),
}

impl Replication {
    /// Writes to a withdrawn partition what has passed [`Partition::check_write`]. Followers that
    /// have caught up have the records at once.
    pub(crate) fn append(
        &mut self,
        key: PartitionKey,
        batch: &Batch,
        count: u64,
        acks: Acks,
        cx: &mut Context<'_>,
    ) -> Receipt {
        let (partition, now) = (&mut self.topics[key.topic][key.place()], cx.env.now());
        debug_assert!(partition.working_leader.is_some());
        let size = batch.size_times(count);
        // Those followers are never held back, but what they take counts against the throttles.
        partition.each_caught_up_link(&mut self.networks, |link, listed| {
            if listed {
                link.quota.charge(size, now);
            }
        });
        check_disks_sooner_by(size, cx.env);
        let writer = partition.writer(key, cx);
        let base_offset = partition.log.end(now).offset;
        partition.log.append(batch, count, writer, now, now);
        Receipt { base_offset, end: partition.log.end(now).offset, epoch: writer.epoch, acks }
    }
}

impl Receipt {
    /// The leader's answer to this write, or `None` while it still waits for its followers
    /// (`DelayedProduce`). Takes the partition, unless its topic has been deleted.
    pub(crate) fn acknowledgement(
        self,
        partition: Option<&Partition>,
        now: Timestamp,
    ) -> Option<Result<(), ApiError>> {
        if self.acks != Acks::All {
            return Some(Ok(()));
        }
        let Some(partition) = partition else {
            return Some(Err(ErrorKind::UnknownTopicOrPartition.into()));
        };
        let last = Offset(self.end.0.saturating_sub(1));
        if partition.log.epoch_at(last, now).is_some_and(|epoch| epoch != self.epoch)
            || partition.log.end(now).offset < self.end
        {
            return Some(Err(ErrorKind::NotLeaderOrFollower.into()));
        }
        (partition.high_watermark(now) >= self.end).then_some(Ok(()))
    }
}

impl Partition {
    /// All replicas share one log, so they roll their segments where the leader does.
    pub(super) fn writer(&self, key: PartitionKey, cx: &Context<'_>) -> Writer {
        Writer {
            epoch: self.state.leader_epoch,
            roll: cx.log_config(key, self.working_leader).roll,
        }
    }

    /// Whether the log can grow by this much before its count of bytes runs out.
    pub(crate) fn can_take(&self, size: Bytes, now: Timestamp) -> bool {
        self.log.end(now).position + size <= MOST_EVER_WRITTEN
    }

    fn check_room_for(&self, size: Bytes, now: Timestamp) -> Result<(), TooLarge> {
        if self.log.size(now) + size > LARGEST_DISK {
            Err(TooLarge::new(LARGEST_DISK, "in one partition"))
        } else if !self.can_take(size, now) {
            Err(TooLarge::new(MOST_EVER_WRITTEN, "of writes to one partition"))
        } else {
            Ok(())
        }
    }

    /// The checks of `Partition.appendRecordsToLeader` and `LogValidator`.
    pub(crate) fn check_write(
        &self,
        name: &TopicPartition,
        settings: &LogConfig,
        batch: &Batch,
        count: u64,
        acks: Acks,
        now: Timestamp,
    ) -> Result<(), ApiError> {
        if batch.size() > settings.max_message {
            return Err(ErrorKind::RecordTooLarge.into());
        }
        if settings.compacted && !batch.is_keyed() {
            return Err(ErrorKind::InvalidRecord.saying(format!(
                "Compacted topic cannot accept message without key in topic partition {name}"
            )));
        }
        if acks == Acks::All && self.is_under_min_isr() {
            return Err(ErrorKind::NotEnoughReplicas.into());
        }
        Ok(self.check_room_for(batch.size_times(count), now)?)
    }

    /// The committed records from an offset on. They are made as they are taken.
    pub(crate) fn read(
        &self,
        from: Offset,
        now: Timestamp,
    ) -> Result<impl Iterator<Item = StoredRecord>, ApiError> {
        if from < self.log.start().offset || from > self.log.end(now).offset {
            return Err(ErrorKind::OffsetOutOfRange.into());
        }
        Ok((from.0..self.high_watermark(now).0)
            .filter_map(|offset| self.log.record(Offset(offset))))
    }

    /// `None` when no committed record matches (`Partition.fetchOffsetForTimestamp`).
    pub(crate) fn list_offset(
        &self,
        spec: OffsetSpec,
        now: Timestamp,
    ) -> Result<Option<Offset>, ApiError> {
        let (start, high_watermark) = (self.log.start().offset, self.high_watermark(now));
        match spec {
            OffsetSpec::Earliest => Ok(Some(start)),
            // A new leader might answer with less than the last one did (KIP-207).
            OffsetSpec::Latest if high_watermark < self.epoch_start => {
                Err(ErrorKind::OffsetNotAvailable.into())
            }
            OffsetSpec::Latest => Ok(Some(high_watermark)),
            OffsetSpec::MaxTimestamp => {
                let newest = self.log.end(now).offset;
                Ok((start < newest && newest <= high_watermark).then(|| Offset(newest.0 - 1)))
            }
            OffsetSpec::At(time) => {
                let first = self.log.first_written_from(time, now).offset;
                Ok((first < high_watermark).then_some(first))
            }
        }
    }
}
