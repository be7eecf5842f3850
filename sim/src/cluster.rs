//! The whole cluster, and the passing of time.

use std::rc::Rc;

use crate::broker::Roster;
use crate::clients::Clients;
use crate::config::{BrokerConfigs, ClusterSettings};
use crate::limits::END_OF_TIME;
use crate::random::Random;
use crate::replication::Replication;
use crate::spec::BrokerSpec;
use crate::spec::Hardware;
use crate::timers::{Timer, Timers};
use crate::topic::{PartitionKey, Topics};
use crate::{BrokerEvent, BrokerId, Cause, EventKind, History, PartitionEvent, Timestamp, Uuid};

/// A Kafka cluster: a controller that never fails, brokers, their disks and their traffic.
///
/// A clone is a fork. It shares most of its memory with the original, and neither sees the
/// other's changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub(crate) id: Uuid,
    pub(crate) now: Timestamp,
    pub(crate) random: Random,
    pub(crate) timers: Timers,
    pub(crate) history: History,
    /// How many writes producers have made. They are too many to be events.
    pub(crate) writes: u64,
    pub(crate) configs: BrokerConfigs,
    pub(crate) settings: ClusterSettings,
    pub(crate) brokers: Roster,
    pub(crate) topics: Topics,
    pub(crate) replication: Replication,
    pub(crate) clients: Clients,
    /// What a broker that is added later gets, unless it says otherwise.
    pub(crate) hardware: Hardware,
    /// The brokers that wait under a profile.
    pub(crate) reserve: Rc<[BrokerSpec]>,
}

impl Cluster {
    pub fn id(&self) -> Uuid {
        self.id
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub fn events(&self) -> &History {
        &self.history
    }

    /// Rises whenever a request or a fault changes anything. Looking leaves it alone.
    pub fn revision(&self) -> u64 {
        self.history.count() + self.writes
    }

    /// When the model next has work to do. Until then only steady traffic flows.
    pub fn next_timer(&self) -> Option<Timestamp> {
        self.timers.next().map(|(at, _)| at).filter(|&at| at <= END_OF_TIME)
    }

    /// Lets time pass. The result is the same however the span is cut into calls.
    /// The clock stops twenty years after [`Timestamp::START`].
    pub fn advance_to(&mut self, time: Timestamp) {
        let time = time.min(END_OF_TIME);
        while let Some((at, timer)) = self.timers.next().filter(|&(at, _)| at <= time) {
            self.now = at;
            self.timers.cancel(timer);
            self.fire(timer);
        }
        self.now = self.now.max(time);
    }

    fn fire(&mut self, timer: Timer) {
        match timer {
            Timer::SessionExpiry(id) => self.fence(id, Cause::SessionExpired(id)),
            Timer::LifeCycle(id) => self.advance_life_cycle(id),
            Timer::Fetch => self.run_fetchers(),
            Timer::Reshare => self.reshare(),
            Timer::LagCheck => self.expel_laggards(),
            Timer::LeaderRebalance => self.rebalance_leaders(),
            Timer::UncleanElection => self.revive_offline_partitions(Cause::UncleanElectionTimer),
            Timer::Retention => self.enforce_retention(),
            Timer::DirCleanup(id) => self.clear_deleted_dirs(id),
            Timer::DiskCheck => self.check_disks(),
        }
    }

    pub(crate) fn record(&mut self, kind: EventKind, cause: Cause) {
        self.history.record(self.now, kind, cause);
    }

    pub(crate) fn record_of(&mut self, broker: BrokerId, event: BrokerEvent, cause: Cause) {
        self.record(EventKind::Broker(broker, event), cause);
    }

    pub(crate) fn record_for(&mut self, key: PartitionKey, event: PartitionEvent, cause: Cause) {
        self.record(EventKind::Partition(self.topics.name(key), event), cause);
    }
}
