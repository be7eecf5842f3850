//! The cluster's topics. Forks share a topic until one of them changes it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::config::{Properties, TopicSettings};
use crate::limits::{self, TooLarge};
use crate::partition::Partition;
use crate::spec::ProducerSpec;
use crate::{ApiError, Batch, BrokerId, ByteRate, ErrorKind, PartitionIndex, TopicPartition, Uuid};

/// Where groups keep their offsets.
pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
const LONGEST_NAME: usize = 249;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Topic {
    pub name: String,
    pub id: Uuid,
    pub overrides: Properties,
    pub settings: TopicSettings,
    /// What producers offer, spread evenly over the partitions in batches like `traffic_batch`.
    pub traffic: ByteRate,
    pub traffic_batch: Batch,
    pub producer: ProducerSpec,
    pub partitions: Vec<Partition>,
}

impl Topic {
    pub(crate) fn producer_id(&self) -> String {
        self.producer.client_id.clone().unwrap_or_else(|| format!("{}-producer", self.name))
    }

    pub(crate) fn is_internal(&self) -> bool {
        matches!(&*self.name, OFFSETS_TOPIC | "__transaction_state" | "__share_group_state")
    }
}

pub fn check_topic_name(name: &str) -> Result<(), ApiError> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    let reason = match name {
        "" => "the empty string is not allowed".to_owned(),
        "." | ".." => format!("'{name}' is not allowed"),
        _ if name.chars().count() > LONGEST_NAME => {
            format!("the length of '{name}' is longer than the max allowed length {LONGEST_NAME}")
        }
        _ if !name.chars().all(is_allowed) => format!(
            "'{name}' contains one or more characters other than ASCII alphanumerics, '.', '_' and '-'"
        ),
        _ => return Ok(()),
    };
    Err(ErrorKind::InvalidTopic.saying(format!("Topic name is invalid: {reason}")))
}

/// A topic's place in [`Topics`]. Slots are not reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TopicSlot(u32);

/// Finds a partition without comparing names. Valid until its topic is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PartitionKey {
    pub topic: TopicSlot,
    pub index: PartitionIndex,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Topics {
    slots: Vec<Option<Rc<Topic>>>,
    by_name: Rc<BTreeMap<String, TopicSlot>>,
    /// Names with `.` turned into `_`, since two topics may not differ in only that.
    by_metric_name: Rc<BTreeMap<String, TopicSlot>>,
    partition_count: usize,
    /// The lengths of all replica lists.
    replica_count: usize,
    holdings: Holdings,
}

/// Each broker's partitions. It is worked out when asked for, and forgotten when any topic changes,
/// so that listing every broker's disks takes one pass over the partitions.
#[derive(Clone, Debug, Default)]
struct Holdings(OnceCell<Rc<BTreeMap<BrokerId, Vec<PartitionKey>>>>);

/// A cache is no part of the state.
impl PartialEq for Holdings {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

const DELETED: &str = "no key outlives its topic";

fn replica_count(partitions: &[Partition]) -> usize {
    partitions.iter().map(|partition| partition.state.replicas.len()).sum()
}

impl Topics {
    pub(crate) fn insert(&mut self, topic: Topic) -> TopicSlot {
        let slot = TopicSlot(self.slots.len() as u32);
        Rc::make_mut(&mut self.by_name).insert(topic.name.clone(), slot);
        Rc::make_mut(&mut self.by_metric_name).insert(topic.name.replace('.', "_"), slot);
        self.holdings.0.take();
        self.slots.push(Some(Rc::new(topic)));
        slot
    }

    pub(crate) fn remove(&mut self, slot: TopicSlot) {
        self.holdings.0.take();
        let topic = self.slots[slot.0 as usize].take().expect(DELETED);
        Rc::make_mut(&mut self.by_name).remove(&topic.name);
        Rc::make_mut(&mut self.by_metric_name).remove(&topic.name.replace('.', "_"));
        self.partition_count -= topic.partitions.len();
        self.replica_count -= replica_count(&topic.partitions);
    }

    pub(crate) fn add_partitions(&mut self, slot: TopicSlot, partitions: Vec<Partition>) {
        self.partition_count += partitions.len();
        self.replica_count += replica_count(&partitions);
        self.topic_mut(slot).partitions.extend(partitions);
    }

    /// For when a replica list changes its length.
    pub(crate) fn recount_replicas(&mut self, from: usize, to: usize) {
        self.replica_count = self.replica_count - from + to;
    }

    /// Takes one replica list for each new partition.
    pub(crate) fn check_room_for(&self, assignment: &[Vec<BrokerId>]) -> Result<(), TooLarge> {
        limits::PARTITIONS.allows(self.partition_count + assignment.len())?;
        self.check_room_for_replicas(assignment.iter().map(Vec::len).sum())
    }

    pub(crate) fn check_room_for_replicas(&self, more: usize) -> Result<(), TooLarge> {
        limits::REPLICAS.allows(self.replica_count + more)
    }

    pub(crate) fn slot(&self, name: &str) -> Option<TopicSlot> {
        self.by_name.get(name).copied()
    }

    /// In the order of their names.
    pub(crate) fn slots(&self) -> impl Iterator<Item = TopicSlot> {
        self.by_name.values().copied()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Topic> {
        self.slots().map(|slot| self.topic(slot))
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Topic> {
        self.slot(name).map(|slot| self.topic(slot))
    }

    pub(crate) fn colliding_with(&self, name: &str) -> Option<&Topic> {
        self.by_metric_name.get(&name.replace('.', "_")).map(|&slot| self.topic(slot))
    }

    pub(crate) fn topic(&self, slot: TopicSlot) -> &Topic {
        self.slots[slot.0 as usize].as_ref().expect(DELETED)
    }

    pub(crate) fn topic_mut(&mut self, slot: TopicSlot) -> &mut Topic {
        self.holdings.0.take();
        Rc::make_mut(self.slots[slot.0 as usize].as_mut().expect(DELETED))
    }

    pub(crate) fn key(&self, name: &TopicPartition) -> Option<PartitionKey> {
        let topic = self.slot(&name.topic)?;
        let exists = self.indices(topic).contains(&name.partition.0);
        exists.then_some(PartitionKey { topic, index: name.partition })
    }

    pub(crate) fn name(&self, key: PartitionKey) -> TopicPartition {
        TopicPartition::new(&self.topic(key.topic).name, key.index)
    }

    fn indices(&self, topic: TopicSlot) -> Range<i32> {
        0..self.topic(topic).partitions.len() as i32
    }

    pub(crate) fn keys_of(&self, topic: TopicSlot) -> impl Iterator<Item = PartitionKey> + use<> {
        self.indices(topic).map(move |index| PartitionKey { topic, index: PartitionIndex(index) })
    }

    pub(crate) fn keys_where(&self, wanted: impl Fn(&Partition) -> bool) -> Vec<PartitionKey> {
        let keys = self.slots().flat_map(|slot| self.keys_of(slot));
        keys.filter(|&key| wanted(self.partition(key))).collect()
    }

    /// The partitions of which `broker` has a replica, by topic name and index.
    pub(crate) fn held_by(&self, broker: BrokerId) -> &[PartitionKey] {
        let holdings = self.holdings.0.get_or_init(|| {
            let mut holdings = BTreeMap::<_, Vec<_>>::new();
            for key in self.slots().flat_map(|slot| self.keys_of(slot)) {
                for replica in &self.partition(key).replicas {
                    holdings.entry(replica.broker).or_default().push(key);
                }
            }
            Rc::new(holdings)
        });
        holdings.get(&broker).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn get(&self, key: PartitionKey) -> (&Topic, &Partition) {
        let topic = self.topic(key.topic);
        (topic, &topic.partitions[key.index.0 as usize])
    }

    pub(crate) fn partition(&self, key: PartitionKey) -> &Partition {
        self.get(key).1
    }

    pub(crate) fn partition_mut(&mut self, key: PartitionKey) -> &mut Partition {
        &mut self.topic_mut(key.topic).partitions[key.index.0 as usize]
    }
}
