//! What the controller decides, and how that becomes metadata.

use std::rc::Rc;

use super::change::{Outcome, Proposal, Rules, decide, describe};
use super::security::SecurityRecord;
use super::{
    Controller, ControllerRegistration, PartitionState, Registration, RegistrationState,
    TopicMetadata,
};
use crate::config::{MIN_ISR, Properties, TopicSettings};
use crate::env::Env;
use crate::topic::{PartitionKey, PartitionSet, TopicSlot};
use crate::{
    ApiError, BrokerEvent, BrokerId, Cause, ConfigChange, ConfigEntity, ConfigResource, ErrorKind,
    EventKind, Feature, Features, MetadataVersion, QuotaEntity, TopicEvent,
};

/// What one request may have the controller write (`QuorumController.MAX_RECORDS_PER_USER_OP`).
pub const MAX_RECORDS_PER_OPERATION: usize = 10_000;

pub(crate) fn check_operation_size(records: usize) -> Result<(), ApiError> {
    let message = "Unable to perform excessively large batch operation.";
    match records <= MAX_RECORDS_PER_OPERATION {
        true => Ok(()),
        false => Err(ErrorKind::PolicyViolation.saying(message)),
    }
}

/// One edit of the metadata, like a record of Kafka's metadata log.
#[derive(Debug)]
pub(super) enum MetadataRecord {
    /// The start of a log, which has no topics. `min_isr` becomes the default for all brokers.
    Bootstrap {
        features: Features,
        min_isr: Option<String>,
    },
    Features(Features),
    RegisterController(BrokerId, ControllerRegistration),
    RegisterBroker {
        id: BrokerId,
        registration: Registration,
        after_clean_stop: bool,
    },
    BrokerState(BrokerId, RegistrationState),
    OfflineReplicas(BrokerId, PartitionSet),
    /// A new topic, which takes the next slot.
    Topic(Box<TopicMetadata>),
    /// New partitions, which take the next numbers.
    Partitions(TopicSlot, Vec<Rc<PartitionState>>),
    RemoveTopic(TopicSlot),
    /// Unlike Kafka's, it holds the proposal and not its outcome. See [`Decision`].
    PartitionChange(PartitionKey, Proposal),
    Configs(Box<ConfigRecord>),
    TopicSettings(TopicSlot, Box<TopicSettings>),
    /// Changes nothing, but has the brokers apply a topic's new settings to one partition.
    Reconfigure(PartitionKey),
    ClientQuotas(Box<QuotaEntity>, Vec<(String, Option<f64>)>),
    /// One change to the configs of a group or a metrics subscription.
    EntityConfig(Box<(ConfigEntity, ConfigChange)>),
    Security(Box<SecurityRecord>),
}

#[derive(Debug)]
pub(super) struct ConfigRecord {
    pub resource: ConfigResource,
    /// Those of the request's changes that make a difference.
    pub changes: Vec<ConfigChange>,
    /// All of the resource's dynamic configs afterwards.
    pub result: Properties,
}

/// A record that has yet to be committed. Only the controller can make one or look into it.
#[derive(Debug)]
pub(crate) struct Entry(MetadataRecord, Cause);

impl Entry {
    /// The partition whose state it may change.
    pub(crate) fn partition(&self) -> Option<PartitionKey> {
        match self.0 {
            MetadataRecord::PartitionChange(key, _) => Some(key),
            _ => None,
        }
    }
}

/// The records that answer a request, like Kafka's `ControllerResult`.
///
/// The brokers act on each record before the next is committed, and may make requests of their own
/// meanwhile, as when a new leader finds a follower in sync. So what becomes of a partition is
/// decided only when its record's turn comes.
#[derive(Debug, Default)]
#[must_use = "nothing happens until its records are committed"]
pub(crate) struct Decision(Vec<Entry>);

impl Decision {
    pub(super) fn of(record: MetadataRecord, cause: Cause) -> Self {
        Self(vec![Entry(record, cause)])
    }

    pub(super) fn proposing(
        keys: impl IntoIterator<Item = PartitionKey>,
        proposal: &Proposal,
        cause: Cause,
    ) -> Self {
        let mut decision = Self::default();
        for key in keys {
            decision.push(MetadataRecord::PartitionChange(key, proposal.clone()), cause);
        }
        decision
    }

    pub(super) fn push(&mut self, record: MetadataRecord, cause: Cause) {
        self.0.push(Entry(record, cause));
    }

    pub(super) fn then(mut self, mut later: Self) -> Self {
        self.0.append(&mut later.0);
        self
    }

    pub(crate) fn into_entries(self) -> Vec<Entry> {
        self.0
    }
}

/// What the brokers must act on after a commit: Kafka's `MetadataDelta`.
#[derive(Debug, PartialEq)]
pub(crate) enum Change {
    /// The partition has a new state, or its topic has new settings.
    Partition(PartitionKey, Cause),
    TopicCreated(TopicSlot),
    PartitionsAdded(TopicSlot, Cause),
    /// The metadata no longer has the topic, so here is what it was.
    TopicDeleted(TopicSlot, Rc<TopicMetadata>),
    BrokerConfigs(BrokerId),
    BrokerDefaults,
    ClientQuotas,
    Acls,
}

impl Controller {
    /// Writes one record into the metadata, and reports it in the history. This is the only way in
    /// which the metadata changes.
    pub(crate) fn commit(&mut self, Entry(record, cause): Entry, env: &mut Env) -> Option<Change> {
        let metadata = &mut self.metadata;
        match record {
            MetadataRecord::Bootstrap { features, min_isr } => {
                // Partitions on brokers' disks may still name these, so their entries stay.
                for id in metadata.brokers.ids().to_vec() {
                    metadata.brokers[id].state = RegistrationState::Unregistered;
                }
                (metadata.controllers, metadata.configs, metadata.quotas) = Default::default();
                (metadata.entity_configs, metadata.acls, metadata.credentials) = Default::default();
                metadata.features = features;
                metadata
                    .configs
                    .set_defaults(min_isr.map(|it| (MIN_ISR.to_owned(), it)).into_iter().collect());
                Some(Change::BrokerDefaults)
            }
            MetadataRecord::Features(features) => {
                let levels = |it: Features| {
                    let others = Feature::ALL.map(|feature| (feature.name(), it.level(feature)));
                    [(MetadataVersion::NAME, it.metadata_version().level())]
                        .into_iter()
                        .chain(others)
                };
                for ((name, level), _) in
                    levels(features).zip(levels(metadata.features)).filter(|(new, old)| new != old)
                {
                    env.record(EventKind::FeatureFinalized { name, level }, cause);
                }
                metadata.features = features;
                None
            }
            MetadataRecord::RegisterController(id, registration) => {
                metadata.controllers.insert(id, registration);
                None
            }
            MetadataRecord::RegisterBroker { id, registration, after_clean_stop } => {
                metadata.brokers.insert(id, registration);
                env.record_broker(id, BrokerEvent::Registered { after_clean_stop }, cause);
                None
            }
            MetadataRecord::BrokerState(id, state) => {
                metadata.brokers[id].state = state;
                let event = match state {
                    RegistrationState::Active => BrokerEvent::Unfenced,
                    RegistrationState::Fenced => BrokerEvent::Fenced,
                    RegistrationState::Unregistered => BrokerEvent::Unregistered,
                    // The broker has reported this itself.
                    RegistrationState::ShuttingDown => return None,
                };
                env.record_broker(id, event, cause);
                None
            }
            MetadataRecord::OfflineReplicas(id, replicas) => {
                metadata.brokers[id].offline_replicas = replicas;
                None
            }
            MetadataRecord::Topic(topic) => {
                Some(Change::TopicCreated(metadata.topics.insert(*topic)))
            }
            MetadataRecord::Partitions(slot, states) => {
                let topic = metadata.topic(slot);
                let partitions = (topic.partitions.len() + states.len()) as u32;
                let event = match topic.partitions.is_empty() {
                    true => TopicEvent::Created { partitions },
                    false => TopicEvent::Grown { partitions },
                };
                env.record(EventKind::Topic(topic.name.clone(), event), cause);
                metadata.topics.add_partitions(slot, states);
                Some(Change::PartitionsAdded(slot, cause))
            }
            MetadataRecord::RemoveTopic(slot) => {
                let topic = metadata.topics.remove(slot);
                env.record(EventKind::Topic(topic.name.clone(), TopicEvent::Deleted), cause);
                Some(Change::TopicDeleted(slot, topic))
            }
            MetadataRecord::PartitionChange(key, proposal) => {
                let outcome = self.outcome_of(key, &proposal)?;
                for event in describe(self.metadata.partition(key), &outcome, &proposal) {
                    env.record_partition(self.metadata.name(key), event, cause);
                }
                self.metadata.topics.set_state(key, outcome.state);
                Some(Change::Partition(key, cause))
            }
            MetadataRecord::Configs(record) => self.commit_configs(*record, cause, env),
            MetadataRecord::TopicSettings(slot, settings) => {
                metadata.topics.set_settings(slot, *settings);
                None
            }
            MetadataRecord::Reconfigure(key) => Some(Change::Partition(key, cause)),
            MetadataRecord::ClientQuotas(entity, changes) => {
                self.commit_quotas(*entity, changes, cause, env);
                Some(Change::ClientQuotas)
            }
            MetadataRecord::EntityConfig(record) => {
                self.commit_entity_config(record.0, record.1, env);
                None
            }
            MetadataRecord::Security(record) => {
                self.commit_security(*record, env);
                Some(Change::Acls)
            }
        }
    }

    /// What a proposal would make of a partition now.
    pub(super) fn outcome_of(&self, key: PartitionKey, proposal: &Proposal) -> Option<Outcome> {
        let (metadata, topic) = (&self.metadata, self.metadata.topic(key.topic));
        let rules = Rules {
            // `ReplicationControlManager.getTopicEffectiveMinIsr`
            min_isr: topic.settings.log.min_isr.min(topic.replication_factor()),
            has_elr: self.has_elr(),
            unclean_election_enabled: topic.settings.unclean_election,
            can_lead: &|id| {
                metadata.is_active(id) && !metadata.brokers[id].offline_replicas.contains(key)
            },
        };
        decide(metadata.partition(key), proposal, &rules)
    }

    fn commit_configs(
        &mut self,
        record: ConfigRecord,
        cause: Cause,
        env: &mut Env,
    ) -> Option<Change> {
        let ConfigRecord { resource, changes, result } = record;
        for ConfigChange { name, value } in changes {
            env.record(EventKind::ConfigChanged { resource: resource.clone(), name, value }, cause);
        }
        match resource {
            // What follows for the topic's partitions comes in records of its own.
            ConfigResource::Topic(name) => {
                let slot = self.metadata.slot(&name).expect("the request has found the topic");
                self.metadata.topics.set_overrides(slot, result);
                None
            }
            ConfigResource::Broker(id) => {
                self.metadata.configs.set_for_broker(id, result);
                Some(Change::BrokerConfigs(id))
            }
            ConfigResource::BrokerDefaults => {
                self.metadata.configs.set_defaults(result);
                Some(Change::BrokerDefaults)
            }
        }
    }

    fn commit_quotas(
        &mut self,
        entity: QuotaEntity,
        changes: Vec<(String, Option<f64>)>,
        cause: Cause,
        env: &mut Env,
    ) {
        let mut values = self.metadata.quotas.remove(&entity).unwrap_or_default();
        for (name, value) in changes {
            let old = match value {
                Some(value) => values.insert(name.clone(), value),
                None => values.remove(&name),
            };
            if old != value {
                env.record(EventKind::QuotaChanged { entity: entity.clone(), name, value }, cause);
            }
        }
        if !values.is_empty() {
            self.metadata.quotas.insert(entity, values);
        }
    }
}
