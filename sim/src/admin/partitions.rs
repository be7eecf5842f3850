//! Reassigning partitions and electing their leaders.

use super::Admin;
use crate::{ApiError, BrokerId, Cause, ElectionType, ErrorKind, PartitionState, TopicPartition};

impl Admin<'_> {
    /// Starts a move, or gives a new target to one in flight.
    pub fn reassign_partition(
        &mut self,
        partition: &TopicPartition,
        target: &[BrokerId],
        allow_replication_factor_change: bool,
    ) -> Result<(), ApiError> {
        self.cluster.reassign(partition, target, allow_replication_factor_change)
    }

    pub fn cancel_reassignment(&mut self, partition: &TopicPartition) -> Result<(), ApiError> {
        self.cluster.cancel_reassignment(partition)
    }

    /// Every move in flight, sorted by topic and partition.
    pub fn list_reassignments(&self) -> Vec<(TopicPartition, PartitionState)> {
        let moving = self.cluster.partitions().filter(|view| view.state().is_moving());
        moving.map(|view| (view.name(), view.state().clone())).collect()
    }

    pub fn elect_leader(
        &mut self,
        partition: &TopicPartition,
        election: ElectionType,
    ) -> Result<(), ApiError> {
        let topics = &self.cluster.topics;
        let key = topics.key(partition).ok_or_else(|| {
            ErrorKind::UnknownTopicOrPartition.saying(match topics.named(&partition.topic) {
                Some(_) => format!("No such partition as {partition}"),
                None => format!("No such topic as {}", partition.topic),
            })
        })?;
        self.cluster.elect(key, election, Cause::Operator)
    }

    /// Holds an election for every partition. As in Kafka, those that needed none are left out.
    /// The oldest topic comes first.
    pub fn elect_all_leaders(
        &mut self,
        election: ElectionType,
    ) -> Vec<(TopicPartition, Result<(), ApiError>)> {
        let cluster = &mut *self.cluster;
        let mut keys = cluster.topics.keys_where(|partition| election.is_needed(&partition.state));
        keys.sort();
        let elect = |key| (cluster.topics.name(key), cluster.elect(key, election, Cause::Operator));
        keys.into_iter().map(elect).collect()
    }
}
