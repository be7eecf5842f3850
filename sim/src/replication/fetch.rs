//! A round of fetching for the replicas that are behind.

use super::{Fetcher, Link, Route, Wanted};
use crate::controller::Proposal;
use crate::partition::Progress;
use crate::topic::PartitionKey;
use crate::{BrokerId, Bytes, Cause, Cluster, Timestamp};

/// Where budgets are ample, one turn stands for many fetches and takes up to one part in this
/// many of what is left. So a round's cost hardly grows with its bytes.
const TURNS_PER_BUDGET: u64 = 4;

/// What one end of a route can still take in this round.
#[derive(Clone, Copy)]
struct Budget {
    network: Bytes,
    /// `None` once the throttle is exceeded.
    throttle: Option<Bytes>,
}

impl Budget {
    fn of(link: &mut Link, now: Timestamp) -> Self {
        Self { network: link.allowance(now), throttle: link.quota.headroom(now) }
    }

    fn for_partition(self, throttled: bool) -> Option<Bytes> {
        Some(if throttled { self.throttle?.min(self.network) } else { self.network })
    }
}

/// What one response carried.
#[derive(Default)]
struct Response {
    partitions: usize,
    bytes: Bytes,
    listed_on_leader: Bytes,
    listed_on_follower: Bytes,
}

/// A follower that has come far enough for its standing to change.
type Arrival = (PartitionKey, BrokerId);

impl Cluster {
    /// Fetchers take turns, those first that have had least of late, until all have caught up or
    /// run out of budget.
    pub(crate) fn run_fetchers(&mut self) {
        let mut fetchers = std::mem::take(&mut self.replication.fetchers);
        let mut arrivals = Vec::new();
        let mut turns: Vec<_> = fetchers.iter_mut().collect();
        turns.iter_mut().for_each(|(_, fetcher)| fetcher.age());
        turns.sort_unstable_by_key(|(route, fetcher)| (fetcher.recently_fetched, **route));
        while !turns.is_empty() {
            turns.retain_mut(|(route, fetcher)| self.fetch(**route, fetcher, &mut arrivals));
        }
        fetchers.retain(|_, fetcher| !fetcher.queue.is_empty());
        self.replication.fetchers = fetchers;

        if !arrivals.is_empty() {
            self.check_disks_if_near();
        }
        for (key, follower) in arrivals {
            self.arrive(key, follower);
        }
        self.watch_saturation();
        self.copy_between_dirs();
        self.plan_fetching();
    }

    /// Returns whether the fetcher got anything, and so may get more.
    fn fetch(&mut self, route: Route, fetcher: &mut Fetcher, arrivals: &mut Vec<Arrival>) -> bool {
        let now = self.now;
        let leader = Budget::of(&mut self.brokers[route.leader].outgoing, now);
        if leader.throttle.is_none()
            && fetcher.queue.iter().all(|wanted| wanted.throttled().as_leader)
        {
            return false;
        }
        let follower = Budget::of(&mut self.brokers[route.follower].incoming, now);
        let response = self.respond(route.follower, fetcher, [leader, follower], arrivals);
        if response.partitions == 0 {
            return false;
        }
        self.brokers[route.leader].outgoing.carry(response.bytes, response.listed_on_leader, now);
        self.brokers[route.follower].incoming.carry(
            response.bytes,
            response.listed_on_follower,
            now,
        );
        if response.bytes >= leader.network.min(follower.network) {
            self.replication.busy.extend([route.leader, route.follower]);
        }
        fetcher.recently_fetched += response.bytes;
        self.replication.copied += response.bytes;
        true
    }

    /// Throttles are looked at before a response and charged after it, so one can overshoot them.
    fn respond(
        &mut self,
        broker: BrokerId,
        fetcher: &mut Fetcher,
        [leader, follower]: [Budget; 2],
        arrivals: &mut Vec<Arrival>,
    ) -> Response {
        let mut response = Response::default();
        let (queued, mut next) = (fetcher.queue.len(), 0);
        for _ in 0..queued {
            let wanted @ Wanted { key, listed, .. } = fetcher.queue[next];
            let throttled = wanted.throttled();
            let left = leader
                .for_partition(throttled.as_leader)
                .min(follower.for_partition(throttled.as_follower));
            let Some(ample) = left.map(|left| Bytes(left.0 / TURNS_PER_BUDGET)) else {
                next += 1;
                continue;
            };
            let response_limit = self.settings.response_size.max(ample).max(Bytes(1));
            if response.bytes >= response_limit.min(leader.network).min(follower.network) {
                break;
            }
            let limit = self.settings.fetch_size.max(Bytes(ample.0 / queued as u64));
            let bytes = self.read_for(key, broker, limit);
            response.partitions += 1;
            response.bytes += bytes;
            response.listed_on_leader += if listed.as_leader { bytes } else { Bytes(0) };
            response.listed_on_follower += if listed.as_follower { bytes } else { Bytes(0) };
            fetcher.queue.remove(next);
            match self.milestone(key, broker) {
                Some(_) => arrivals.push((key, broker)),
                None => fetcher.queue.push_back(Wanted { has_arrived: false, ..wanted }),
            }
        }
        response
    }

    /// Moves a follower on by one fetch, and returns the bytes.
    fn read_for(&mut self, key: PartitionKey, follower: BrokerId, limit: Bytes) -> Bytes {
        let (now, partition) = (self.now, self.topics.partition_mut(key));
        let replica = partition.replicas.iter_mut().find(|replica| replica.broker == follower);
        let Some(Progress::Behind(lag)) = replica.map(|replica| &mut replica.progress) else {
            unreachable!("only replicas that are behind are queued");
        };
        let end = partition.log.read(lag.end, limit, now);
        let bytes = end.position - lag.end.position;
        lag.end = end;
        lag.fetched += bytes;
        lag.pace.note(bytes, now);
        bytes
    }

    pub(super) fn milestone(&self, key: PartitionKey, follower: BrokerId) -> Option<Milestone> {
        let partition = self.topics.partition(key);
        let Progress::Behind(lag) = &partition.replica(follower)?.progress else { return None };
        if lag.end == partition.log.end(self.now) {
            return Some(Milestone::LogEnd);
        }
        let can_join = partition.has_caught_up(lag.end.offset, self.now)
            && self.may_join_isr(partition, follower);
        can_join.then_some(Milestone::HighWatermark)
    }

    /// An earlier arrival in the same round may have changed the partition, so this looks afresh.
    fn arrive(&mut self, key: PartitionKey, follower: BrokerId) {
        let cause = Cause::CaughtUp(follower);
        match self.milestone(key, follower) {
            Some(Milestone::LogEnd) => self.update_partition(key, cause, |partition| {
                partition
                    .replica_mut(follower)
                    .into_iter()
                    .for_each(|replica| replica.progress = Progress::Level);
            }),
            Some(Milestone::HighWatermark) => {
                self.change_partition(key, &Proposal::Admit(follower), cause);
            }
            None => self.update_partition(key, cause, |_| ()),
        }
    }
}

pub(super) enum Milestone {
    LogEnd,
    /// Enough to join the ISR, though the leader has more.
    HighWatermark,
}
