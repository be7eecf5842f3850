//! Creating, growing and deleting topics (`ReplicationControlManager`).

use std::rc::Rc;

use super::configs::check_topic_overrides;
use super::decision::{MetadataRecord, check_operation_size};
use super::placement::{Candidate, place};
use super::reassignment::bad_assignment;
use super::{Controller, Decision, PartitionState, Registration, RegistrationState, TopicMetadata};
use crate::config::Properties;
use crate::env::Env;
use crate::topic::TopicSlot;
use crate::{ApiError, BrokerId, Cause, ErrorKind, Uuid, check_topic_name};

/// Kafka's own limit on one request.
const MOST_PARTITIONS_PER_REQUEST: usize = 10_000;

/// One replica list for each partition.
type Assignment = Vec<Vec<BrokerId>>;

/// A request to create a topic.
#[derive(Clone, Debug, PartialEq)]
pub struct NewTopic {
    pub name: String,
    pub placement: Placement,
    pub config: Properties,
}

/// Where a new topic's replicas go.
#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// The controller chooses; what is left out comes from its defaults.
    Automatic { partitions: Option<i32>, replication_factor: Option<i16> },
    /// One replica list for each partition.
    Manual(Vec<Vec<BrokerId>>),
}

impl Controller {
    pub(crate) fn create_topic(
        &self,
        new: &NewTopic,
        cause: Cause,
        env: &mut Env,
    ) -> Result<Decision, ApiError> {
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
            Placement::Manual(assignment) => self.check_assignment(assignment, None, 0)?,
            &Placement::Automatic { partitions, replication_factor } => {
                self.place_new_topic(partitions, replication_factor, env)?
            }
        };
        // The topic takes a record, and so does each config and partition.
        check_operation_size(1 + new.config.len() + assignment.len())?;
        self.metadata.topics.check_room_for(&assignment)?;
        let id = env.random.uuid();
        let mut decision = Decision::of(self.topic_record(&new.name, id, &new.config), cause);
        decision.push(self.partitions_record(self.metadata.topics.next_slot(), assignment), cause);
        Ok(decision)
    }

    /// Grows a topic to `count` partitions; `assignment` covers the new ones only.
    pub(crate) fn create_partitions(
        &self,
        name: &str,
        count: i32,
        assignment: Option<&[Vec<BrokerId>]>,
        env: &mut Env,
    ) -> Result<Decision, ApiError> {
        let slot = self.metadata.slot(name).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        let topic = self.metadata.topic(slot);
        let (present, factor) = (topic.partitions.len(), topic.replication_factor_for_growth());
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
            Some(given) => self.check_assignment(given, Some(factor), present)?,
            None => self.place_replicas(additional, factor, env)?,
        };
        self.metadata.topics.check_room_for(&assignment)?;
        Ok(Decision::of(self.partitions_record(slot, assignment), Cause::Operator))
    }

    pub(crate) fn delete_topic(&self, name: &str) -> Result<Decision, ApiError> {
        if !self.settings().delete_topics {
            return Err(ErrorKind::TopicDeletionDisabled.into());
        }
        let slot = self.metadata.slot(name).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        Ok(Decision::of(MetadataRecord::RemoveTopic(slot), Cause::Operator))
    }

    /// Makes a topic with no partitions yet.
    pub(super) fn topic_record(&self, name: &str, id: Uuid, config: &Properties) -> MetadataRecord {
        MetadataRecord::Topic(Box::new(TopicMetadata {
            name: name.to_owned(),
            id,
            overrides: config.clone().into(),
            settings: self.config_levels().topic_settings(config),
            partitions: Vec::new(),
        }))
    }

    fn partitions_record(&self, slot: TopicSlot, assignment: Assignment) -> MetadataRecord {
        let states = assignment.into_iter().map(|replicas| Rc::new(self.first_state(replicas)));
        MetadataRecord::Partitions(slot, states.collect())
    }

    /// Every active replica of a new partition is in sync, and the first of them leads.
    pub(super) fn first_state(&self, replicas: Vec<BrokerId>) -> PartitionState {
        let isr: Vec<_> =
            replicas.iter().copied().filter(|&id| self.metadata.is_active(id)).collect();
        PartitionState { replicas, leader: isr.first().copied(), isr, ..PartitionState::default() }
    }

    pub(super) fn check_new_topic(&self, name: &str, config: &Properties) -> Result<(), ApiError> {
        self.check_new_name(name)?;
        check_topic_overrides(config)
    }

    fn check_new_name(&self, name: &str) -> Result<(), ApiError> {
        if name == "__cluster_metadata" {
            let message = format!("Creation of internal topic {name} is prohibited.");
            return Err(ErrorKind::InvalidRequest.saying(message));
        }
        check_topic_name(name)?;
        match self.metadata.topics.colliding_with(name) {
            None => Ok(()),
            Some(other) if other.name == name => {
                Err(ErrorKind::TopicExists.saying(format!("Topic '{name}' already exists.")))
            }
            Some(other) => Err(ErrorKind::InvalidTopic
                .saying(format!("Topic '{name}' collides with existing topic: {}", other.name))),
        }
    }

    fn place_new_topic(
        &self,
        partitions: Option<i32>,
        factor: Option<i16>,
        env: &mut Env,
    ) -> Result<Assignment, ApiError> {
        let factor =
            factor.filter(|&n| n != -1).unwrap_or(self.settings().default_replication_factor);
        let partitions =
            partitions.filter(|&n| n != -1).unwrap_or(self.settings().default_partitions);
        if factor < 1 {
            return Err(ErrorKind::InvalidReplicationFactor.saying(
                "Replication factor must be larger than 0, or -1 to use the default value.",
            ));
        }
        if partitions < 1 {
            return Err(ErrorKind::InvalidPartitions
                .saying("Number of partitions was set to an invalid non-positive value."));
        }
        self.place_replicas(partitions as usize, factor as usize, env).map_err(|error| {
            error
                .kind
                .saying(format!("Unable to replicate the partition {factor} time(s): {error}"))
        })
    }

    /// Fenced brokers get replicas too, but not those that are shutting down or wholly cordoned
    /// (`ClusterControlManager.usableBrokers`).
    fn place_replicas(
        &self,
        partitions: usize,
        factor: usize,
        env: &mut Env,
    ) -> Result<Assignment, ApiError> {
        let is_usable = |&(id, broker): &(BrokerId, &Registration)| {
            let levels = self.metadata.configs().levels(id, self.properties.lines());
            matches!(broker.state, RegistrationState::Active | RegistrationState::Fenced)
                && broker.listing.log_dirs.iter().any(|path| !levels.cordons(path))
        };
        let candidates = self.metadata.brokers().filter(is_usable).map(|(id, broker)| Candidate {
            id,
            rack: broker.listing.rack.as_deref(),
            fenced: broker.state == RegistrationState::Fenced,
        });
        place(candidates, partitions, factor, &mut env.random)
    }

    fn check_assignment(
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
            if !replicas.iter().any(|&id| self.metadata.is_active(id)) {
                return Err(ErrorKind::InvalidReplicaAssignment.saying(format!(
                    "All brokers specified in the manual partition assignment for partition {index} are fenced or in controlled shutdown."
                )));
            }
        }
        Ok(assignment.to_vec())
    }
}
