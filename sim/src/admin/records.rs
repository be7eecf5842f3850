//! Calls that go to a partition's leader: writing and reading records, and looking up offsets.

use std::time::Duration;

use super::Admin;
use crate::replication::Partition;
use crate::topic::PartitionKey;
use crate::{
    Acks, ApiError, Batch, Bytes, ErrorKind, Offset, OffsetSpec, Receipt, StoredRecord,
    TopicPartition,
};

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
        let (key, leader) = self.send_to_leader(partition)?;
        let node = &self.cluster.nodes()[leader.working_leader().expect("the call has reached it")];
        let config = node.log_config(self.cluster.metadata().topic(key.topic).settings());
        leader.check_write(partition, &config, batch, count, acks, self.cluster.now())?;
        Ok(self.cluster.append(key, batch, count, acks))
    }

    /// The leader's answer to a write, or `None` while it still waits for its followers.
    pub fn acknowledgement(
        &self,
        partition: &TopicPartition,
        receipt: Receipt,
    ) -> Option<Result<(), ApiError>> {
        let key = self.cluster.metadata().key(partition);
        let partition = key.map(|key| self.cluster.replication().partition(key));
        receipt.acknowledgement(partition, self.cluster.now())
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
        let (_, leader) = self.send_to_leader(partition)?;
        leader.read(from, self.cluster.now())
    }

    /// `None` when no committed record matches.
    pub fn list_offset(
        &self,
        partition: &TopicPartition,
        spec: OffsetSpec,
    ) -> Result<Option<Offset>, ApiError> {
        let (_, leader) = self.send_to_leader(partition)?;
        leader.list_offset(spec, self.cluster.now())
    }

    /// A leader that answers and yet is not at work has lost the replica's disk.
    fn send_to_leader(
        &self,
        name: &TopicPartition,
    ) -> Result<(PartitionKey, &Partition), ApiError> {
        let key = self.cluster.metadata().key(name).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        let leader = self.cluster.metadata().partition(key).leader;
        self.send_to_holder(leader, ErrorKind::LeaderNotAvailable, ErrorKind::NotLeaderOrFollower)?;
        let partition = self.cluster.replication().partition(key);
        partition.working_leader().ok_or(ErrorKind::KafkaStorage)?;
        Ok((key, partition))
    }
}
