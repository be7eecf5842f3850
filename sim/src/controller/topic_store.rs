//! The controller's topics, with the indexes that spare it a pass over all of them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::PartitionState;
use crate::config::{Properties, TopicSettings};
use crate::limits::{self, TooLarge};
use crate::roster::Roster;
use crate::topic::{PartitionKey, PartitionSet, TopicSlot, TopicTable};
use crate::{BrokerId, OFFSETS_TOPIC, Uuid, controller_bucket};

/// The controller's view of a topic.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TopicMetadata {
    pub(super) name: String,
    pub(super) id: Uuid,
    /// The configs set on the topic itself.
    pub(super) overrides: Rc<Properties>,
    /// What follows from `overrides` and the cluster-wide defaults.
    pub(super) settings: TopicSettings,
    /// By number; at least one, once the topic is created. A state is replaced and never edited,
    /// so that the brokers can hold on to the one that they last acted on.
    pub(super) partitions: Vec<Rc<PartitionState>>,
}

impl TopicMetadata {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn id(&self) -> Uuid {
        self.id
    }

    pub(crate) fn overrides(&self) -> &Properties {
        &self.overrides
    }

    pub(crate) fn settings(&self) -> &TopicSettings {
        &self.settings
    }

    pub(crate) fn partitions(&self) -> &[Rc<PartitionState>] {
        &self.partitions
    }

    /// Kafka's `Topic.isInternal`.
    pub(crate) fn is_internal(&self) -> bool {
        matches!(&*self.name, OFFSETS_TOPIC | crate::TRANSACTIONS_TOPIC | "__share_group_state")
    }

    /// New partitions get that of the one which the controller's table gives first
    /// (`ReplicationControlManager.createPartitions`).
    pub(super) fn replication_factor_for_growth(&self) -> usize {
        let count = self.partitions.len();
        let first = (0..count).rev().min_by_key(|&index| controller_bucket(index as i32, count));
        self.partitions[first.unwrap_or_default()].replicas.len()
    }

    /// The controller takes it from the first partition, counting both sides of a move.
    pub(super) fn replication_factor(&self) -> usize {
        self.partitions[0].replicas.len()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct TopicStore {
    table: TopicTable<TopicMetadata>,
    by_name: Rc<BTreeMap<String, TopicSlot>>,
    /// Names with `.` turned into `_`, since two topics may not differ in only that.
    by_metric_name: Rc<BTreeMap<String, TopicSlot>>,
    index: Index,
}

/// What follows from the partitions' states. [`Index::update`] hears of every change to one.
#[derive(Clone, Debug, Default, PartialEq)]
struct Index {
    /// The partitions that have a broker among their replicas or in their ELR, like Kafka's
    /// `BrokersToIsrs` and `BrokersToElrs`.
    by_broker: Roster<PartitionSet>,
    leaderless: PartitionSet,
    /// Those that their preferred replica does not lead, leaderless ones included.
    imbalanced: PartitionSet,
    /// Those of them that it could take over. During a large move most wait for it to be copied.
    ready_to_rebalance: PartitionSet,
    partitions: usize,
    /// The lengths of all replica lists.
    replicas: usize,
}

impl Index {
    /// `None` stands for a partition that does not exist.
    fn update(
        &mut self,
        key: PartitionKey,
        old: Option<&PartitionState>,
        new: Option<&PartitionState>,
    ) {
        let is_named = |state: Option<&PartitionState>, id| {
            state.is_some_and(|state| state.brokers().any(|named| named == id))
        };
        if let Some(old) = old {
            self.partitions -= 1;
            self.replicas -= old.replicas.len();
            for id in old.brokers().filter(|&id| !is_named(new, id)) {
                self.by_broker[id].remove(key);
            }
        }
        if let Some(new) = new {
            self.partitions += 1;
            self.replicas += new.replicas.len();
            for id in new.brokers().filter(|&id| !is_named(old, id)) {
                if self.by_broker.get(id).is_none() {
                    self.by_broker.insert(id, PartitionSet::default());
                }
                self.by_broker[id].insert(key);
            }
        }
        self.leaderless.set(key, new.is_some_and(|state| state.leader.is_none()));
        self.imbalanced.set(key, new.is_some_and(|state| !state.has_preferred_leader()));
        self.ready_to_rebalance.set(key, new.is_some_and(PartitionState::may_rebalance));
    }
}

fn metric_name(topic: &str) -> String {
    topic.replace('.', "_")
}

impl TopicStore {
    pub(super) fn next_slot(&self) -> TopicSlot {
        self.table.next_slot()
    }

    pub(super) fn insert(&mut self, topic: TopicMetadata) -> TopicSlot {
        debug_assert!(topic.partitions.is_empty() && self.colliding_with(&topic.name).is_none());
        let slot = self.next_slot();
        Rc::make_mut(&mut self.by_name).insert(topic.name.clone(), slot);
        Rc::make_mut(&mut self.by_metric_name).insert(metric_name(&topic.name), slot);
        self.table.insert(slot, topic);
        slot
    }

    pub(super) fn remove(&mut self, slot: TopicSlot) -> Rc<TopicMetadata> {
        let topic = self.table.remove(slot);
        Rc::make_mut(&mut self.by_name).remove(&topic.name);
        Rc::make_mut(&mut self.by_metric_name).remove(&metric_name(&topic.name));
        for (key, state) in slot.keys(topic.partitions.len()).zip(&topic.partitions) {
            self.index.update(key, Some(state), None);
        }
        topic
    }

    pub(super) fn add_partitions(&mut self, slot: TopicSlot, states: Vec<Rc<PartitionState>>) {
        let partitions = &mut self.table[slot].partitions;
        let keys = slot.keys(partitions.len() + states.len()).skip(partitions.len());
        for (key, state) in keys.zip(&states) {
            debug_assert!(state.is_consistent(), "{state:?}");
            self.index.update(key, None, Some(state));
        }
        partitions.extend(states);
    }

    pub(super) fn set_state(&mut self, key: PartitionKey, state: PartitionState) {
        let stored = &mut self.table[key.topic].partitions[key.place()];
        self.index.update(key, Some(stored), Some(&state));
        *stored = Rc::new(state);
    }

    pub(super) fn set_overrides(&mut self, slot: TopicSlot, overrides: Properties) {
        self.table[slot].overrides = Rc::new(overrides);
    }

    pub(super) fn set_settings(&mut self, slot: TopicSlot, settings: TopicSettings) {
        self.table[slot].settings = settings;
    }

    pub(super) fn get(&self, slot: TopicSlot) -> &TopicMetadata {
        &self.table[slot]
    }

    pub(super) fn contains(&self, slot: TopicSlot) -> bool {
        self.table.contains(slot)
    }

    pub(super) fn slot(&self, name: &str) -> Option<TopicSlot> {
        self.by_name.get(name).copied()
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = TopicSlot> {
        self.by_name.values().copied()
    }

    pub(super) fn colliding_with(&self, name: &str) -> Option<&TopicMetadata> {
        self.by_metric_name.get(&metric_name(name)).map(|&slot| self.get(slot))
    }

    /// The partitions that have a broker among their replicas or in their ELR.
    pub(super) fn naming(&self, id: BrokerId) -> impl Iterator<Item = PartitionKey> + Clone {
        self.index.by_broker.get(id).into_iter().flat_map(PartitionSet::iter)
    }

    pub(super) fn partition_count(&self) -> usize {
        self.index.partitions
    }

    pub(super) fn leaderless(&self) -> &PartitionSet {
        &self.index.leaderless
    }

    pub(super) fn imbalanced(&self) -> &PartitionSet {
        &self.index.imbalanced
    }

    pub(super) fn ready_to_rebalance(&self) -> &PartitionSet {
        &self.index.ready_to_rebalance
    }

    /// Takes one replica list for each new partition.
    pub(super) fn check_room_for(&self, assignment: &[Vec<BrokerId>]) -> Result<(), TooLarge> {
        limits::PARTITIONS.allows(self.index.partitions + assignment.len())?;
        self.check_room_for_replicas(assignment.iter().map(Vec::len).sum())
    }

    pub(super) fn check_room_for_replicas(&self, more: usize) -> Result<(), TooLarge> {
        limits::REPLICAS.allows(self.index.replicas + more)
    }
}
