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

    /// Where a broker that exists comes in [`Self::iter`].
    pub(crate) fn place_of(&self, id: BrokerId) -> usize {
        self.find(id).expect("machines are never removed")
    }

    /// Most clusters number their brokers without gaps, which spares the search.
    fn find(&self, id: BrokerId) -> Option<usize> {
        let without_gaps = id.0.abs_diff(self.ids.first()?.0) as usize;
        if self.ids.get(without_gaps) == Some(&id) {
            return Some(without_gaps);
        }
        self.ids.binary_search(&id).ok()
    }

    pub(crate) fn get(&self, id: BrokerId) -> Option<&Broker> {
        self.find(id).map(|place| &self.brokers[place])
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
        &self.brokers[self.place_of(id)]
    }
}

impl IndexMut<BrokerId> for Roster {
    fn index_mut(&mut self, id: BrokerId) -> &mut Broker {
        let place = self.place_of(id);
        &mut self.brokers[place]
    }
}
