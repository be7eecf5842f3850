//! The queues in which replicas that are behind wait for their turn (`ReplicaFetcherThread`).

use std::collections::VecDeque;

use super::{Context, FETCH_INTERVAL, Partition, Progress, Replication};
use crate::env::Env;
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{BrokerId, Bytes};

/// Which of a topic's two throttle lists name a replica, or the two ends of a copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Listed {
    pub as_leader: bool,
    pub as_follower: bool,
}

/// A follower has one fetcher for each leader that it copies from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Route {
    pub leader: BrokerId,
    pub follower: BrokerId,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Fetcher {
    /// A partition that was served goes to the back.
    pub queue: VecDeque<Queued>,
    /// Fetchers that share a budget take turns by this.
    pub recently_fetched: Bytes,
}

impl Fetcher {
    /// Forgets a little of what it has fetched.
    pub(super) fn age(&mut self) {
        self.recently_fetched -= Bytes(self.recently_fetched.0 / 64);
    }
}

/// A partition in a fetcher's queue, with what a round must know of it before serving it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Queued {
    pub key: PartitionKey,
    pub listed: Listed,
    in_isr: bool,
    /// It has come far enough already. Its next fetch tells the leader so, even if it gets nothing.
    has_arrived: bool,
}

impl Queued {
    /// The same after a fetch that did not take it far enough.
    pub(super) fn after_fetch(self) -> Self {
        Self { has_arrived: false, ..self }
    }

    /// The throttles that can hold it back. A throttle counts an in-sync replica's bytes, but lets
    /// them through (`ReplicaManager.shouldLeaderThrottle`).
    pub(super) fn throttled(self) -> Listed {
        let as_leader = self.listed.as_leader && !self.has_arrived;
        if self.in_isr { Listed::default() } else { Listed { as_leader, ..self.listed } }
    }
}

impl Partition {
    /// Each follower that a working leader feeds.
    pub(super) fn routes(&self) -> impl Iterator<Item = (Route, Listed, &Progress)> {
        let leader = self.working_leader.and_then(|id| self.replica(id));
        self.replicas.iter().filter_map(move |follower| {
            let leader = leader.filter(|leader| leader.broker != follower.broker)?;
            let route = Route { leader: leader.broker, follower: follower.broker };
            let listed = Listed { as_leader: leader.listed.as_leader, ..follower.listed };
            Some((route, listed, &follower.progress))
        })
    }
}

impl Replication {
    /// Every replica that is catching up.
    pub(super) fn queued(&self) -> impl Iterator<Item = (Route, &Queued)> {
        let fetchers = self.fetchers.iter();
        fetchers.flat_map(|(&route, fetcher)| fetcher.queue.iter().map(move |copy| (route, copy)))
    }

    pub(super) fn leave_queues(&mut self, key: PartitionKey) {
        let partition = &self.topics[key.topic][key.place()];
        for (route, _, progress) in partition.routes() {
            if let Progress::Behind(_) = progress
                && let Some(fetcher) = self.fetchers.get_mut(&route)
            {
                fetcher.queue.retain(|queued| queued.key != key);
            }
        }
        for replica in partition.replicas.iter().filter(|replica| replica.future.is_some()) {
            self.dir_moves.remove(&(replica.broker, key));
        }
    }

    pub(super) fn join_queues(&mut self, key: PartitionKey, cx: &Context<'_>) {
        let partition = &self.topics[key.topic][key.place()];
        for (route, listed, progress) in partition.routes() {
            if let Progress::Behind(_) = progress {
                let in_isr = partition.state.isr.contains(&route.follower);
                let reached = partition.reached_by(route.follower, cx.metadata, cx.env.now());
                let queue = &mut self.fetchers.entry(route).or_default().queue;
                queue.push_back(Queued { key, listed, in_isr, has_arrived: reached.is_some() });
            }
        }
        for replica in &partition.replicas {
            if let Some(future) = &replica.future
                && replica.is_in_service(cx.nodes)
                && cx.nodes[replica.broker].serves(future.dir())
            {
                self.dir_moves.insert((replica.broker, key));
            }
        }
    }

    /// Sets the timer for the next round, unless it would have nothing to do.
    pub(crate) fn plan_fetching(&self, env: &mut Env) {
        if !(self.fetchers.is_empty() && self.dir_moves.is_empty() && self.busy.is_empty()) {
            env.timers.set_by(Timer::Fetch, env.now() + FETCH_INTERVAL);
        }
    }
}
