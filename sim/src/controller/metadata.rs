//! All that the controller has decided: Kafka's `MetadataImage`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::topic_store::TopicStore;
use super::{
    ControllerRegistration, PartitionState, Registration, RegistrationState, TopicMetadata,
};
use crate::config::{DynamicConfigs, Properties};
use crate::roster::Roster;
use crate::security::{Acls, Credentials};
use crate::topic::{PartitionKey, TopicSlot};
use crate::{BrokerId, ConfigEntity, ConfigResource, Features, QuotaEntity, TopicPartition};

/// Each entity's quotas by name. An entity with none has no entry.
pub(crate) type Quotas = BTreeMap<QuotaEntity, BTreeMap<String, f64>>;

/// Every part reads this, as every broker follows the metadata log. Only the controller writes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Metadata {
    /// The quorum has its own word on `kraft.version`, which this only repeats.
    pub(super) features: Features,
    pub(super) controllers: BTreeMap<BrokerId, ControllerRegistration>,
    /// Every broker that has ever registered. One that was unregistered keeps its entry, since it
    /// may still run and hold replicas.
    pub(super) brokers: Roster<Registration>,
    pub(super) topics: TopicStore,
    pub(super) configs: DynamicConfigs,
    pub(super) quotas: Quotas,
    /// An entity with no configs has no entry, and loggers have none here.
    pub(super) entity_configs: BTreeMap<ConfigEntity, Properties>,
    pub(super) acls: Rc<Acls>,
    pub(super) credentials: Credentials,
}

impl Metadata {
    pub(super) fn new(features: Features) -> Self {
        let (controllers, brokers, topics, configs, quotas) = Default::default();
        let (entity_configs, acls, credentials) = Default::default();
        Self {
            features,
            controllers,
            brokers,
            topics,
            configs,
            quotas,
            entity_configs,
            acls,
            credentials,
        }
    }

    pub(crate) fn features(&self) -> Features {
        self.features
    }

    pub(crate) fn controllers(&self) -> &BTreeMap<BrokerId, ControllerRegistration> {
        &self.controllers
    }

    /// Whether it has nothing that an operator would miss.
    pub(crate) fn is_empty(&self) -> bool {
        self.brokers().next().is_none() && self.slots().next().is_none()
    }

    /// The registered brokers, by id.
    pub(crate) fn brokers(&self) -> impl Iterator<Item = (BrokerId, &Registration)> {
        self.brokers.iter().filter(|(_, broker)| broker.state != RegistrationState::Unregistered)
    }

    /// The latest registration of a broker that has had one.
    pub(crate) fn registration(&self, id: BrokerId) -> &Registration {
        &self.brokers[id]
    }

    pub(crate) fn state_of(&self, id: BrokerId) -> RegistrationState {
        self.brokers.get(id).map_or(RegistrationState::Unregistered, Registration::state)
    }

    pub(super) fn is_registered(&self, id: BrokerId) -> bool {
        self.state_of(id) != RegistrationState::Unregistered
    }

    /// Whether a broker may lead, and join an ISR (KIP-841).
    pub(crate) fn is_active(&self, id: BrokerId) -> bool {
        self.state_of(id) == RegistrationState::Active
    }

    pub(crate) fn slot(&self, topic: &str) -> Option<TopicSlot> {
        self.topics.slot(topic)
    }

    /// Every topic, in the order of their names.
    pub(crate) fn slots(&self) -> impl Iterator<Item = TopicSlot> {
        self.topics.slots()
    }

    pub(crate) fn topic(&self, slot: TopicSlot) -> &TopicMetadata {
        self.topics.get(slot)
    }

    pub(crate) fn topic_named(&self, name: &str) -> Option<&TopicMetadata> {
        self.slot(name).map(|slot| self.topic(slot))
    }

    pub(crate) fn key(&self, name: &TopicPartition) -> Option<PartitionKey> {
        let slot = self.slot(&name.topic)?;
        let exists = (0..self.topic(slot).partitions.len() as i32).contains(&name.partition.0);
        exists.then(|| slot.key(name.partition))
    }

    pub(crate) fn name(&self, key: PartitionKey) -> TopicPartition {
        TopicPartition::new(&self.topic(key.topic).name, key.index)
    }

    pub(crate) fn partition(&self, key: PartitionKey) -> &Rc<PartitionState> {
        &self.topic(key.topic).partitions[key.place()]
    }

    pub(crate) fn keys_of(
        &self,
        slot: TopicSlot,
    ) -> impl ExactSizeIterator<Item = PartitionKey> + use<> {
        slot.keys(self.topic(slot).partitions.len())
    }

    /// Every partition of the cluster, by topic name and number.
    pub(crate) fn keys(&self) -> impl Iterator<Item = PartitionKey> {
        self.slots().flat_map(|slot| self.keys_of(slot))
    }

    /// The partitions that list a broker among their replicas, in no useful order.
    pub(crate) fn assigned_to(&self, id: BrokerId) -> impl Iterator<Item = PartitionKey> {
        self.naming(id).filter(move |&key| self.partition(key).replicas.contains(&id))
    }

    pub(crate) fn leads_any(&self, id: BrokerId) -> bool {
        self.topics.naming(id).any(|key| self.partition(key).leader == Some(id))
    }

    /// Puts partitions in the order of [`Self::keys`], each once. Whatever is done to several
    /// partitions is done in this order.
    pub(crate) fn in_order(&self, keys: impl Iterator<Item = PartitionKey>) -> Vec<PartitionKey> {
        self.sorted(keys.collect())
    }

    fn sorted(&self, mut keys: Vec<PartitionKey>) -> Vec<PartitionKey> {
        keys.sort_unstable();
        keys.dedup();
        // Names are slow to compare, so each topic takes part in that sort only once.
        let topics = keys.chunk_by(|one, other| one.topic == other.topic);
        let mut topics =
            Vec::from_iter(topics.map(|keys| (self.topic(keys[0].topic).name(), keys)));
        topics.sort_unstable_by_key(|&(name, _)| name);
        topics.into_iter().flat_map(|(_, keys)| keys).copied().collect()
    }

    pub(crate) fn is_on_failed_dir(&self, key: PartitionKey, broker: BrokerId) -> bool {
        self.registration(broker).offline_replicas.contains(key)
    }

    pub(crate) fn partition_count(&self) -> usize {
        self.topics.partition_count()
    }

    pub(crate) fn configs(&self) -> &DynamicConfigs {
        &self.configs
    }

    /// The dynamic configs set on the resource itself, or `None` if it is an unknown topic.
    pub(crate) fn overrides(&self, resource: &ConfigResource) -> Option<&Properties> {
        match resource {
            ConfigResource::Topic(name) => self.topic_named(name).map(TopicMetadata::overrides),
            ConfigResource::Broker(id) => Some(self.configs.of_broker(*id)),
            ConfigResource::BrokerDefaults => Some(self.configs.defaults()),
        }
    }

    pub(crate) fn quotas(&self) -> &Quotas {
        &self.quotas
    }

    pub(crate) fn entity_configs(&self) -> &BTreeMap<ConfigEntity, Properties> {
        &self.entity_configs
    }

    pub(crate) fn acls(&self) -> &Acls {
        &self.acls
    }

    pub(crate) fn credentials(&self) -> &Credentials {
        &self.credentials
    }
}
