//! What work on a partition reads of the metadata, for [`crate::prefetch`].

use super::Metadata;
use crate::BrokerId;
use crate::prefetch::{Hop, prefetch, prefetching};
use crate::topic::PartitionKey;

impl Metadata {
    /// The partitions that have a broker among their replicas or in their ELR, for a look at each.
    pub(super) fn naming(&self, id: BrokerId) -> impl Iterator<Item = PartitionKey> {
        prefetching(self.topics.naming(id), |key, hop| self.prefetch(key, hop))
    }

    #[inline]
    pub(crate) fn prefetch(&self, key: PartitionKey, hop: Hop) {
        let (topic, state) = (self.topic(key.topic), || &**self.partition(key));
        match hop {
            Hop::Topic => prefetch(topic),
            Hop::Entry => [0, key.place()].iter().for_each(|&it| prefetch(&topic.partitions[it])),
            Hop::Partition => {
                prefetch(topic.name());
                prefetch(state());
                // The first partition gives the topic's replication factor.
                prefetch(&topic.partitions[0].replicas);
            }
            Hop::Replicas => [&state().replicas[..], &state().isr].into_iter().for_each(prefetch),
            Hop::Brokers | Hop::Files => {}
        }
    }

    #[inline]
    pub(crate) fn prefetch_brokers(&self, key: PartitionKey, hop: Hop) {
        let brokers = || self.partition(key).replicas.iter().filter_map(|&id| self.brokers.get(id));
        match hop {
            Hop::Topic | Hop::Entry | Hop::Partition | Hop::Replicas => {}
            Hop::Brokers => brokers().for_each(prefetch),
            Hop::Files => brokers().for_each(|broker| broker.offline_replicas.prefetch()),
        }
    }
}
