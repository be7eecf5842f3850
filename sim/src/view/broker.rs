//! A broker and its machine.

use std::collections::BTreeMap;

use super::LogDirView;
use crate::node::Node;
use crate::{BrokerId, Bytes, Cluster, NetworkUse, Process, RegistrationState, Timestamp};

#[derive(Clone, Copy, Debug)]
pub struct BrokerView<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) node: &'a Node,
}

impl<'a> BrokerView<'a> {
    pub fn id(self) -> BrokerId {
        self.node.id()
    }

    pub fn host(self) -> &'a str {
        self.node.host()
    }

    pub fn rack(self) -> Option<&'a str> {
        self.node.rack()
    }

    pub fn process(self) -> Process {
        self.node.process()
    }

    /// When the process was last launched or, if it is down, when it ended.
    pub fn process_since(self) -> Timestamp {
        self.node.process_since()
    }

    pub fn is_destroyed(self) -> bool {
        self.node.is_destroyed()
    }

    /// What the controller has on record.
    pub fn standing(self) -> RegistrationState {
        self.cluster.metadata().state_of(self.id())
    }

    /// The number that `.kafka_cleanshutdown` holds; that file exists only after a clean stop.
    pub fn clean_shutdown_epoch(self) -> Option<u64> {
        self.node.clean_shutdown_epoch()
    }

    /// The contents of its `server.properties`.
    pub fn static_config(self) -> BTreeMap<String, String> {
        self.node.static_config()
    }

    pub fn log_dirs(self) -> impl Iterator<Item = LogDirView<'a>> {
        let Self { cluster, node } = self;
        node.dirs().map(move |(index, _)| LogDirView { cluster, node, index })
    }

    pub fn disk_capacity(self) -> Bytes {
        self.log_dirs().map(LogDirView::capacity).sum()
    }

    pub fn incoming(self) -> NetworkUse {
        self.cluster.replication().networks()[self.id()].incoming().usage(self.cluster.now())
    }

    pub fn outgoing(self) -> NetworkUse {
        self.cluster.replication().networks()[self.id()].outgoing().usage(self.cluster.now())
    }
}

impl Cluster {
    /// What each broker's disks hold, found in one pass over the partitions.
    pub fn disk_use(&self) -> BTreeMap<BrokerId, Bytes> {
        let used = self.replication().disk_use(self.nodes(), self.now());
        used.iter().map(|(broker, dirs)| (broker, dirs.iter().copied().sum())).collect()
    }
}
