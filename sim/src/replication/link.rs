//! One direction of a broker's network.

use std::time::Duration;

use super::{FETCH_INTERVAL, Quota};
use crate::units::{millis, scale};
use crate::{ByteRate, Bytes, Timestamp};

/// Copies get what steady traffic leaves of a link, but no less than one part in this many.
const LEAST_SHARE: u64 = 10;
/// A link counts as saturated after this many full rounds, and as free after as many others.
const ROUNDS_TO_SATURATE: u8 = 4;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub bandwidth: ByteRate,
    pub steady: ByteRate,
    pub quota: Quota,
    /// What copies may still send in the round that began at `round`.
    allowance: Bytes,
    /// What the last fetch took beyond the allowance; it comes out of the next rounds'.
    debt: Bytes,
    round: Timestamp,
    pace: Pace,
    /// Rises with each round in which copies fill the link, and falls with each other.
    strain: u8,
    saturated: bool,
    carried_listed: bool,
}

impl Link {
    pub(crate) fn incoming(bandwidth: ByteRate) -> Self {
        Self {
            bandwidth,
            steady: ByteRate(0),
            quota: Quota::default(),
            allowance: Bytes(0),
            debt: Bytes(0),
            round: Timestamp::default(),
            pace: Pace::from(Timestamp::default()),
            strain: 0,
            saturated: false,
            carried_listed: false,
        }
    }

    pub(crate) fn outgoing(bandwidth: ByteRate) -> Self {
        Self { quota: Quota::of_leader(), ..Self::incoming(bandwidth) }
    }

    pub(super) fn add_steady(&mut self, rate: ByteRate, listed: bool, now: Timestamp) {
        self.steady += rate;
        if listed {
            self.quota.set_steady(self.quota.steady() + rate, now);
        }
    }

    pub(super) fn remove_steady(&mut self, rate: ByteRate, listed: bool, now: Timestamp) {
        self.steady -= rate;
        if listed {
            self.quota.set_steady(self.quota.steady() - rate, now);
        }
    }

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
        self.pace.note(bytes, now);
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
                .limit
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

    pub(crate) fn copy_rate(&self, now: Timestamp) -> ByteRate {
        self.pace.rate(now)
    }
}

/// A recent rate, for people to look at. The window is long enough to even out a throttle's bursts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pace {
    /// When each of the last two periods began, and what it carried.
    earlier: (Timestamp, Bytes),
    current: (Timestamp, Bytes),
    last_noted: Timestamp,
}

const PACE_PERIOD: Duration = Duration::from_secs(12);

impl From<Timestamp> for Pace {
    fn from(start: Timestamp) -> Self {
        Self { earlier: (start, Bytes(0)), current: (start, Bytes(0)), last_noted: start }
    }
}

impl Pace {
    pub(super) fn note(&mut self, bytes: Bytes, now: Timestamp) {
        if now.since(self.last_noted) > PACE_PERIOD * 2 {
            *self = Self::from(now - FETCH_INTERVAL);
        } else if self.last_noted.since(self.current.0) >= PACE_PERIOD && now > self.last_noted {
            self.earlier = std::mem::replace(&mut self.current, (self.last_noted, Bytes(0)));
        }
        self.current.1 += bytes;
        self.last_noted = now;
    }

    pub(crate) fn rate(&self, now: Timestamp) -> ByteRate {
        if now.since(self.last_noted) > PACE_PERIOD {
            return ByteRate(0);
        }
        let window = now.since(self.earlier.0).max(Duration::from_secs(1));
        ByteRate(scale((self.earlier.1 + self.current.1).0, 1000, millis(window)))
    }
}
