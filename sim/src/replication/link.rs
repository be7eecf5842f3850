//! A broker's network, and how much of it copies may take.

use std::time::Duration;

use super::allowance::{Allowance, left_for_copies};
use super::{FETCH_INTERVAL, Quota};
use crate::prefetch::prefetch;
use crate::units::{millis, scale};
use crate::{ByteRate, Bytes, Timestamp};

/// A link counts as saturated after this many full rounds, and as free after as many others.
const ROUNDS_TO_SATURATE: u8 = 4;

/// One direction of a broker's network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkUse {
    /// Clients' traffic, and its replication to followers that keep up.
    pub steady: ByteRate,
    /// Replicas catching up, averaged over the last few seconds.
    pub copies: ByteRate,
    pub bandwidth: ByteRate,
    /// The replication throttle in force, if a rate is set.
    pub throttle: Option<ByteRate>,
    /// The steady traffic of listed replicas, which the throttle counts but cannot hold back.
    pub steady_under_throttle: ByteRate,
    /// Whether copies fill it, so that clients get at most half.
    pub saturated: bool,
}

/// One direction of a broker's network.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    bandwidth: ByteRate,
    /// The sum of the steady flows of all enrolled partitions. It can be more than the bandwidth
    /// until the clients are next reshared.
    steady: ByteRate,
    /// The follower's throttle on an incoming link, and the leader's on an outgoing one.
    pub(super) quota: Quota,
    allowance: Allowance,
    /// What copies have sent in rounds.
    meter: RateMeter,
    /// What they send while they flow.
    flowing: ByteRate,
    /// What they had when they last came to fill it, before its clients gave way.
    filled_at: ByteRate,
    /// Rises with each round in which copies fill the link, and falls with each other.
    strain: u8,
    saturated: bool,
    /// Whether the throttle counted all of the last response.
    carried_listed: bool,
}

impl Link {
    pub(super) fn new(bandwidth: ByteRate, quota: Quota) -> Self {
        Self {
            bandwidth,
            steady: ByteRate(0),
            quota,
            allowance: Allowance::default(),
            flowing: ByteRate(0),
            filled_at: bandwidth,
            meter: RateMeter::from(Timestamp::default()),
            strain: 0,
            saturated: false,
            carried_listed: false,
        }
    }

    pub(crate) fn bandwidth(&self) -> ByteRate {
        self.bandwidth
    }

    pub(crate) fn steady(&self) -> ByteRate {
        self.steady
    }

    pub(super) fn prefetch(&self) {
        [&self.bandwidth, &self.steady, &self.flowing].into_iter().for_each(prefetch);
        prefetch(&self.saturated);
    }

    pub(super) fn add_steady(&mut self, rate: ByteRate, listed: bool, now: Timestamp) {
        self.steady += rate;
        if listed {
            self.quota.set_steady(self.quota.steady() + rate, now);
        }
    }

    pub(super) fn remove_steady(&mut self, rate: ByteRate, listed: bool, now: Timestamp) {
        debug_assert!(rate <= self.steady, "a flow is taken off a link that does not carry it");
        self.steady -= rate;
        if listed {
            self.quota.set_steady(self.quota.steady() - rate, now);
        }
    }

    /// What copies may still send in this round.
    pub(super) fn allowance(&mut self, now: Timestamp) -> Bytes {
        self.allowance.left(left_for_copies(self.bandwidth, self.steady), now)
    }

    pub(super) fn carry(&mut self, bytes: Bytes, listed_bytes: Bytes, now: Timestamp) {
        self.allowance.spend(bytes);
        self.meter.note(bytes, now);
        self.carried_listed = listed_bytes == bytes;
        if listed_bytes > Bytes(0) {
            self.quota.charge(listed_bytes, now);
        }
    }

    /// Ends a round. A throttle's burst does not count, if the throttle leaves room for clients.
    pub(super) fn note_strain(&mut self, now: Timestamp) {
        let bounded = self.carried_listed
            && self
                .quota
                .limit()
                .is_some_and(|limit| limit + self.steady - self.quota.steady() < self.bandwidth);
        self.strain = if self.allowance(now) == Bytes(0) && !bounded {
            (self.strain + 1).min(ROUNDS_TO_SATURATE)
        } else {
            self.strain.saturating_sub(1)
        };
        self.saturated = self.strain == ROUNDS_TO_SATURATE || self.saturated && self.strain > 0;
    }

    pub(super) fn flowing(&self) -> ByteRate {
        self.flowing
    }

    /// Has copies send at an even rate, of which the throttle counts `listed`.
    ///
    /// A full link squeezes its clients, which leaves the copies more room than they may be able to
    /// use. So it stays full until they take less than they did when they filled it.
    pub(super) fn set_flow(&mut self, rate: ByteRate, listed: ByteRate, now: Timestamp) {
        let room = left_for_copies(self.bandwidth, self.steady);
        self.filled_at = if self.saturated { self.filled_at.min(room) } else { room };
        self.saturated = rate.0 > self.filled_at.0 - self.filled_at.0 / 100;
        self.strain = if self.saturated { ROUNDS_TO_SATURATE } else { 0 };
        (self.flowing, self.meter) = (rate, RateMeter::from(Timestamp::default()));
        self.quota.set_flowing(listed, now);
    }

    /// Goes back to rounds, with the flow as what it has lately carried.
    pub(super) fn end_flow(&mut self, now: Timestamp) {
        self.meter = RateMeter::after(std::mem::take(&mut self.flowing), now);
        self.quota.set_flowing(ByteRate(0), now);
    }

    pub(super) fn is_strained(&self) -> bool {
        self.strain > 0
    }

    pub(crate) fn is_saturated(&self) -> bool {
        self.saturated
    }

    /// Whether its clients ask for more than it has for them, which is half if copies saturate it.
    pub(crate) fn is_overloaded(&self) -> bool {
        self.steady.0 > self.bandwidth.0 / if self.saturated { 2 } else { 1 }
    }

    pub(crate) fn usage(&self, now: Timestamp) -> NetworkUse {
        NetworkUse {
            steady: self.steady,
            copies: self.meter.rate(now) + self.flowing,
            bandwidth: self.bandwidth,
            throttle: self.quota.limit(),
            steady_under_throttle: self.quota.steady(),
            saturated: self.saturated,
        }
    }
}

/// A recent rate, for people to look at. The window is long enough to even out a throttle's bursts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct RateMeter {
    /// When each of the last two periods began, and what it carried.
    earlier: (Timestamp, Bytes),
    current: (Timestamp, Bytes),
    last_noted: Timestamp,
}

const METER_PERIOD: Duration = Duration::from_secs(12);

impl From<Timestamp> for RateMeter {
    fn from(start: Timestamp) -> Self {
        Self { earlier: (start, Bytes(0)), current: (start, Bytes(0)), last_noted: start }
    }
}

impl RateMeter {
    /// A meter that has seen this rate until now.
    pub(super) fn after(rate: ByteRate, now: Timestamp) -> Self {
        match rate {
            ByteRate(0) => Self::from(Timestamp::default()),
            _ => Self { earlier: (now - METER_PERIOD, rate.over(METER_PERIOD)), ..Self::from(now) },
        }
    }

    pub(super) fn note(&mut self, bytes: Bytes, now: Timestamp) {
        if now.since(self.last_noted) > METER_PERIOD * 2 {
            *self = Self::from(now - FETCH_INTERVAL);
        } else if self.last_noted.since(self.current.0) >= METER_PERIOD && now > self.last_noted {
            self.earlier = std::mem::replace(&mut self.current, (self.last_noted, Bytes(0)));
        }
        self.current.1 += bytes;
        self.last_noted = now;
    }

    pub(super) fn rate(&self, now: Timestamp) -> ByteRate {
        if now.since(self.last_noted) > METER_PERIOD {
            return ByteRate(0);
        }
        let window = now.since(self.earlier.0).max(Duration::from_secs(1));
        ByteRate(scale((self.earlier.1 + self.current.1).0, 1000, millis(window)))
    }
}
