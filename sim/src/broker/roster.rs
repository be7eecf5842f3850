//! All of the cluster's machines, by id.

use std::ops::{Index, IndexMut};

use super::Broker;
use crate::BrokerId;

/// The ids are kept apart from the large brokers, since every fetch looks up two of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Roster {
    ids: Vec<BrokerId>,
    brokers: Vec<Broker>,
}

const NEVER_REMOVED: &str = "machines are never removed";

impl Roster {
    /// The broker's id must be new.
    pub(crate) fn insert(&mut self, broker: Broker) {
        let place = self.ids.partition_point(|&id| id < broker.id);
        self.ids.insert(place, broker.id);
        self.brokers.insert(place, broker);
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn get(&self, id: BrokerId) -> Option<&Broker> {
        self.ids.binary_search(&id).ok().map(|place| &self.brokers[place])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Broker> {
        self.brokers.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Broker> {
        self.brokers.iter_mut()
    }
}

impl Index<BrokerId> for Roster {
    type Output = Broker;

    fn index(&self, id: BrokerId) -> &Broker {
        self.get(id).expect(NEVER_REMOVED)
    }
}

impl IndexMut<BrokerId> for Roster {
    fn index_mut(&mut self, id: BrokerId) -> &mut Broker {
        &mut self.brokers[self.ids.binary_search(&id).expect(NEVER_REMOVED)]
    }
}
