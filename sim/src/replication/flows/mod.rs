//! Copying in closed form, so that a long move costs by what changes and not by how long it lasts.
//!
//! Rounds show a throttle's bursts, which matter for the first minutes. After that only the average
//! does, and the copies *flow*: each fetcher has an even rate ([`sharing`]), its copies divide that
//! ([`flow`]), and one timer is set for the next arrival. A new copy or a new throttle brings back
//! the rounds ([`pace`]).
//!
//! A follower in the ISR never flows, since the high watermark depends on each of its fetches.

mod flow;
mod pace;
mod rates;
pub(super) mod sharing;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

pub(super) use flow::Flow;
use flow::Seat;
pub(super) use rates::budgets_for;

use super::fetch::Arrival;
use super::fetcher::{Listed, Route};
use super::link::RateMeter;
use super::replica::{Lag, Replica};
use super::{Context, Partition, Progress, Replication};
use crate::env::Env;
use crate::log::{Log, Point};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{ByteRate, Bytes, Timestamp};

/// All copies that flow.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Flows {
    /// A flow keeps its place, by which its copies find it, even while it is empty.
    all: Vec<Flow>,
    places: BTreeMap<(Route, Listed), usize>,
    /// The places of the flows that have had a copy since the rates were last worked out.
    live: Vec<usize>,
    copies: usize,
    /// When the rates are next worked out. `None` means that nothing has changed since they were,
    /// and that no copy will arrive.
    next_sharing: Option<Timestamp>,
    /// The next arrival of each flow that has one by then. An entry may be out of date.
    arrivals: BTreeSet<(Timestamp, usize)>,
}

/// Where a copy flows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct InFlow {
    place: usize,
    /// Where in that flow it was last found.
    seat: Seat,
    /// The reading of that flow's odometer at which the copy had what its [`Lag`] says.
    mark: f64,
}

impl Flows {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Flow> {
        self.live.iter().map(|&place| &self.all[place]).filter(|flow| !flow.is_empty())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.copies == 0
    }

    /// Whether no copy will arrive at the present rates, and those are not about to change.
    pub(super) fn is_stalled(&self) -> bool {
        self.next_sharing.is_none() && self.arrivals.is_empty()
    }

    pub(super) fn of(&self, lag: &Lag) -> Option<&Flow> {
        lag.in_flow.map(|it| &self.all[it.place])
    }

    pub(super) fn carried(&self, now: Timestamp) -> Bytes {
        Bytes(self.all.iter().map(|flow| flow.carried(now)).sum::<f64>() as u64)
    }

    /// Where a copy has come to, and what it has of the batch after that.
    fn reach(&self, lag: &Lag, log: &Log, now: Timestamp) -> Option<(Point, Bytes)> {
        let InFlow { place, mark, .. } = lag.in_flow?;
        let position = lag.end.position + Bytes((self.all[place].odometer(now) - mark) as u64);
        let end = log.point_at(position, now);
        Some((end, position.min(log.end(now).position) - end.position))
    }

    /// Writes a copy's progress into its lag, which then names no flow.
    fn write_down(&self, lag: &mut Lag, log: &Log, now: Timestamp) {
        if let Some((flow, reach)) = self.of(lag).zip(self.reach(lag, log, now)) {
            lag.meter = RateMeter::after(ByteRate(flow.share() as u64), now);
            ((lag.end, lag.partial), lag.in_flow) = (reach, None);
        }
    }

    /// Takes a copy out of its flow, if it is in one.
    pub(super) fn leave(&mut self, key: PartitionKey, lag: &mut Lag, log: &Log, env: &mut Env) {
        let Some(InFlow { place, seat, .. }) = lag.in_flow else { return };
        self.write_down(lag, log, env.now());
        let flow = &mut self.all[place];
        flow.remove(flow.find(key, seat), env.now());
        self.copies -= 1;
        self.expect_arrival(place, env);
    }

    /// Puts in a copy that is done when it comes to `goal`, which moves on at `write_rate`.
    pub(super) fn join(
        &mut self,
        (key, route, listed): (PartitionKey, Route, Listed),
        lag: &mut Lag,
        (goal, write_rate): (Point, ByteRate),
        cx: &mut Context<'_>,
    ) {
        let now = cx.env.now();
        let place = *self.places.entry((route, listed)).or_insert_with(|| {
            let settings = cx.nodes[route.follower].settings();
            self.all.push(Flow::new(
                route,
                listed,
                [settings.fetch_size, settings.response_size],
                now,
            ));
            self.all.len() - 1
        });
        let flow = &mut self.all[place];
        if !std::mem::replace(&mut flow.is_live, true) {
            self.live.push(place);
        }
        let seat = flow.add(key, goal.position - lag.end.position - lag.partial, write_rate, now);
        lag.in_flow = Some(InFlow { place, seat, mark: flow.odometer(now) - lag.partial.0 as f64 });
        self.copies += 1;
        self.expect_arrival(place, cx.env);
    }

    /// Sees to it that a copy's lag names no point before `start`, where its log is about to be
    /// cut. A copy that has not come so far skips to there.
    pub(super) fn skip_to(
        &mut self,
        start: Point,
        (key, log): (PartitionKey, &Log),
        lag: &mut Lag,
        env: &mut Env,
    ) {
        if lag.end >= start {
            return;
        }
        let now = env.now();
        let Some((InFlow { place, seat, .. }, reach)) = lag.in_flow.zip(self.reach(lag, log, now))
        else {
            return;
        };
        (lag.end, lag.partial) = reach.max((start, Bytes(0)));
        let flow = &mut self.all[place];
        let seat = if reach.0 < start { flow.find(key, seat) } else { seat };
        lag.in_flow = Some(InFlow { place, seat, mark: flow.odometer(now) - lag.partial.0 as f64 });
        if reach.0 < start {
            let arrival = flow.shorten(seat, start.position - reach.0.position - reach.1);
            self.expect(arrival, place, env);
        }
    }

    fn expect_arrival(&mut self, place: usize, env: &mut Env) {
        self.expect(self.all[place].next_arrival(), place, env);
    }

    /// Sets the timer for an arrival in a flow, unless the rates will have changed by then.
    fn expect(&mut self, arrival: Option<Timestamp>, place: usize, env: &mut Env) {
        let in_time = |at: &Timestamp| self.next_sharing.is_none_or(|sharing| *at <= sharing);
        if let Some(at) = arrival.filter(in_time) {
            self.arrivals.insert((at, place));
            env.timers.set_by(Timer::Flow, at.max(env.now()));
        }
    }
}

impl Partition {
    /// What a follower that is outside the ISR must reach, and how fast that moves on.
    pub(super) fn goal_of(&self, route: Route, cx: &Context<'_>) -> (Point, ByteRate) {
        let now = cx.env.now();
        if self.is_under_min_isr() && self.may_join_isr(route.follower, cx.metadata) {
            (self.log.point_of(self.committed.max(self.epoch_start), now), ByteRate(0))
        } else {
            (self.log.end(now), self.log.flow())
        }
    }
}

impl Replication {
    /// A replica as it is now. The partition's own record of one that flows is as of its last edit.
    pub(crate) fn up_to_date<'a>(
        &self,
        replica: &'a Replica,
        log: &Log,
        now: Timestamp,
    ) -> Cow<'a, Replica> {
        let mut replica = Cow::Borrowed(replica);
        if let (Some(flows), Progress::Behind(_)) = (&self.flows, &replica.progress)
            && let Progress::Behind(lag) = &mut replica.to_mut().progress
        {
            flows.write_down(lag, log, now);
        }
        replica
    }

    /// A replica's size, with what has flowed to it since the partition's last edit.
    pub(crate) fn size_of(
        &self,
        replica: &Replica,
        partition: &Partition,
        now: Timestamp,
    ) -> Bytes {
        let (log, recorded) = (&partition.log, replica.size(&partition.log, now));
        let (Some(flows), Progress::Behind(lag)) = (&self.flows, &replica.progress) else {
            return recorded;
        };
        flows
            .reach(lag, log, now)
            .map_or(recorded, |(end, _)| recorded + log.size_between(lag.end, end))
    }

    /// Has the copies that are due make their last fetch. As after a round, the partition of each
    /// must then be edited.
    pub(crate) fn take_arrivals(&mut self, env: &mut Env) -> Vec<Arrival> {
        let (Some(flows), now, mut arrivals) = (&mut self.flows, env.now(), Vec::new()) else {
            return Vec::new();
        };
        while let Some(&(_, place)) = flows.arrivals.first().filter(|&&(at, _)| at <= now) {
            flows.arrivals.pop_first();
            let flow = &flows.all[place];
            let (follower, fetch_size) = (flow.route.follower, flow.fetch_size);
            let due: Vec<_> = flow.arrivals().filter(|&(at, _)| at <= now).collect();
            for (_, key) in due {
                let partition = &mut self.topics[key.topic][key.place()];
                let (lag, log) = partition.lag_mut(follower);
                flows.leave(key, lag, log, env);
                self.copied += partition.read_for(follower, fetch_size, now);
                arrivals.push((key, follower));
            }
        }
        arrivals
    }
}
