//! The copies in progress, reduced to what decides whether a throttle lets them end.
//!
//! A throttle first pays for the listed replicas that keep up, and copies divide the rest as flows
//! do. A copy that ends joins those that keep up, and its partition may change leader. That frees
//! one broker's throttle and burdens another's, so the order in which copies end matters.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::day::Day;
use crate::controller::Metadata;
use crate::node::Nodes;
use crate::replication::fetcher::Listed;
use crate::replication::flows::budgets_for;
use crate::replication::flows::sharing::{BudgetIndex, Claim, share_out};
use crate::replication::network::Budget;
use crate::replication::quota::{EMPTY_ANSWERS, Side, long_run_rate};
use crate::replication::{Network, Progress, Replication};
use crate::topic::{PartitionKey, PartitionSet};
use crate::units::scale;
use crate::{ByteRate, Bytes, Timestamp};

/// Among many copies, the rates hold until one in this many of those that gain has ended. Among
/// fewer, each end matters more, and they hold for a smaller part.
const COPIES_PER_END: usize = 5;
const MANY_COPIES: usize = 8_192;
/// Stands for networks, which are taken not to be the limit.
const BOUNDLESS: ByteRate = ByteRate(1 << 50);

/// A replica that is in service. Brokers are places in their roster.
#[derive(Clone, Copy, Debug)]
struct Member {
    broker: usize,
    listed: Listed,
    is_leaving: bool,
    is_caught_up: bool,
}

/// A partition with a replica that is catching up, or that is to take over as its leader.
#[derive(Clone, Debug)]
struct Move {
    /// In the order of the replica list.
    members: std::ops::Range<usize>,
    leader: Member,
    /// Whether the controller hands it to its first member, once that keeps up.
    rebalances: bool,
    write_rate: ByteRate,
}

#[derive(Clone, Copy, Debug)]
struct Copy {
    of: usize,
    member: usize,
    thread: u32,
    fetcher: usize,
    gap: f64,
    write_rate: f64,
    /// Retention keeps it within this distance of the end.
    longest: f64,
}

impl Copy {
    /// How many seconds it takes to end, if it gains.
    fn wait(&self, gain: f64) -> Option<f64> {
        (gain > 0.0).then(|| self.gap / gain)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sketch {
    /// Each broker's limits on one partition's part of a response, and on the whole.
    fetch_sizes: Rc<Vec<[Bytes; 2]>>,
    /// What listed replicas that keep up take of each throttle, by its index.
    steady: Vec<ByteRate>,
    members: Vec<Member>,
    moves: Vec<Move>,
    copies: Vec<Copy>,
    /// How many copies there were at first, up to [`MANY_COPIES`].
    size: u64,
    fetchers: Vec<Claim>,
    fetcher_places: Rc<BTreeMap<(Claim, u32), usize>>,
}

impl Sketch {
    pub(super) fn of(
        replication: &Replication,
        metadata: &Metadata,
        nodes: &Nodes,
        imbalanced: Option<&PartitionSet>,
        day: Option<Day>,
        now: Timestamp,
    ) -> Self {
        let networks = &replication.networks;
        let steady = |network: &Network| {
            let (leader, follower) = (&network.outgoing.quota, &network.incoming.quota);
            Budget::ALL.map(|budget| match budget {
                Budget::LeaderThrottle => leader.steady() + EMPTY_ANSWERS,
                _ => follower.steady(),
            })
        };
        let sizes =
            nodes.values().map(|it| [it.settings().fetch_size, it.settings().response_size]);
        let mut sketch = Self {
            fetch_sizes: Rc::new(sizes.collect()),
            steady: networks.values().flat_map(steady).collect(),
            ..Self::default()
        };
        // A plan may only reorder a partition, whose listed traffic then moves to another leader.
        let mut keys = replication.copying();
        let is_led = |&key: &PartitionKey| replication.partition(key).working_leader.is_some();
        keys.extend(imbalanced.into_iter().flat_map(PartitionSet::iter).filter(is_led));
        for key in keys {
            let (partition, first) = (replication.partition(key), sketch.members.len());
            let (state, log, mut leader) = (partition.state(), partition.log(), None);
            let config = nodes[partition.working_leader.expect("a copy has a working leader")]
                .log_config(metadata.topic(key.topic).settings());
            let (age, size) = partition.limits(&config);
            let written = |age| {
                let traffic = day.map_or(1.0, |day| day.busiest_traffic_over(age));
                times(log.flow(), traffic).over(age)
            };
            let kept = age.map(written).into_iter().chain(size).min();
            let longest = kept.map_or(f64::INFINITY, |kept| (kept + config.roll.size).0 as f64);
            let held = state.replicas.iter().filter_map(|&id| partition.replica(id));
            for replica in held.filter(|replica| replica.is_in_service(nodes)) {
                let member = Member {
                    broker: networks.place(replica.broker),
                    listed: replica.listed,
                    is_leaving: state.removing.contains(&replica.broker),
                    is_caught_up: replica.is_caught_up(),
                };
                if let Progress::Behind(lag) = &replication.up_to_date(replica, log, now).progress {
                    let (of, member) = (sketch.moves.len(), sketch.members.len());
                    let gap = (log.end(now).position - lag.end.position).0 as f64;
                    let (thread, write_rate) = (lag.thread, log.flow().0 as f64);
                    sketch.copies.push(Copy {
                        of,
                        member,
                        thread,
                        fetcher: 0,
                        gap,
                        write_rate,
                        longest,
                    });
                }
                leader = leader.or((Some(replica.broker) == state.leader).then_some(member));
                sketch.members.push(member);
            }
            let leader = leader.expect("a copy has a working leader");
            let members = first..sketch.members.len();
            let rebalances = imbalanced.is_some()
                && sketch.members[first].broker == networks.place(state.replicas[0]);
            sketch.moves.push(Move { members, leader, rebalances, write_rate: log.flow() });
        }
        (0..sketch.moves.len()).for_each(|of| sketch.catch_up(of, None));
        sketch.find_fetchers(true);
        sketch.size = sketch.copies.len().min(MANY_COPIES) as u64;
        sketch
    }

    /// A rate at which some copy always gains, with `traffic` times the writes. It is more than any
    /// throttle could have to pay for, were every copy to keep up, under the present leader or the
    /// preferred one.
    pub(super) fn ample_rate(&self, traffic: f64) -> ByteRate {
        let mut most = self.steady.clone();
        for Move { members, leader, write_rate, .. } in &self.moves {
            let members = &self.members[members.clone()];
            let mut add = |member: &Member, budget, times: usize| {
                most[BudgetIndex::of(member.broker, budget).place()] +=
                    ByteRate(write_rate.0 * times as u64);
            };
            let behind = || members.iter().filter(|it| !it.is_caught_up);
            behind().for_each(|member| add(member, Budget::FollowerThrottle, 1));
            add(leader, Budget::LeaderThrottle, behind().count());
            if members[0].broker != leader.broker {
                add(leader, Budget::FollowerThrottle, 1);
                add(&members[0], Budget::LeaderThrottle, members.len() - 1);
            }
        }
        let most = most.into_iter().max().map_or(0, |rate| times(rate, traffic).0);
        ByteRate(if self.copies.is_empty() { 0 } else { most + most / 8 + 1_000 })
    }

    /// Applies the traffic of a move's followers that keep up to the throttles that count it.
    fn count_steady(&mut self, of: usize, apply: fn(&mut ByteRate, ByteRate)) {
        let Move { ref members, leader, write_rate, .. } = self.moves[of];
        let members = self.members[members.clone()].iter();
        for follower in members.filter(|it| it.is_caught_up && it.broker != leader.broker) {
            let ends = [
                (leader.listed.as_leader, leader.broker, Budget::LeaderThrottle),
                (follower.listed.as_follower, follower.broker, Budget::FollowerThrottle),
            ];
            for (_, broker, budget) in ends.into_iter().filter(|&(is_listed, ..)| is_listed) {
                apply(&mut self.steady[BudgetIndex::of(broker, budget).place()], write_rate);
            }
        }
    }

    /// Has a member catch up, and then the controller end the move and elect a leader if it would.
    fn catch_up(&mut self, of: usize, member: Option<usize>) {
        self.count_steady(of, std::ops::SubAssign::sub_assign);
        member.into_iter().for_each(|member| self.members[member].is_caught_up = true);
        let Move { members, leader, rebalances, .. } = &mut self.moves[of];
        let members = &mut self.members[members.clone()];
        let is_complete = members.iter().all(|it| it.is_caught_up || it.is_leaving);
        if members[0].is_caught_up && (*rebalances || is_complete && leader.is_leaving) {
            *leader = members[0];
        }
        members.iter_mut().for_each(|it| it.is_caught_up &= !(is_complete && it.is_leaving));
        self.count_steady(of, std::ops::AddAssign::add_assign);
    }

    /// Gives a fetcher to each copy whose leader has changed, or to all.
    fn find_fetchers(&mut self, for_all: bool) {
        for copy in &mut self.copies {
            let leader = self.moves[copy.of].leader;
            if for_all || self.fetchers[copy.fetcher].leader != leader.broker {
                let follower = self.members[copy.member];
                let listed = Listed { as_leader: leader.listed.as_leader, ..follower.listed };
                let claim = Claim { leader: leader.broker, follower: follower.broker, listed };
                let known = self.fetcher_places.get(&(claim, copy.thread)).copied();
                copy.fetcher = known.unwrap_or_else(|| {
                    let place = self.fetchers.len();
                    Rc::make_mut(&mut self.fetcher_places).insert((claim, copy.thread), place);
                    self.fetchers.push(claim);
                    place
                });
            }
        }
    }

    /// What each copy of each fetcher gets under this throttle.
    fn shares(&self, throttle: ByteRate, traffic: f64) -> Vec<f64> {
        let mut counts = vec![0_u32; self.fetchers.len()];
        let mut busy = Vec::with_capacity(self.fetchers.len().min(self.copies.len()));
        for copy in &self.copies {
            if counts[copy.fetcher] == 0 {
                busy.push(copy.fetcher);
            }
            counts[copy.fetcher] += 1;
        }
        let claims: Vec<_> = busy.iter().map(|&place| self.fetchers[place]).collect();
        let responses = busy.iter().map(|&place| {
            let [Bytes(each), whole] = self.fetch_sizes[self.fetchers[place].follower];
            Bytes(each.saturating_mul(counts[place].into())).min(whole)
        });
        let rate_of = |index: BudgetIndex, takers| {
            let side = match index.budget() {
                Budget::LeaderThrottle => Side::Leader,
                Budget::FollowerThrottle => Side::Follower,
                budget => return (budget == Budget::Incoming).then_some(BOUNDLESS),
            };
            let steady = times(self.steady[index.place()], traffic);
            Some(long_run_rate(side, throttle, steady, takers))
        };
        let budgets = budgets_for(&claims, responses, self.fetch_sizes.len(), rate_of);
        let mut shares = vec![0.0; counts.len()];
        for (place, grant) in busy.into_iter().zip(share_out(&budgets, &claims)) {
            shares[place] = grant.rate / f64::from(counts[place]);
        }
        shares
    }

    /// By how many bytes a second each copy nears its end, with `traffic` times the writes.
    pub(super) fn gains(&self, throttle: ByteRate, traffic: f64) -> Vec<f64> {
        let shares = self.shares(throttle, traffic);
        self.copies.iter().map(|copy| shares[copy.fetcher] - copy.write_rate * traffic).collect()
    }

    /// For how many seconds these gains hold, which is until some copies have ended. `None` if no
    /// copy gains.
    pub(super) fn stride(&self, gains: &[f64]) -> Option<f64> {
        let mut waits = Vec::with_capacity(gains.len());
        waits.extend(self.copies.iter().zip(gains).filter_map(|(copy, &gain)| copy.wait(gain)));
        let enough = scale(waits.len() as u64, self.size, (MANY_COPIES * COPIES_PER_END) as u64);
        (!waits.is_empty())
            .then(|| *waits.select_nth_unstable_by(enough as usize, f64::total_cmp).1)
    }

    pub(super) fn pass(&mut self, seconds: f64, gains: &[f64]) {
        let (mut gains, mut ended) = (gains.iter(), Vec::new());
        self.copies.retain_mut(|copy| {
            let gain = *gains.next().expect("each copy has its gain");
            let has_ended = copy.wait(gain).is_some_and(|wait| wait <= seconds);
            if has_ended {
                ended.push((copy.of, copy.member));
            }
            copy.gap = (copy.gap - gain * seconds).min(copy.longest.max(copy.gap));
            !has_ended
        });
        ended.into_iter().for_each(|(of, member)| self.catch_up(of, Some(member)));
        self.find_fetchers(false);
    }

    pub(super) fn has_ended(&self) -> bool {
        self.copies.is_empty()
    }
}

fn times(ByteRate(rate): ByteRate, factor: f64) -> ByteRate {
    ByteRate((rate as f64 * factor) as u64)
}
