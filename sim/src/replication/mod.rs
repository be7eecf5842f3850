//! The brokers' side of every partition: logs, replicas, and followers fetching from leaders. It
//! stands for the `ReplicaManager` of all brokers together.
//!
//! A follower that has caught up shares the leader's log, and is only a rate on two brokers' links.
//! One that is behind waits in the queue of a fetcher, and is served in rounds, as links and
//! throttles allow. Once that has gone on for a while, [`flows`] takes over in closed form.
//!
//! Those rates and queues follow from each partition's condition, so a partition is edited only
//! between [`Replication::withdraw`], which takes its share out of them, and
//! [`Replication::enrol`], which puts it back. Only a fetch moves a follower on outside of that.

mod allowance;
mod bottleneck;
mod calendar;
mod cleaner;
mod deleted_segments;
mod dir_moves;
mod disk_check;
mod fetch;
mod fetcher;
mod files;
mod flows;
mod isr;
mod leader;
mod least_throttle;
mod link;
mod load;
mod meters;
mod missing;
mod network;
mod partition;
mod partitions;
mod prefetch;
mod quota;
mod reconcile;
mod replica;
mod retention;
mod saturation;
mod slow_disk;
mod stall;
mod steady;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use bottleneck::{Bottleneck, Limit, Resource};
pub(crate) use disk_check::{check_disks_soon, take_disk_check_if_near};
pub(crate) use fetch::{Arrival, Reached};
pub(crate) use files::ReplicaDir;
pub use leader::{OffsetSpec, Receipt};
pub use least_throttle::ThrottleSearch;
pub(crate) use link::Link;
pub use link::NetworkUse;
pub(crate) use load::StartingData;
pub use meters::Metered;
pub(crate) use network::Network;
pub use network::Speeds;
pub(crate) use partition::Partition;
pub(crate) use quota::Quota;
pub(crate) use reconcile::LostRecords;
pub(crate) use replica::Progress;
pub(crate) use retention::{Defaults, Enforcer, plan_retention};
pub(crate) use steady::SteadyLoad;

use crate::config::{LogConfig, Throttles};
use crate::controller::{Metadata, TopicMetadata};
use crate::env::Env;
use crate::log::Log;
use crate::node::Nodes;
use crate::roster::Roster;
use crate::topic::{PartitionKey, PartitionSet, TopicSlot, TopicTable};
use crate::{BrokerId, ByteRate, Bytes, Cause, PartitionEvent, Timestamp};
use calendar::Calendar;
pub(crate) use fetcher::thread_for;
use fetcher::{Fetcher, Route};
use flows::Flows;
use partitions::Partitions;
use reconcile::Leadership;

/// How long a fetch that finds nothing waits before the next: `replica.fetch.wait.max.ms`.
pub(crate) const FETCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Replication {
    /// The same topics and partitions as the metadata has.
    topics: TopicTable<Partitions>,
    networks: Roster<Network>,
    /// Each replica that is behind a working leader is in the queue of exactly one, or flows.
    fetchers: BTreeMap<Route, Fetcher>,
    /// `None` while all copies are fetched in rounds.
    flows: Option<Flows>,
    /// When there last was a new copy or a new throttle.
    rounds_since: Timestamp,
    /// Until then, the ordinary course of a move does not have the clients reshared.
    next_reshare: Timestamp,
    /// When retention may next find something in each partition.
    retention: Calendar,
    /// The same for the compacted ones, to which the cleaner applies retention.
    cleaner_retention: Calendar,
    /// The partitions that the cleaner has yet to look at, or is waiting for.
    dirty: PartitionSet,
    /// The future replicas that can make progress, since both of their dirs are in service.
    dir_moves: BTreeSet<(BrokerId, PartitionKey)>,
    /// The partitions with a member of the ISR that has not caught up with a working leader.
    straggling: PartitionSet,
    /// The brokers whose links copies have filled of late.
    busy: BTreeSet<BrokerId>,
    /// All that fetchers have ever carried, but for the present flows.
    copied: Bytes,
}

/// What replication works with, and does not own.
pub(crate) struct Context<'a> {
    pub metadata: &'a Metadata,
    pub nodes: &'a mut Nodes,
    pub env: &'a mut Env,
}

impl Context<'_> {
    /// How a broker keeps a partition's log. With no broker, it is what the controller assumes.
    fn log_config(&self, key: PartitionKey, broker: Option<BrokerId>) -> LogConfig {
        let settings = self.metadata.topic(key.topic).settings();
        broker.map_or(settings.log, |id| self.nodes[id].log_config(settings))
    }

    fn record(&mut self, key: PartitionKey, event: PartitionEvent, cause: Cause) {
        self.env.record_partition(self.metadata.name(key), event, cause);
    }
}

/// Stands for a partition that is withdrawn, and remembers who led it before.
#[must_use = "a withdrawn partition must be reconciled and enrolled again"]
pub(crate) struct Withdrawn {
    key: PartitionKey,
    leadership: Option<Leadership>,
}

impl Replication {
    pub(crate) fn partition(&self, key: PartitionKey) -> &Partition {
        &self.topics[key.topic][key.place()]
    }

    fn partition_mut(&mut self, key: PartitionKey) -> &mut Partition {
        &mut self.topics[key.topic][key.place()]
    }

    pub(crate) fn has_partition(&self, key: PartitionKey) -> bool {
        self.topics.contains(key.topic) && key.place() < self.topics[key.topic].len()
    }

    /// A topic's partitions, by number.
    pub(crate) fn partitions(&self, slot: TopicSlot) -> &Partitions {
        &self.topics[slot]
    }

    pub(crate) fn networks(&self) -> &Roster<Network> {
        &self.networks
    }

    pub(crate) fn bytes_copied(&self, now: Timestamp) -> Bytes {
        self.copied + self.flows.as_ref().map_or(Bytes(0), |flows| flows.carried(now))
    }

    pub(crate) fn add_broker(&mut self, id: BrokerId, bandwidth: ByteRate) {
        self.networks.insert(id, Network::new(bandwidth));
    }

    pub(crate) fn set_throttles(&mut self, id: BrokerId, to: Throttles, cx: &mut Context<'_>) {
        if self.networks[id].set_throttles(to) {
            self.return_to_rounds(cx);
        }
    }

    pub(crate) fn set_speeds(&mut self, id: BrokerId, speeds: Speeds, cx: &mut Context<'_>) {
        let disks = cx.nodes[id].config().log_dirs.len() as u64;
        self.networks[id].set_speeds(speeds, disks);
        check_disks_soon(id, cx.env);
        self.return_to_rounds(cx);
    }

    pub(crate) fn add_topic(&mut self, slot: TopicSlot) {
        self.topics.insert(slot, Partitions::default());
    }

    /// Makes an empty log for each of a topic's partitions that is new. The brokers make their
    /// replicas when the partition is first reconciled.
    pub(crate) fn add_partitions(
        &mut self,
        slot: TopicSlot,
        topic: &TopicMetadata,
        now: Timestamp,
    ) {
        let partitions = &mut self.topics[slot];
        for state in &topic.partitions()[partitions.len()..] {
            partitions.push(Partition::new(state.clone(), Log::default(), now));
        }
    }

    /// Has the brokers delete their replicas of a topic that the metadata no longer has.
    pub(crate) fn remove_topic(
        &mut self,
        slot: TopicSlot,
        topic: &TopicMetadata,
        cx: &mut Context<'_>,
    ) {
        for key in slot.keys(topic.partitions().len()) {
            self.take_off_links(key, cx.env.now());
            self.leave_queues(key, cx.env);
            self.straggling.set(key, false);
            let partition = self.partition_mut(key);
            for replica in std::mem::take(&mut partition.replicas) {
                replica.retire(key, topic, &partition.log, Cause::Operator, cx);
            }
        }
        self.topics.remove(slot);
        self.plan_sharing(cx.env);
    }

    /// Readies a partition for an edit: takes it off the links and out of the queues, and writes
    /// down its high watermark, which must not fall whatever the edit does to the ISR.
    pub(crate) fn withdraw(&mut self, key: PartitionKey, env: &mut Env) -> Withdrawn {
        let now = env.now();
        self.take_off_links(key, now);
        self.leave_queues(key, env);
        let partition = self.partition_mut(key);
        partition.committed = partition.high_watermark(now);
        partition.copy_deleted_segments(now);
        Withdrawn { key, leadership: partition.working_leadership() }
    }

    /// Undoes [`Self::withdraw`] for the partition as it now is, under the load that its clients
    /// now put on it, and sets the timers for what it has left to do.
    pub(crate) fn enrol(
        &mut self,
        withdrawn: Withdrawn,
        load: SteadyLoad<'_>,
        cx: &mut Context<'_>,
    ) {
        let key = withdrawn.key;
        self.outpace_slow_disks(key, load.produced, cx);
        self.put_on_links(key, load, cx);
        if self.partition_mut(key).take_new_copies() {
            self.return_to_rounds(cx);
        }
        self.join_queues(key, cx);
        self.plan_fetching(cx.env);
        self.plan_sharing(cx.env);
        self.plan_expiry(key, Defaults::MayDiffer, cx);
        self.plan_cleaning(key, cx);
        self.plan_lag_check(key, cx);
    }
}
