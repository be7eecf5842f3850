//! The controller's checks on a request to start or cancel a move.

use super::Proposal;
use crate::topic::PartitionKey;
use crate::{ApiError, BrokerId, Cause, Cluster, ErrorKind, Standing, TopicPartition, limits};

impl Cluster {
    pub(crate) fn reassign(
        &mut self,
        name: &TopicPartition,
        target: &[BrokerId],
        allow_replication_factor_change: bool,
    ) -> Result<(), ApiError> {
        let key = self.find_for_reassignment(name)?;
        self.check_replica_list(target)?;
        let state = &self.topics.partition(key).state;
        let (from, to) = (state.target().len(), target.len());
        if from != to && !allow_replication_factor_change {
            let message = format!("The replication factor is changed from {from} to {to}");
            return Err(ErrorKind::InvalidReplicationFactor.saying(message));
        }
        let added = target.iter().filter(|id| !state.replicas.contains(id)).count();
        limits::REPLICA_LIST.allows(state.replicas.len() + added)?;
        self.topics.check_room_for_replicas(added)?;
        self.change_partition(key, &Proposal::Reassign(target.to_vec()), Cause::Operator);
        Ok(())
    }

    pub(crate) fn cancel_reassignment(&mut self, name: &TopicPartition) -> Result<(), ApiError> {
        let key = self.find_for_reassignment(name)?;
        let (topic, partition) = self.topics.get(key);
        let state = &partition.state;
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
        self.change_partition(key, &Proposal::Cancel, Cause::Operator);
        Ok(())
    }

    fn find_for_reassignment(&self, name: &TopicPartition) -> Result<PartitionKey, ApiError> {
        let TopicPartition { topic, partition } = name;
        self.topics.key(name).ok_or_else(|| {
            ErrorKind::UnknownTopicOrPartition.saying(match self.topics.named(topic) {
                Some(_) => format!("Unable to find partition {topic}:{partition}."),
                None => format!("Unable to find a topic named {topic}."),
            })
        })
    }

    /// Fenced and cordoned brokers pass, and racks are not looked at.
    pub(crate) fn check_replica_list(&self, replicas: &[BrokerId]) -> Result<(), ApiError> {
        let mut sorted = replicas.to_vec();
        sorted.sort();
        let fault = sorted.iter().enumerate().find_map(|(i, &id)| {
            if self.standing(id) == Standing::Unregistered {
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
