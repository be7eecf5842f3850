//! A broker and its machine.

use std::collections::BTreeMap;

use super::LogDirView;
use crate::broker::{Broker, DirIndex};
use crate::{BrokerId, ByteRate, Bytes, Cluster, Process, Standing, Timestamp};

#[derive(Clone, Copy, Debug)]
pub struct BrokerView<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) broker: &'a Broker,
}

/// One direction of a broker's network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkUse {
    /// Clients' traffic, and its replication to followers that keep up.
    pub steady: ByteRate,
    /// Replicas catching up, averaged over the last few seconds.
    pub copies: ByteRate,
    pub bandwidth: ByteRate,
    /// The replication throttle in force, if a rate is set.
    pub throttle: Option<ByteRate>,
    /// The steady traffic of listed replicas, which the throttle counts but cannot hold back.
    pub steady_under_throttle: ByteRate,
    /// Whether copies fill it, so that clients get less than they want.
    pub saturated: bool,
}

impl<'a> BrokerView<'a> {
    pub fn id(self) -> BrokerId {
        self.broker.id
    }

    pub fn host(self) -> &'a str {
        &self.broker.host
    }

    pub fn rack(self) -> Option<&'a str> {
        self.broker.rack.as_deref()
    }

    pub fn process(self) -> Process {
        self.broker.process
    }

    /// When the process was last launched or, if it is down, when it ended.
    pub fn process_since(self) -> Timestamp {
        self.broker.process_since
    }

    pub fn is_destroyed(self) -> bool {
        self.broker.destroyed
    }

    pub fn standing(self) -> Standing {
        self.broker.standing
    }

    /// The number that `.kafka_cleanshutdown` holds; that file exists only after a clean stop.
    pub fn clean_shutdown_epoch(self) -> Option<u64> {
        self.broker.clean_shutdown_epoch
    }

    /// The contents of its `server.properties`.
    pub fn static_config(self) -> BTreeMap<String, String> {
        self.cluster.configs.static_for(self.broker)
    }

    pub fn log_dirs(self) -> impl Iterator<Item = LogDirView<'a>> {
        let Self { cluster, broker } = self;
        (0..broker.dirs.len()).map(move |i| LogDirView { cluster, broker, index: DirIndex(i) })
    }

    pub fn disk_capacity(self) -> Bytes {
        self.log_dirs().map(LogDirView::capacity).sum()
    }

    pub fn incoming(self) -> NetworkUse {
        self.network_use(&self.broker.incoming)
    }

    pub fn outgoing(self) -> NetworkUse {
        self.network_use(&self.broker.outgoing)
    }

    fn network_use(self, link: &crate::replication::Link) -> NetworkUse {
        NetworkUse {
            steady: link.steady,
            copies: link.copy_rate(self.cluster.now),
            bandwidth: link.bandwidth,
            throttle: link.quota.limit,
            steady_under_throttle: link.quota.steady(),
            saturated: link.is_saturated(),
        }
    }
}

impl Cluster {
    /// What each broker's disks hold, found in one pass over the partitions.
    pub fn disk_use(&self) -> BTreeMap<BrokerId, Bytes> {
        let totals = self.use_of_every_dir().into_iter();
        totals.map(|(broker, dirs)| (broker, dirs.into_iter().sum())).collect()
    }
}
