//! Calls that go to a partition's leader: writing and reading records, and looking up offsets.

use std::time::Duration;

use super::Admin;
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

impl Admin<'_> {
    /// Appends `count` batches like `batch`. The write is only done once it is
    /// [acknowledged](Admin::acknowledgement).
    pub fn produce(
        &mut self,
        partition: &TopicPartition,
        batch: &Batch,
        count: u64,
        acks: Acks,
    ) -> Result<Receipt, ApiError> {
        let key = self.reach_leader(partition)?;
        let (topic, held) = self.cluster.topics.get(key);
        if batch.size() > topic.settings.max_message {
            return Err(ErrorKind::RecordTooLarge.into());
        }
        if topic.settings.compacted && !batch.is_keyed() {
            return Err(ErrorKind::InvalidRecord.saying(format!(
                "Compacted topic cannot accept message without key in topic partition {partition}"
            )));
        }
        if acks == Acks::All && held.is_under_min_isr() {
            return Err(ErrorKind::NotEnoughReplicas.into());
        }
        held.check_room_for(batch.size_times(count), self.cluster.now)?;
        let epoch = held.state.leader_epoch;
        let written = self.cluster.append(key, batch, count);
        Ok(Receipt { base_offset: written.start, end: written.end, epoch, acks })
    }

    /// The leader's answer to a write, or `None` while it still waits for its followers.
    pub fn acknowledgement(
        &self,
        partition: &TopicPartition,
        receipt: Receipt,
    ) -> Option<Result<(), ApiError>> {
        if receipt.acks != Acks::All {
            return Some(Ok(()));
        }
        let Some(key) = self.cluster.topics.key(partition) else {
            return Some(Err(ErrorKind::UnknownTopicOrPartition.into()));
        };
        let (held, now) = (self.cluster.topics.partition(key), self.cluster.now);
        let last = Offset(receipt.end.0.saturating_sub(1));
        if held.log.epoch_at(last, now).is_some_and(|epoch| epoch != receipt.epoch)
            || held.log.end(now).offset < receipt.end
        {
            return Some(Err(ErrorKind::NotLeaderOrFollower.into()));
        }
        (held.high_watermark(now) >= receipt.end).then_some(Ok(()))
    }

    /// Counts a write against its client's quota, and returns how long the client must now leave
    /// that partition's leader alone.
    pub fn throttle_time(
        &mut self,
        client_id: &str,
        partition: &TopicPartition,
        size: Bytes,
    ) -> Duration {
        let leader = self.cluster.partition(partition).and_then(|view| view.state().leader);
        leader.map_or(Duration::ZERO, |id| self.cluster.charge_client(id, client_id, size))
    }

    /// The committed records from an offset on. They are made as they are taken.
    pub fn fetch(
        &self,
        partition: &TopicPartition,
        from: Offset,
    ) -> Result<impl Iterator<Item = StoredRecord>, ApiError> {
        let held = self.cluster.topics.partition(self.reach_leader(partition)?);
        let now = self.cluster.now;
        if from < held.log.start().offset || from > held.log.end(now).offset {
            return Err(ErrorKind::OffsetOutOfRange.into());
        }
        Ok((from.0..held.high_watermark(now).0)
            .filter_map(|offset| held.log.record(Offset(offset))))
    }

    /// `None` when no committed record matches.
    pub fn list_offset(
        &self,
        partition: &TopicPartition,
        spec: OffsetSpec,
    ) -> Result<Option<Offset>, ApiError> {
        let held = self.cluster.topics.partition(self.reach_leader(partition)?);
        let now = self.cluster.now;
        let (start, high_watermark) = (held.log.start().offset, held.high_watermark(now));
        match spec {
            OffsetSpec::Earliest => Ok(Some(start)),
            OffsetSpec::Latest if high_watermark < held.epoch_start => {
                Err(ErrorKind::OffsetNotAvailable.into())
            }
            OffsetSpec::Latest => Ok(Some(high_watermark)),
            OffsetSpec::MaxTimestamp => {
                let newest = held.log.end(now).offset;
                Ok((start < newest && newest <= high_watermark).then(|| Offset(newest.0 - 1)))
            }
            OffsetSpec::At(time) => {
                let first = held.log.first_written_from(time, now).offset;
                Ok((first < high_watermark).then_some(first))
            }
        }
    }

    fn reach_leader(&self, partition: &TopicPartition) -> Result<PartitionKey, ApiError> {
        let key = self.cluster.topics.key(partition).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        let held = self.cluster.topics.partition(key);
        self.reach(held.state.leader.ok_or(ErrorKind::LeaderNotAvailable)?)?;
        held.working_leader.map(|_| key).ok_or(ErrorKind::KafkaStorage.into())
    }
}
