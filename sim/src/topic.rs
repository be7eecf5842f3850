//! Topics' names, and the keys and tables by which the parts find a topic without its name.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use crate::prefetch::prefetch;
use crate::{ApiError, ErrorKind, PartitionIndex};

/// Where groups keep their offsets.
pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
/// Where the coordinators of transactions keep their state.
pub const TRANSACTIONS_TOPIC: &str = "__transaction_state";
const LONGEST_NAME: usize = 249;

/// Checks a name as Kafka's `Topic.validate` does.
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

/// A topic's place in every [`TopicTable`]. Slots are dealt out in order and never used again, so
/// a topic that is deleted and created anew is another topic, as its id makes it in Kafka.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TopicSlot(u32);

impl TopicSlot {
    /// The keys of the topic's first `count` partitions.
    pub(crate) fn keys(self, count: usize) -> impl ExactSizeIterator<Item = PartitionKey> {
        (0..count as i32).map(move |index| self.key(PartitionIndex(index)))
    }

    pub(crate) fn key(self, index: PartitionIndex) -> PartitionKey {
        PartitionKey { topic: self, index }
    }
}

/// Finds a partition without comparing names. Valid until its topic is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PartitionKey {
    pub topic: TopicSlot,
    pub index: PartitionIndex,
}

impl PartitionKey {
    /// Where the partition comes in a list of its topic's partitions.
    pub(crate) fn place(self) -> usize {
        self.index.0 as usize
    }
}

/// What one part keeps about each topic. Forks share an entry until one of them changes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TopicTable<T>(Vec<Option<Rc<T>>>);

impl<T> Default for TopicTable<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

const DELETED: &str = "no key outlives its topic";

impl<T> TopicTable<T> {
    pub(crate) fn next_slot(&self) -> TopicSlot {
        TopicSlot(self.0.len() as u32)
    }

    pub(crate) fn insert(&mut self, slot: TopicSlot, entry: T) {
        debug_assert_eq!(slot, self.next_slot(), "every part hears of every topic, in order");
        self.0.push(Some(Rc::new(entry)));
    }

    pub(crate) fn remove(&mut self, slot: TopicSlot) -> Rc<T> {
        self.0[slot.0 as usize].take().expect(DELETED)
    }

    pub(crate) fn contains(&self, slot: TopicSlot) -> bool {
        self.0[slot.0 as usize].is_some()
    }

    /// The oldest topic comes first.
    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().filter_map(Option::as_deref)
    }
}

impl<T> Index<TopicSlot> for TopicTable<T> {
    type Output = T;

    fn index(&self, slot: TopicSlot) -> &T {
        self.0[slot.0 as usize].as_ref().expect(DELETED)
    }
}

impl<T: Clone> IndexMut<TopicSlot> for TopicTable<T> {
    fn index_mut(&mut self, slot: TopicSlot) -> &mut T {
        Rc::make_mut(self.0[slot.0 as usize].as_mut().expect(DELETED))
    }
}

/// Some of the cluster's partitions. Forks share a set until one of them changes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PartitionSet(Rc<BTreeSet<PartitionKey>>);

impl PartitionSet {
    pub(crate) fn insert(&mut self, key: PartitionKey) {
        Rc::make_mut(&mut self.0).insert(key);
    }

    pub(crate) fn remove(&mut self, key: PartitionKey) {
        Rc::make_mut(&mut self.0).remove(&key);
    }

    /// Puts a partition in or takes it out. A set that is right already stays shared.
    pub(crate) fn set(&mut self, key: PartitionKey, is_member: bool) {
        match (self.contains(key), is_member) {
            (false, true) => self.insert(key),
            (true, false) => self.remove(key),
            _ => {}
        }
    }

    pub(crate) fn contains(&self, key: PartitionKey) -> bool {
        self.0.contains(&key)
    }

    pub(crate) fn prefetch(&self) {
        prefetch(&*self.0);
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The oldest topic comes first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = PartitionKey> + Clone {
        self.0.iter().copied()
    }
}
