//! Read-only views of the cluster as it is now, for pictures, disks and checks.

mod application;
mod disk;
mod gauges;
mod group;
mod node;
mod partition;
mod quorum;

use std::collections::BTreeSet;

pub use application::ApplicationView;
pub use disk::{DirKind, LogDirView, PartitionDir};
pub use gauges::{HostedReplica, ReplicaGauges};
pub use group::{GroupView, MemberView};
pub use node::{BrokerView, DiskSurvey, NodeView};
pub use partition::{PartitionView, ReplicaStatus, ReplicaView, TopicView};
pub use quorum::{QuorumRole, QuorumView};

use crate::spec::Factor;
use crate::topic::{PartitionKey, TopicSlot};
use crate::{
    AclBinding, BrokerId, ByteRate, Bytes, Cluster, Harm, RegistrationState, TopicPartition,
};

/// The counts that an operator watches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub partitions: u64,
    pub under_replicated: u64,
    pub under_min_isr: u64,
    pub offline: u64,
    pub moving: u64,
}

impl Cluster {
    /// Every broker and controller, by id: stopped and unregistered ones too.
    pub fn machines(&self) -> impl Iterator<Item = NodeView<'_>> {
        let all = self.nodes().values().filter(|node| !node.is_superseded());
        all.map(|node| NodeView { cluster: self, node })
    }

    pub fn machine(&self, id: BrokerId) -> Option<NodeView<'_>> {
        self.nodes().get(id).map(|node| NodeView { cluster: self, node })
    }

    pub fn machine_at(&self, host: &str) -> Option<NodeView<'_>> {
        self.node_on(host).map(|node| NodeView { cluster: self, node })
    }

    /// The nodes with the controller role, by id.
    pub fn controllers(&self) -> impl Iterator<Item = NodeView<'_>> {
        self.machines().filter(|node| node.roles().has_controller())
    }

    /// Every broker, by id: stopped and unregistered ones too. One whose machine has taken another
    /// id is among them for as long as it is registered.
    pub fn brokers(&self) -> impl Iterator<Item = BrokerView<'_>> {
        let all = self.nodes().ids().iter().filter_map(|&id| self.broker(id));
        all.filter(|it| {
            !it.node.is_superseded() || it.standing() != RegistrationState::Unregistered
        })
    }

    pub fn broker(&self, id: BrokerId) -> Option<BrokerView<'_>> {
        self.machine(id).filter(|it| it.node.has_been_broker())
    }

    pub fn broker_at(&self, host: &str) -> Option<BrokerView<'_>> {
        self.machine_at(host).filter(|it| it.node.has_been_broker())
    }

    /// Sorted by name.
    pub fn topics(&self) -> impl Iterator<Item = TopicView<'_>> {
        self.metadata().slots().map(|slot| self.view_of_topic(slot))
    }

    /// The oldest comes first.
    pub fn topics_by_age(&self) -> Vec<TopicView<'_>> {
        let mut topics = Vec::from_iter(self.topics());
        topics.sort_by_key(|topic| topic.slot);
        topics
    }

    /// Sorted.
    pub fn acls(&self) -> impl Iterator<Item = &AclBinding> {
        self.metadata().acls().iter()
    }

    pub fn topic(&self, name: &str) -> Option<TopicView<'_>> {
        self.metadata().slot(name).map(|slot| self.view_of_topic(slot))
    }

    /// Sorted by topic and number.
    pub fn partitions(&self) -> impl Iterator<Item = PartitionView<'_>> {
        self.topics().flat_map(TopicView::partitions)
    }

    pub fn partition(&self, name: &TopicPartition) -> Option<PartitionView<'_>> {
        self.metadata().key(name).map(|key| self.view_of(key))
    }

    fn view_of_topic(&self, slot: TopicSlot) -> TopicView<'_> {
        TopicView { cluster: self, slot, topic: self.metadata().topic(slot) }
    }

    fn view_of(&self, key: PartitionKey) -> PartitionView<'_> {
        let (topic, partition) =
            (self.metadata().topic(key.topic), self.replication().partition(key));
        PartitionView { cluster: self, key, topic, partition }
    }

    /// How many racks these brokers are in.
    pub fn rack_count(&self, brokers: &[BrokerId]) -> usize {
        let racks = brokers.iter().filter_map(|&id| self.broker(id)?.rack());
        racks.collect::<BTreeSet<_>>().len()
    }

    /// Sorted by name.
    pub fn groups(&self) -> impl Iterator<Item = GroupView<'_>> {
        self.clients().groups().iter().map(|(name, group)| GroupView { cluster: self, name, group })
    }

    /// How many times each byte is read by consumers that are in no group.
    pub fn fan_out(&self) -> Factor {
        self.clients().fan_out()
    }

    /// What a present rate of steady traffic comes to at the daily peak.
    pub fn at_peak(&self, rate: ByteRate) -> ByteRate {
        ByteRate((rate.0 as f64 * self.clients().rise_to_peak()) as u64)
    }

    /// What clients have suffered since the start, in deleted topics too.
    pub fn harm(&self) -> Harm {
        self.clients().harm(self.now())
    }

    pub fn health(&self) -> Health {
        self.partitions().fold(Health::default(), |sum, partition| Health {
            partitions: sum.partitions + 1,
            under_replicated: sum.under_replicated
                + u64::from(partition.state().is_under_replicated()),
            under_min_isr: sum.under_min_isr + u64::from(partition.is_under_min_isr()),
            offline: sum.offline + u64::from(partition.state().leader.is_none()),
            moving: sum.moving + u64::from(partition.state().is_moving()),
        })
    }

    /// All that replicas have fetched to catch up. Keeping in step with traffic does not count.
    pub fn bytes_copied(&self) -> Bytes {
        self.replication().bytes_copied(self.now())
    }
}
