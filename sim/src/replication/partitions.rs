//! A topic's partitions.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use super::Partition;
use crate::prefetch::prefetch;

/// Forks share each until one of them changes it, so that a broker's restart copies only its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Partitions(Vec<Rc<Partition>>);

impl Partitions {
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Partition> {
        self.0.iter().map(Rc::as_ref)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn prefetch_entry(&self, place: usize) {
        prefetch(&self.0[place]);
    }

    pub(super) fn push(&mut self, partition: Partition) {
        self.0.push(Rc::new(partition));
    }

    pub(super) fn reserve_exact(&mut self, count: usize) {
        self.0.reserve_exact(count);
    }
}

impl Index<usize> for Partitions {
    type Output = Partition;

    fn index(&self, place: usize) -> &Partition {
        &self.0[place]
    }
}

impl IndexMut<usize> for Partitions {
    fn index_mut(&mut self, place: usize) -> &mut Partition {
        Rc::make_mut(&mut self.0[place])
    }
}
