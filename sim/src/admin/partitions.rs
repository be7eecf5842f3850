//! Reassigning partitions and electing their leaders.

use super::Admin;
use crate::{ApiError, BrokerId, ElectionType, PartitionState, TopicPartition};

impl Admin<'_> {
    /// Starts a move, or gives a new target to one in flight.
    pub fn reassign_partition(
        &mut self,
        partition: &TopicPartition,
        target: &[BrokerId],
        allow_replication_factor_change: bool,
    ) -> Result<(), ApiError> {
        self.cluster.ask_controller(|controller, _| {
            controller.reassign(partition, target, allow_replication_factor_change)
        })
    }

    pub fn cancel_reassignment(&mut self, partition: &TopicPartition) -> Result<(), ApiError> {
        self.cluster.ask_controller(|controller, _| controller.cancel_reassignment(partition))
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
        self.cluster.ask_controller(|controller, _| controller.elect_leader(partition, election))
    }

    /// Holds an election for every partition. As in Kafka, those that needed none are left out.
    /// The oldest topic comes first.
    pub fn elect_all_leaders(
        &mut self,
        election: ElectionType,
    ) -> Vec<(TopicPartition, Result<(), ApiError>)> {
        let needing = self.cluster.controller().needing(election).iter();
        let names: Vec<_> = needing.map(|key| self.cluster.metadata().name(key)).collect();
        let elect = |name| {
            let result = self.elect_leader(&name, election);
            (name, result)
        };
        names.into_iter().map(elect).collect()
    }
}
