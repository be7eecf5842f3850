//! Creating, growing and deleting topics.

use super::PartitionState;
use super::placement::{Candidate, place};
use super::reassignment::bad_assignment;
use crate::config::check_topic_config_on_controller;
use crate::partition::Partition;
use crate::spec::DEFAULT_RECORD_SIZE;
use crate::topic::{Topic, TopicSlot, check_topic_name};
use crate::{
    ApiError, Batch, BrokerId, ByteRate, Cause, Cluster, ErrorKind, EventKind, NewTopic, Placement,
    Standing, TopicEvent,
};

/// Kafka's own limit on one request.
const MOST_PARTITIONS_PER_REQUEST: usize = 10_000;
/// The simulator's limit on a whole cluster.
const MOST_PARTITIONS: usize = 500_000;

type Assignment = Vec<Vec<BrokerId>>;

impl Cluster {
    pub(crate) fn create_topic(&mut self, new: &NewTopic, cause: Cause) -> Result<(), ApiError> {
        let count = match &new.placement {
            Placement::Manual(assignment) => assignment.len() as i64,
            Placement::Automatic { partitions, .. } => partitions.unwrap_or(0).into(),
        };
        if count > MOST_PARTITIONS_PER_REQUEST as i64 {
            let message = "Excessively large number of partitions per request.";
            return Err(ErrorKind::PolicyViolation.saying(message));
        }
        let slot = self.establish_topic(new, cause)?;
        let partitions = self.topics.topic(slot).partitions.len() as u32;
        self.record(EventKind::Topic(new.name.clone(), TopicEvent::Created { partitions }), cause);
        // A group may be waiting for a topic of this name.
        if !self.clients.groups.is_empty() {
            self.reshare();
        }
        Ok(())
    }

    pub(crate) fn establish_topic(
        &mut self,
        new: &NewTopic,
        cause: Cause,
    ) -> Result<TopicSlot, ApiError> {
        self.check_new_name(&new.name)?;
        check_topic_config_on_controller(&new.config)?;
        let assignment = match &new.placement {
            Placement::Manual(assignment) => self.vet_assignment(assignment, None, 0)?,
            &Placement::Automatic { partitions, replication_factor } => {
                self.place_new_topic(partitions, replication_factor)?
            }
        };
        self.check_room_for(assignment.len())?;
        let slot = self.topics.insert(Topic {
            name: new.name.clone(),
            id: self.random.uuid(),
            overrides: new.config.clone(),
            settings: self.configs.topic_settings(&new.config),
            traffic: ByteRate(0),
            traffic_batch: Batch::filler(1, DEFAULT_RECORD_SIZE),
            producer: Default::default(),
            partitions: Vec::new(),
        });
        self.add_partitions(slot, assignment, cause);
        Ok(slot)
    }

    fn check_new_name(&self, name: &str) -> Result<(), ApiError> {
        if name == "__cluster_metadata" {
            let message = format!("Creation of internal topic {name} is prohibited.");
            return Err(ErrorKind::InvalidRequest.saying(message));
        }
        check_topic_name(name)?;
        match self.topics.colliding_with(name) {
            None => Ok(()),
            Some(other) if other.name == name => {
                Err(ErrorKind::TopicExists.saying(format!("Topic '{name}' already exists.")))
            }
            Some(other) => Err(ErrorKind::InvalidTopic
                .saying(format!("Topic '{name}' collides with existing topic: {}", other.name))),
        }
    }

    fn place_new_topic(
        &mut self,
        partitions: Option<i32>,
        factor: Option<i16>,
    ) -> Result<Assignment, ApiError> {
        let factor =
            factor.filter(|&n| n != -1).unwrap_or(self.settings.default_replication_factor);
        let partitions =
            partitions.filter(|&n| n != -1).unwrap_or(self.settings.default_partitions);
        if factor < 1 {
            return Err(ErrorKind::InvalidReplicationFactor.saying(
                "Replication factor must be larger than 0, or -1 to use the default value.",
            ));
        }
        if partitions < 1 {
            return Err(ErrorKind::InvalidPartitions
                .saying("Number of partitions was set to an invalid non-positive value."));
        }
        self.place_replicas(partitions as usize, factor as usize).map_err(|error| {
            error
                .kind
                .saying(format!("Unable to replicate the partition {factor} time(s): {error}"))
        })
    }

    fn place_replicas(&mut self, partitions: usize, factor: usize) -> Result<Assignment, ApiError> {
        self.check_room_for(partitions)?;
        let usable = self.brokers.values().filter(|broker| {
            matches!(broker.standing, Standing::Active | Standing::Fenced)
                && broker.dirs.iter().any(|dir| !dir.cordoned)
        });
        let candidates = usable.map(|broker| Candidate {
            id: broker.id,
            rack: broker.rack.as_deref(),
            fenced: broker.standing == Standing::Fenced,
        });
        place(candidates, partitions, factor, &mut self.random)
    }

    fn vet_assignment(
        &self,
        assignment: &[Vec<BrokerId>],
        factor: Option<usize>,
        first_index: usize,
    ) -> Result<Assignment, ApiError> {
        let first = assignment.first().ok_or_else(|| bad_assignment("no partitions."))?;
        let factor = factor.unwrap_or(first.len());
        for (replicas, index) in assignment.iter().zip(first_index..) {
            self.check_replica_list(replicas)?;
            if replicas.len() != factor {
                return Err(bad_assignment(&format!(
                    "a partition with {} replica(s), but this is not consistent with previous partitions, which have {factor} replica(s).",
                    replicas.len()
                )));
            }
            if replicas.iter().all(|&id| self.standing(id) != Standing::Active) {
                return Err(ErrorKind::InvalidReplicaAssignment.saying(format!(
                    "All brokers specified in the manual partition assignment for partition {index} are fenced or in controlled shutdown."
                )));
            }
        }
        Ok(assignment.to_vec())
    }

    fn check_room_for(&self, partitions: usize) -> Result<(), ApiError> {
        if partitions > MOST_PARTITIONS - self.topics.partition_count() {
            let message = format!("kdrill simulates at most {MOST_PARTITIONS} partitions.");
            return Err(ErrorKind::PolicyViolation.saying(message));
        }
        Ok(())
    }

    fn add_partitions(&mut self, slot: TopicSlot, assignment: Assignment, cause: Cause) {
        let partition = |replicas: Vec<BrokerId>| {
            let active = replicas.iter().filter(|&&id| self.standing(id) == Standing::Active);
            let isr: Vec<BrokerId> = active.copied().collect();
            let leader = isr.first().copied();
            Partition::new(PartitionState { replicas, isr, leader, ..PartitionState::default() })
        };
        let partitions = assignment.into_iter().map(partition).collect();
        self.topics.add_partitions(slot, partitions);
        // The old partitions too, since their share of the traffic shrinks.
        self.refresh_topic(slot, cause);
    }

    pub(crate) fn grow_topic(
        &mut self,
        name: &str,
        count: i32,
        assignment: Option<&[Vec<BrokerId>]>,
    ) -> Result<(), ApiError> {
        let slot = self.topics.slot(name).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        let partitions = &self.topics.topic(slot).partitions;
        let (present, factor) = (partitions.len(), partitions[0].state.replicas.len());
        let additional = match usize::try_from(count).ok().and_then(|n| n.checked_sub(present)) {
            Some(0) => Err(format!("Topic already has {present} partition(s).")),
            Some(additional) => Ok(additional),
            None => Err(format!(
                "The topic {name} currently has {present} partition(s); {count} would not be an increase."
            )),
        };
        let additional =
            additional.map_err(|reason| ErrorKind::InvalidPartitions.saying(reason))?;
        let assignment = match assignment {
            Some(given) if given.len() != additional => {
                return Err(ErrorKind::InvalidReplicaAssignment.saying(format!(
                    "Attempted to add {additional} additional partition(s), but only {} assignment(s) were specified.",
                    given.len()
                )));
            }
            _ if additional > MOST_PARTITIONS_PER_REQUEST => {
                let message = "Unable to perform excessively large batch operation.";
                return Err(ErrorKind::PolicyViolation.saying(message));
            }
            Some(given) => self.vet_assignment(given, Some(factor), present)?,
            None => self.place_replicas(additional, factor)?,
        };
        self.check_room_for(additional)?;
        let grown = TopicEvent::Grown { partitions: count.unsigned_abs() };
        self.record(EventKind::Topic(name.to_owned(), grown), Cause::Operator);
        self.add_partitions(slot, assignment, Cause::Operator);
        self.reshare();
        Ok(())
    }

    pub(crate) fn delete_topic(&mut self, name: &str) -> Result<(), ApiError> {
        if !self.settings.delete_topics {
            return Err(ErrorKind::TopicDeletionDisabled.into());
        }
        let slot = self.topics.slot(name).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        self.record(EventKind::Topic(name.to_owned(), TopicEvent::Deleted), Cause::Operator);
        for key in self.topics.keys_of(slot) {
            self.dissolve_partition(key);
        }
        self.topics.remove(slot);
        self.reshare();
        Ok(())
    }
}
