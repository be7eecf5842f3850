//! A round of fetching for the replicas that are behind.

use super::{Listed, Route, Wanted};
use crate::controller::Proposal;
use crate::partition::Progress;
use crate::topic::PartitionKey;
use crate::{BrokerId, Bytes, Cause, Cluster};

/// What one response carried.
#[derive(Default)]
struct Response {
    partitions: usize,
    bytes: Bytes,
    listed_on_leader: Bytes,
    listed_on_follower: Bytes,
    /// Partitions whose follower has now come far enough for its standing to change.
    arrivals: Vec<PartitionKey>,
}

impl Cluster {
    /// Fetchers take turns, one response each, until all have caught up or run out of budget.
    pub(crate) fn run_fetchers(&mut self) {
        let fetchers = &self.replication.fetchers;
        let mut turns: Vec<_> =
            fetchers.iter().map(|(&route, f)| (f.last_response, route)).collect();
        turns.sort_unstable();
        while !turns.is_empty() {
            turns.retain(|&(_, route)| self.fetch(route));
        }
        self.watch_saturation();
        self.copy_between_dirs();
        self.replication.fetchers.retain(|_, fetcher| !fetcher.queue.is_empty());
        self.plan_fetching();
    }

    /// Returns whether the fetcher got anything, and so may get more.
    fn fetch(&mut self, route: Route) -> bool {
        let now = self.now;
        let outgoing = &mut self.broker_mut(route.leader).outgoing;
        let (can_send, as_leader) = (outgoing.allowance(now), outgoing.quota.is_exceeded(now));
        let incoming = &mut self.broker_mut(route.follower).incoming;
        let (can_take, as_follower) = (incoming.allowance(now), incoming.quota.is_exceeded(now));
        let room = self.settings.response_size.max(Bytes(1)).min(can_send).min(can_take);

        let response = self.fill_response(route, room, Listed { as_leader, as_follower });
        if response.partitions == 0 {
            return false;
        }
        self.broker_mut(route.leader).outgoing.carry(
            response.bytes,
            response.listed_on_leader,
            now,
        );
        self.broker_mut(route.follower).incoming.carry(
            response.bytes,
            response.listed_on_follower,
            now,
        );
        if response.bytes >= can_send.min(can_take) {
            self.replication.busy.extend([route.leader, route.follower]);
        }
        self.replication.copied += response.bytes;
        for key in response.arrivals {
            self.arrive(key, route.follower);
        }
        true
    }

    fn fill_response(&mut self, route: Route, room: Bytes, exceeded: Listed) -> Response {
        let mut response = Response::default();
        let Some(mut fetcher) = self.replication.fetchers.remove(&route) else { return response };
        let mut next = 0;
        for _ in 0..fetcher.queue.len() {
            if response.bytes >= room {
                break;
            }
            let Wanted { key, listed, in_isr } = fetcher.queue[next];
            let held_back = !in_isr
                && (listed.as_leader && exceeded.as_leader
                    || listed.as_follower && exceeded.as_follower);
            if held_back {
                next += 1;
                continue;
            }
            let (bytes, arrived) = self.read_for(key, route.follower);
            response.partitions += 1;
            response.bytes += bytes;
            response.listed_on_leader += if listed.as_leader { bytes } else { Bytes(0) };
            response.listed_on_follower += if listed.as_follower { bytes } else { Bytes(0) };
            response.arrivals.extend(arrived.then_some(key));
            let served = fetcher.queue.remove(next);
            fetcher.queue.extend(served);
        }
        if response.partitions > 0 {
            self.replication.responses += 1;
            fetcher.last_response = self.replication.responses;
        }
        self.replication.fetchers.insert(route, fetcher);
        response
    }

    /// Moves a follower on by one fetch. Returns the bytes, and whether it has arrived.
    fn read_for(&mut self, key: PartitionKey, follower: BrokerId) -> (Bytes, bool) {
        let (now, limit) = (self.now, self.settings.fetch_size);
        let partition = self.topics.partition_mut(key);
        let replica = partition.replicas.iter_mut().find(|replica| replica.broker == follower);
        let Some(Progress::Behind(lag)) = replica.map(|replica| &mut replica.progress) else {
            unreachable!("only replicas that are behind are queued");
        };
        let end = partition.log.read(lag.end, limit, now);
        let bytes = end.position - lag.end.position;
        lag.end = end;
        lag.fetched += bytes;
        lag.pace.note(bytes, now);

        let partition = self.topics.partition(key);
        let can_join =
            partition.has_caught_up(end.offset, now) && self.may_join_isr(partition, follower);
        (bytes, can_join || end == partition.log.end(now))
    }

    /// The follower has reached the leader's end or, failing that, the high watermark.
    fn arrive(&mut self, key: PartitionKey, follower: BrokerId) {
        let (now, cause) = (self.now, Cause::CaughtUp(follower));
        let partition = self.topics.partition(key);
        let end = partition.replica(follower).map(|replica| replica.end(&partition.log, now));
        if end == Some(partition.log.end(now)) {
            self.update_partition(key, cause, |partition| {
                partition.replica_mut(follower).map(|replica| replica.progress = Progress::Level)
            });
        } else {
            self.change_partition(key, &Proposal::Admit(follower), cause);
        }
    }
}
