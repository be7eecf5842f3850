//! A broker's network, and how much of it copies may take.

use std::time::Duration;

use super::{FETCH_INTERVAL, Quota};
use crate::config::Throttles;
use crate::units::{millis, scale};
use crate::{ByteRate, Bytes, Timestamp};

/// Copies get what steady traffic leaves of a link, but no less than one part in this many.
const LEAST_SHARE: u64 = 10;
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
    /// Whether copies fill it, so that clients get less than they want.
    pub saturated: bool,
}

/// All that limits one broker's copies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Network {
    pub(super) incoming: Link,
    pub(super) outgoing: Link,
    /// The throttle on copies between its log dirs.
    pub(super) between_dirs: Quota,
}

impl Network {
    pub(super) fn new(bandwidth: ByteRate) -> Self {
        Self {
            incoming: Link::new(bandwidth, Quota::default()),
            outgoing: Link::new(bandwidth, Quota::of_leader()),
            between_dirs: Quota::default(),
        }
    }

    pub(crate) fn incoming(&self) -> &Link {
        &self.incoming
    }

    pub(crate) fn outgoing(&self) -> &Link {
        &self.outgoing
    }

    pub(super) fn set_throttles(&mut self, throttles: Throttles) {
        self.incoming.quota.set_limit(throttles.follower);
        self.outgoing.quota.set_limit(throttles.leader);
        self.between_dirs.set_limit(throttles.between_dirs);
    }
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
    /// What copies may still send in the round that began at `round`.
    allowance: Bytes,
    /// What the last fetch took beyond the allowance; it comes out of the next rounds'.
    debt: Bytes,
    round: Timestamp,
    meter: RateMeter,
    /// Rises with each round in which copies fill the link, and falls with each other.
    strain: u8,
    saturated: bool,
    /// Whether the throttle counted all of the last response.
    carried_listed: bool,
}

impl Link {
    fn new(bandwidth: ByteRate, quota: Quota) -> Self {
        Self {
            bandwidth,
            steady: ByteRate(0),
            quota,
            allowance: Bytes(0),
            debt: Bytes(0),
            round: Timestamp::default(),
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
        if self.round != now {
            let least = ByteRate(self.bandwidth.0 / LEAST_SHARE);
            let share = (self.bandwidth - self.steady).max(least).over(FETCH_INTERVAL);
            (self.round, self.allowance, self.debt) = (now, share - self.debt, self.debt - share);
        }
        self.allowance
    }

    pub(super) fn carry(&mut self, bytes: Bytes, listed_bytes: Bytes, now: Timestamp) {
        self.debt += bytes - self.allowance;
        self.allowance -= bytes;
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

    pub(super) fn is_strained(&self) -> bool {
        self.strain > 0
    }

    pub(crate) fn is_saturated(&self) -> bool {
        self.saturated
    }

    pub(crate) fn usage(&self, now: Timestamp) -> NetworkUse {
        NetworkUse {
            steady: self.steady,
            copies: self.meter.rate(now),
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
