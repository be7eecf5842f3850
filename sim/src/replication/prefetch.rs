//! What work on a partition reads of its replicas and their brokers, for [`crate::prefetch`].

use super::{Metered, Network, Progress, Replication};
use crate::node::Nodes;
use crate::prefetch::{Hop, prefetch, prefetching};
use crate::topic::PartitionKey;

impl Replication {
    /// The same keys, for a look at each partition.
    pub(super) fn prefetching(
        &self,
        keys: impl Iterator<Item = PartitionKey> + Clone,
    ) -> impl Iterator<Item = PartitionKey> {
        prefetching(keys, |key, hop| self.prefetch(key, hop))
    }

    #[inline]
    pub(crate) fn prefetch(&self, key: PartitionKey, hop: Hop) {
        match hop {
            Hop::Topic => prefetch(self.partitions(key.topic)),
            Hop::Entry => self.partitions(key.topic).prefetch_entry(key.place()),
            Hop::Partition => prefetch(self.partition(key)),
            Hop::Replicas => {
                prefetch(self.partition(key).replicas());
                self.partition(key).log.prefetch();
            }
            Hop::Brokers | Hop::Files => {
                for replica in self.partition(key).replicas() {
                    match (&replica.progress, hop) {
                        (Progress::Behind(lag), Hop::Brokers) => prefetch(&**lag),
                        (Progress::Detached { log, .. }, Hop::Brokers) => prefetch(&**log),
                        (Progress::Detached { log, .. }, _) => log.prefetch(),
                        _ => {}
                    }
                }
            }
        }
    }

    /// Stops short of its replicas and its log.
    #[inline]
    pub(super) fn prefetch_partition_alone(&self, key: PartitionKey, hop: Hop) {
        if matches!(hop, Hop::Topic | Hop::Entry | Hop::Partition) {
            self.prefetch(key, hop);
        }
    }

    #[inline]
    pub(crate) fn prefetch_brokers(&self, key: PartitionKey, hop: Hop, nodes: &Nodes) {
        let replicas = || self.partition(key).replicas().iter();
        match hop {
            Hop::Topic | Hop::Entry | Hop::Partition | Hop::Replicas => {}
            Hop::Brokers => replicas().for_each(|replica| {
                nodes[replica.broker].prefetch();
                self.networks[replica.broker].prefetch();
            }),
            Hop::Files => replicas().for_each(|it| nodes[it.broker].prefetch_service(it.dir)),
        }
    }
}

impl Network {
    /// Only what steady traffic counts in.
    fn prefetch(&self) {
        use Metered::{BytesIn, BytesOut, MessagesIn, ReplicationBytesIn, ReplicationBytesOut};
        for metered in [BytesIn, BytesOut, MessagesIn, ReplicationBytesIn, ReplicationBytesOut] {
            prefetch(&self.meters[metered]);
        }
        self.incoming.prefetch();
        self.outgoing.prefetch();
        prefetch(&self.slowed);
        prefetch(&self.reckoned_inflow);
    }
}
