//! A partition's share of its topic's steady traffic: what gets in, what waits and what fails.

use std::iter::Sum;
use std::ops::Add;
use std::time::Duration;

use crate::{ByteRate, Bytes, Timestamp};

/// How long a producer that retries holds on to a record: `delivery.timeout.ms`.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(120);

/// What clients have suffered since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Harm {
    /// Records of the steady traffic that their producers gave up on.
    pub failed_writes: u64,
    /// Records that were acknowledged, and that a later leader did not have.
    pub lost_writes: u64,
    /// Time with no leader in service, summed over partitions.
    pub unavailable: Duration,
}

impl Add for Harm {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            failed_writes: self.failed_writes.saturating_add(other.failed_writes),
            lost_writes: self.lost_writes.saturating_add(other.lost_writes),
            unavailable: self.unavailable.saturating_add(other.unavailable),
        }
    }
}

impl Sum for Harm {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), Add::add)
    }
}

/// The amounts are as of `since`; the rates have held from then on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Inflow {
    since: Timestamp,
    /// What is offered and does not get in.
    shortfall: ByteRate,
    leaderless: bool,
    /// How much may wait before the oldest of it times out.
    patience: Bytes,
    pub waiting: Bytes,
    failed: Bytes,
    pub lost_records: u64,
    unavailable: Duration,
}

impl Inflow {
    pub(crate) fn at(mut self, now: Timestamp) -> Self {
        let elapsed = now.since(self.since);
        let owed = self.waiting + self.shortfall.over(elapsed);
        self.waiting = owed.min(self.patience);
        self.failed += owed - self.waiting;
        if self.leaderless {
            self.unavailable += elapsed;
        }
        Self { since: now, ..self }
    }

    pub(crate) fn set_terms(
        &mut self,
        offered: ByteRate,
        accepted: ByteRate,
        retries: bool,
        leaderless: bool,
    ) {
        self.shortfall = offered - accepted;
        self.leaderless = leaderless;
        self.patience = if retries { offered.over(DELIVERY_TIMEOUT) } else { Bytes(0) };
    }

    pub(crate) fn shortfall(self) -> ByteRate {
        self.shortfall
    }

    /// Steady traffic has one record in each batch.
    pub(crate) fn harm(self, batch_size: Bytes) -> Harm {
        Harm {
            failed_writes: self.failed.0 / batch_size.0,
            lost_writes: self.lost_records,
            unavailable: self.unavailable,
        }
    }
}
