//! The copies of one fetcher, while it runs at an even rate.
//!
//! A fetcher serves its partitions in turn, so each gets the same. One odometer therefore tells
//! how far all of them have come, and a change of rate touches none of them.

use super::sharing::{BudgetIndex, Grant};
use crate::replication::fetcher::{Listed, Route};
use crate::topic::PartitionKey;
use crate::{ByteRate, Bytes, Timestamp};

fn seconds(from: Timestamp, to: Timestamp) -> f64 {
    to.0.saturating_sub(from.0) as f64 / 1000.0
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Copy {
    key: PartitionKey,
    /// The reading of the odometer at which it would have arrived, as of `as_of`.
    goal: f64,
    as_of: Timestamp,
    /// How fast the goal moves away, in bytes a second.
    write_rate: f64,
}

/// Where a copy is among those of its flow. The last takes the seat of one that leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Seat(usize);

#[derive(Clone, Debug, PartialEq)]
pub(in crate::replication) struct Flow {
    pub route: Route,
    /// A fetcher has a flow for each way in which its partitions are listed.
    pub listed: Listed,
    /// The follower's limits on one partition's part of a response, and on the whole.
    pub fetch_size: Bytes,
    response_size: Bytes,
    pub(super) is_live: bool,
    copies: Vec<Copy>,
    /// For all of its copies together. It has none until the rates are next worked out.
    grant: Option<Grant>,
    /// As of `since`: what a copy that had been here all along would have got, and what all have.
    odometer: f64,
    carried: f64,
    since: Timestamp,
}

impl Flow {
    /// It stands still until it is given a rate.
    pub(super) fn new(route: Route, listed: Listed, sizes: [Bytes; 2], now: Timestamp) -> Self {
        let ([fetch_size, response_size], copies, grant) = (sizes, Vec::new(), None);
        let (odometer, carried, since) = (0.0, 0.0, now);
        Self {
            route,
            listed,
            fetch_size,
            response_size,
            is_live: false,
            copies,
            grant,
            odometer,
            carried,
            since,
        }
    }

    pub(in crate::replication) fn keys(&self) -> impl ExactSizeIterator<Item = PartitionKey> {
        self.copies.iter().map(|copy| copy.key)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// The budget that holds it back.
    pub(in crate::replication) fn limit(&self) -> Option<BudgetIndex> {
        self.grant.map(|grant| grant.limit)
    }

    fn rate(&self) -> f64 {
        self.grant.filter(|_| !self.is_empty()).map_or(0.0, |grant| grant.rate)
    }

    /// How much a full response holds.
    pub(super) fn response(&self) -> Bytes {
        Bytes(self.fetch_size.0.saturating_mul(self.copies.len() as u64)).min(self.response_size)
    }

    /// What each copy gets, in bytes a second.
    pub(in crate::replication) fn share(&self) -> f64 {
        self.rate() / self.copies.len().max(1) as f64
    }

    pub(super) fn odometer(&self, now: Timestamp) -> f64 {
        self.odometer + self.share() * seconds(self.since, now)
    }

    pub(super) fn carried(&self, now: Timestamp) -> f64 {
        self.carried + self.rate() * seconds(self.since, now)
    }

    /// Writes down what the old share has done. Call it before the share changes.
    fn settle(&mut self, now: Timestamp) {
        (self.odometer, self.carried, self.since) = (self.odometer(now), self.carried(now), now);
    }

    pub(super) fn set_grant(&mut self, grant: Option<Grant>, now: Timestamp) {
        self.settle(now);
        self.grant = grant;
    }

    /// Takes in a copy that has `gap` to go, which grows at `write_rate`.
    ///
    /// Its last fetch takes whatever is left, up to the fetch size. On average that spares it half
    /// of one.
    pub(super) fn add(
        &mut self,
        key: PartitionKey,
        gap: Bytes,
        rate: ByteRate,
        now: Timestamp,
    ) -> Seat {
        self.settle(now);
        let goal = self.odometer + gap.0 as f64 - self.fetch_size.0 as f64 / 2.0;
        self.copies.push(Copy { key, goal, as_of: now, write_rate: rate.0 as f64 });
        Seat(self.copies.len() - 1)
    }

    /// Where a copy is now, given where it last was.
    pub(super) fn find(&self, key: PartitionKey, last: Seat) -> Seat {
        if self.copies.get(last.0).is_some_and(|copy| copy.key == key) {
            return last;
        }
        let found = self.copies.iter().position(|copy| copy.key == key);
        Seat(found.expect("a copy is in the flow that its lag names"))
    }

    pub(super) fn remove(&mut self, Seat(seat): Seat, now: Timestamp) {
        self.settle(now);
        self.copies.swap_remove(seat);
    }

    /// Spares a copy some of its way, and returns when it then arrives.
    pub(super) fn shorten(&mut self, Seat(seat): Seat, by: Bytes) -> Option<Timestamp> {
        self.copies[seat].goal -= by.0 as f64;
        self.arrival_of(&self.copies[seat], self.share())
    }

    /// `None` unless it gains on its source.
    fn arrival_of(&self, copy: &Copy, share: f64) -> Option<Timestamp> {
        let gap = copy.goal + copy.write_rate * seconds(copy.as_of, self.since) - self.odometer;
        let wait = match share - copy.write_rate {
            _ if gap <= 0.0 && share > 0.0 => 0.0,
            gain if gain > 0.0 => gap / gain,
            _ => return None,
        };
        Some(Timestamp(self.since.0.saturating_add((wait * 1000.0 + 1.0) as u64)))
    }

    /// When each copy that gains on its source arrives, if nothing changes.
    pub(super) fn arrivals(&self) -> impl Iterator<Item = (Timestamp, PartitionKey)> {
        let share = self.share();
        self.copies.iter().filter_map(move |copy| Some((self.arrival_of(copy, share)?, copy.key)))
    }

    pub(super) fn next_arrival(&self) -> Option<Timestamp> {
        self.arrivals().map(|(at, _)| at).min()
    }
}
