//! Creating, growing and deleting topics.

use super::PartitionState;
use super::placement::{Candidate, place};
use super::reassignment::bad_assignment;
use crate::config::{Properties, check_topic_config_on_controller};
use crate::log::Log;
use crate::partition::Partition;
use crate::spec::DEFAULT_RECORD_SIZE;
use crate::topic::{Topic, TopicSlot, check_topic_name};
use crate::{
    ApiError, Batch, BrokerId, ByteRate, Cause, Cluster, ErrorKind, EventKind, Standing, TopicEvent,
};

/// Kafka's own limit on one request.
const MOST_PARTITIONS_PER_REQUEST: usize = 10_000;

type Assignment = Vec<Vec<BrokerId>>;

#[derive(Clone, Debug, PartialEq)]
pub struct NewTopic {
    pub name: String,
    pub placement: Placement,
    pub config: Properties,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// The controller chooses; what is left out comes from its defaults.
    Automatic { partitions: Option<i32>, replication_factor: Option<i16> },
    /// One replica list for each partition.
    Manual(Vec<Vec<BrokerId>>),
}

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
        self.check_new_topic(&new.name, &new.config)?;
        let assignment = match &new.placement {
            Placement::Manual(assignment) => self.vet_assignment(assignment, None, 0)?,
            &Placement::Automatic { partitions, replication_factor } => {
                self.place_new_topic(partitions, replication_factor)?
            }
        };
        self.topics.check_room_for(&assignment)?;
        let created = TopicEvent::Created { partitions: assignment.len() as u32 };
        self.record(EventKind::Topic(new.name.clone(), created), cause);
        let topic = self.new_topic(&new.name, &new.config);
        let slot = self.topics.insert(topic);
        self.add_partitions(slot, assignment, cause);
        Ok(())
    }

    /// A topic with no partitions and no traffic yet.
    pub(crate) fn new_topic(&mut self, name: &str, config: &Properties) -> Topic {
        Topic {
            name: name.to_owned(),
            id: self.random.uuid(),
            overrides: config.clone(),
            settings: self.configs.topic_settings(config),
            traffic: ByteRate(0),
            traffic_batch: Batch::filler(1, DEFAULT_RECORD_SIZE),
            producer: Default::default(),
            partitions: Vec::new(),
        }
    }

    pub(crate) fn check_new_topic(&self, name: &str, config: &Properties) -> Result<(), ApiError> {
        self.check_new_name(name)?;
        check_topic_config_on_controller(config)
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
        let usable = self.brokers.iter().filter(|broker| {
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

    /// Every active replica is in sync, and the first of them leads.
    pub(crate) fn fresh_state(&self, replicas: Vec<BrokerId>) -> PartitionState {
        let active = replicas.iter().filter(|&&id| self.standing(id) == Standing::Active);
        let isr: Vec<BrokerId> = active.copied().collect();
        PartitionState { replicas, leader: isr.first().copied(), isr, ..PartitionState::default() }
    }

    fn add_partitions(&mut self, slot: TopicSlot, assignment: Assignment, cause: Cause) {
        let empty =
            |replicas| Partition::holding(self.fresh_state(replicas), Log::default(), self.now);
        let partitions = assignment.into_iter().map(empty).collect();
        self.topics.add_partitions(slot, partitions);
        // The old partitions too, since their share of the traffic shrinks.
        self.refresh_topic(slot, cause);
        // A group may be waiting for them.
        if !self.clients.groups.is_empty() {
            self.reshare();
        }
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
        self.topics.check_room_for(&assignment)?;
        let grown = TopicEvent::Grown { partitions: count.unsigned_abs() };
        self.record(EventKind::Topic(name.to_owned(), grown), Cause::Operator);
        self.add_partitions(slot, assignment, Cause::Operator);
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
