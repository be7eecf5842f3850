//! Followers fetching from leaders.
//!
//! A follower that keeps up is only a rate on two brokers' links. One that is behind waits in the
//! queue of a fetcher, and is served in rounds, as links and throttles allow.

mod fetch;
mod lag_check;
mod link;
mod quota;
mod saturation;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

pub(crate) use link::{Link, Pace};
pub(crate) use quota::Quota;

use crate::broker::Roster;
use crate::partition::{Partition, Progress};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{BrokerId, ByteRate, Bytes, Cluster, Timestamp};

/// How long a fetch that finds nothing waits before the next: `replica.fetch.wait.max.ms`.
pub(crate) const FETCH_INTERVAL: Duration = Duration::from_millis(500);

/// Which of a topic's two throttle lists apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Listed {
    pub as_leader: bool,
    pub as_follower: bool,
}

/// A follower has one fetcher for each leader that it copies from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Route {
    pub leader: BrokerId,
    pub follower: BrokerId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wanted {
    pub key: PartitionKey,
    pub listed: Listed,
    in_isr: bool,
    /// It has come far enough already. Its next fetch tells the leader so, even if it gets nothing.
    has_arrived: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Fetcher {
    /// A partition that was served goes to the back.
    queue: VecDeque<Wanted>,
    /// Fetchers that share a budget take turns by this.
    recently_fetched: Bytes,
}

impl Fetcher {
    /// Forgets a little of what it has fetched.
    fn age(&mut self) {
        self.recently_fetched -= Bytes(self.recently_fetched.0 / 64);
    }
}

impl Wanted {
    /// A throttle counts an in-sync replica's bytes, but never holds it back.
    pub(crate) fn throttled(self) -> Listed {
        let as_leader = self.listed.as_leader && !self.has_arrived;
        if self.in_isr { Listed::default() } else { Listed { as_leader, ..self.listed } }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Replication {
    fetchers: BTreeMap<Route, Fetcher>,
    pub dir_moves: BTreeSet<(BrokerId, PartitionKey)>,
    /// The brokers whose links copies have filled of late.
    busy: BTreeSet<BrokerId>,
    pub copied: Bytes,
}

impl Replication {
    /// Every replica that is catching up.
    pub(crate) fn copies(&self) -> impl Iterator<Item = (Route, &Wanted)> {
        self.fetchers
            .iter()
            .flat_map(|(&route, fetcher)| fetcher.queue.iter().map(move |copy| (route, copy)))
    }
}

/// Each follower that a working leader feeds.
fn followers(partition: &Partition) -> impl Iterator<Item = (Route, Listed, &Progress)> {
    let leader = partition.working_leader.and_then(|id| partition.replica(id));
    partition.replicas.iter().filter_map(move |follower| {
        let leader = leader.filter(|leader| leader.broker != follower.broker)?;
        let route = Route { leader: leader.broker, follower: follower.broker };
        let listed =
            Listed { as_leader: leader.listed.as_leader, as_follower: follower.listed.as_follower };
        Some((route, listed, &follower.progress))
    })
}

impl Cluster {
    /// Takes back all that [`Cluster::enrol_in_replication`] counted for the partition.
    pub(crate) fn withdraw_from_replication(&mut self, key: PartitionKey) {
        self.account_steady_load(key, Link::remove_steady);
        let partition = self.topics.partition(key);
        for (route, _, progress) in followers(partition) {
            if let (Progress::Behind(_), Some(fetcher)) =
                (progress, self.replication.fetchers.get_mut(&route))
            {
                fetcher.queue.retain(|wanted| wanted.key != key);
            }
        }
        for replica in partition.replicas.iter().filter(|replica| replica.future.is_some()) {
            self.replication.dir_moves.remove(&(replica.broker, key));
        }
    }

    pub(crate) fn enrol_in_replication(&mut self, key: PartitionKey) {
        self.account_steady_load(key, Link::add_steady);
        let partition = self.topics.partition(key);
        for (route, listed, progress) in followers(partition) {
            if let Progress::Behind(_) = progress {
                let in_isr = partition.state.isr.contains(&route.follower);
                let has_arrived = self.milestone(key, route.follower).is_some();
                let wanted = Wanted { key, listed, in_isr, has_arrived };
                self.replication.fetchers.entry(route).or_default().queue.push_back(wanted);
            }
        }
        for replica in &partition.replicas {
            let broker = || &self.brokers[replica.broker];
            if let Some(future) = &replica.future
                && broker().serves(replica.dir)
                && broker().serves(future.dir)
            {
                self.replication.dir_moves.insert((replica.broker, key));
            }
        }
        self.plan_fetching();
        self.plan_lag_check(key);
    }

    fn plan_fetching(&mut self) {
        let Replication { fetchers, dir_moves, busy, .. } = &self.replication;
        if !(fetchers.is_empty() && dir_moves.is_empty() && busy.is_empty()) {
            self.timers.set_by(Timer::Fetch, self.now + FETCH_INTERVAL);
        }
    }

    fn account_steady_load(
        &mut self,
        key: PartitionKey,
        apply: fn(&mut Link, ByteRate, bool, Timestamp),
    ) {
        let (partition, now) = (self.topics.partition(key), self.now);
        let rate = partition.log.flow();
        let Some(leader) = partition.working_leader.filter(|_| rate > ByteRate(0)) else { return };
        let broker = &mut self.brokers[leader];
        apply(&mut broker.incoming, rate, false, now);
        for reader in &partition.readers {
            apply(&mut broker.outgoing, rate.min(reader.speed), false, now);
        }
        Self::each_level_link(&mut self.brokers, partition, |link, listed| {
            apply(link, rate, listed, now)
        });
    }

    /// In-sync followers are never held back, but what they take counts against the throttles.
    pub(crate) fn charge_replicated_write(&mut self, key: PartitionKey, size: Bytes) {
        Self::each_level_link(&mut self.brokers, self.topics.partition(key), |link, listed| {
            if listed {
                link.quota.charge(size, self.now);
            }
        });
    }

    /// Visits both ends of the route to each level follower, saying whether that end is listed.
    fn each_level_link(
        brokers: &mut Roster,
        partition: &Partition,
        mut visit: impl FnMut(&mut Link, bool),
    ) {
        for (route, listed, _) in
            followers(partition).filter(|(.., progress)| **progress == Progress::Level)
        {
            visit(&mut brokers[route.leader].outgoing, listed.as_leader);
            visit(&mut brokers[route.follower].incoming, listed.as_follower);
        }
    }
}
