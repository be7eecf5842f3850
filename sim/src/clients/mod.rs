//! Producers and consumers that run all the time, and what happens to them.
//!
//! Like logs, they are rates that are evaluated when someone asks. Before a partition is edited,
//! [`Clients::settle`] writes down what the old rates have done; afterwards [`Clients::serve`]
//! works out the new ones.

mod groups;
mod inflow;
mod offsets;
mod quotas;
mod reader;
mod sharing;
mod traffic;

use std::collections::BTreeMap;

pub(crate) use groups::{Group, Member, offsets_topic};
pub use inflow::Harm;
pub(crate) use reader::Reader;
pub(crate) use traffic::{PartitionClients, TopicClients};

use crate::controller::Metadata;
use crate::replication::{Quota, Replication};
use crate::topic::{PartitionKey, TopicSlot, TopicTable};
use crate::{BrokerId, Timestamp};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Clients {
    /// The same topics and partitions as the metadata has.
    topics: TopicTable<TopicClients>,
    groups: BTreeMap<String, Group>,
    /// What each broker has lately taken from each client id that has a quota.
    meters: BTreeMap<(BrokerId, String), Quota>,
    /// Whether, at the last reshare, a network or a quota held back any partition's clients.
    under_pressure: bool,
    /// What the producers of deleted topics had suffered.
    past_harm: Harm,
}

/// All that clients can see of the cluster. They change none of it.
#[derive(Clone, Copy)]
pub(crate) struct Brokers<'a> {
    pub metadata: &'a Metadata,
    pub replication: &'a Replication,
}

impl Clients {
    pub(crate) fn topic(&self, slot: TopicSlot) -> &TopicClients {
        &self.topics[slot]
    }

    pub(crate) fn partition(&self, key: PartitionKey) -> &PartitionClients {
        &self.topics[key.topic].partitions[key.place()]
    }

    fn partition_mut(&mut self, key: PartitionKey) -> &mut PartitionClients {
        &mut self.topics[key.topic].partitions[key.place()]
    }

    /// A new topic has no traffic.
    pub(crate) fn add_topic(&mut self, slot: TopicSlot) {
        self.topics.insert(slot, TopicClients::default());
    }

    pub(crate) fn grow_topic(&mut self, slot: TopicSlot, partitions: usize) {
        self.topics[slot].partitions.resize_with(partitions, PartitionClients::default);
    }

    pub(crate) fn remove_topic(&mut self, slot: TopicSlot, now: Timestamp) {
        self.past_harm = self.past_harm + self.topics.remove(slot).harm(now);
    }

    /// What clients have suffered since the start, in deleted topics too.
    pub(crate) fn harm(&self, now: Timestamp) -> Harm {
        self.past_harm + self.topics.values().map(|topic| topic.harm(now)).sum()
    }
}
