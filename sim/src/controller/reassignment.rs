//! The controller's checks on a request to start or cancel a move (KIP-455).

use super::change::Proposal;
use super::{Controller, Decision};
use crate::topic::PartitionKey;
use crate::{ApiError, BrokerId, Cause, ErrorKind, TopicPartition, limits};

impl Controller {
    /// `ReplicationControlManager.changePartitionReassignment`
    pub(crate) fn reassign(
        &self,
        name: &TopicPartition,
        target: &[BrokerId],
        allow_replication_factor_change: bool,
    ) -> Result<Decision, ApiError> {
        let key = self.find_for_reassignment(name)?;
        self.check_replica_list(target)?;
        let state = self.metadata.partition(key);
        let (from, to) = (state.target().len(), target.len());
        if from != to && !allow_replication_factor_change {
            let message = format!("The replication factor is changed from {from} to {to}");
            return Err(ErrorKind::InvalidReplicationFactor.saying(message));
        }
        // The ELR keeps brokers that a move has taken off the list. If Kafka's controller is about to
        // elect one, it looks for that replica's log dir in the old list, and throws.
        let is_former_replica = |id: &BrokerId| {
            state.elr.contains(id) && !state.replicas.contains(id) && self.metadata.is_active(*id)
        };
        if state.isr.is_empty() && target.iter().any(is_former_replica) {
            return Err(ErrorKind::UnknownServer.into());
        }
        let added = target.iter().filter(|id| !state.replicas.contains(id)).count();
        limits::REPLICA_LIST.allows(state.replicas.len() + added)?;
        self.metadata.topics.check_room_for_replicas(added)?;
        Ok(Decision::proposing([key], &Proposal::Reassign(target.to_vec()), Cause::Operator))
    }

    /// `ReplicationControlManager.cancelPartitionReassignment`
    pub(crate) fn cancel_reassignment(&self, name: &TopicPartition) -> Result<Decision, ApiError> {
        let key = self.find_for_reassignment(name)?;
        let (topic, state) = (self.metadata.topic(key.topic), self.metadata.partition(key));
        if !state.is_moving() {
            return Err(ErrorKind::NoReassignmentInProgress.into());
        }
        if state.isr.iter().all(|id| state.adding.contains(id)) && !topic.settings.unclean_election
        {
            return Err(ErrorKind::InvalidReplicaAssignment.saying(format!(
                "Unable to revert partition assignment for {}:{} because it would require an unclean leader election.",
                name.topic, name.partition
            )));
        }
        Ok(Decision::proposing([key], &Proposal::Cancel, Cause::Operator))
    }

    fn find_for_reassignment(&self, name: &TopicPartition) -> Result<PartitionKey, ApiError> {
        let TopicPartition { topic, partition } = name;
        self.metadata.key(name).ok_or_else(|| {
            ErrorKind::UnknownTopicOrPartition.saying(match self.metadata.slot(topic) {
                Some(_) => format!("Unable to find partition {topic}:{partition}."),
                None => format!("Unable to find a topic named {topic}."),
            })
        })
    }

    /// Fenced and cordoned brokers pass, and racks are not looked at
    /// (`ReplicationControlManager.validateManualPartitionAssignment`).
    pub(super) fn check_replica_list(&self, replicas: &[BrokerId]) -> Result<(), ApiError> {
        let mut sorted = replicas.to_vec();
        sorted.sort();
        let fault = sorted.iter().enumerate().find_map(|(i, &id)| {
            if !self.metadata.is_registered(id) {
                Some(format!("broker {id}, but no such broker is registered."))
            } else {
                (sorted[..i].last() == Some(&id))
                    .then(|| format!("the broker {id} more than once."))
            }
        });
        match fault {
            Some(fault) => Err(bad_assignment(&fault)),
            None if replicas.is_empty() => Err(bad_assignment("an empty replica list.")),
            None => Ok(limits::REPLICA_LIST.allows(replicas.len())?),
        }
    }
}

pub(super) fn bad_assignment(fault: &str) -> ApiError {
    let message = format!("The manual partition assignment includes {fault}");
    ErrorKind::InvalidReplicaAssignment.saying(message)
}
