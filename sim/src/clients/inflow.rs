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
pub(super) struct Inflow {
    since: Timestamp,
    /// What is offered and does not get in.
    shortfall: ByteRate,
    leaderless: bool,
    /// How much may wait before the oldest of it times out.
    most_waiting: Bytes,
    /// What the producer holds and is retrying.
    waiting: Bytes,
    /// What it has given up on.
    failed: Bytes,
    lost_records: u64,
    unavailable: Duration,
}

impl Inflow {
    pub(super) fn at(mut self, now: Timestamp) -> Self {
        let elapsed = now.since(self.since);
        let owed = self.waiting + self.shortfall.over(elapsed);
        self.waiting = owed.min(self.most_waiting);
        self.failed += owed - self.waiting;
        if self.leaderless {
            self.unavailable += elapsed;
        }
        Self { since: now, ..self }
    }

    pub(super) fn set_terms(
        &mut self,
        offered: ByteRate,
        accepted: ByteRate,
        retries: bool,
        leaderless: bool,
    ) {
        self.shortfall = offered - accepted;
        self.leaderless = leaderless;
        self.most_waiting = if retries { offered.over(DELIVERY_TIMEOUT) } else { Bytes(0) };
    }

    /// Lets in what has been waiting, if that is a batch or more, and returns how many batches.
    pub(super) fn take_backlog(&mut self, batch_size: Bytes) -> u64 {
        let batches = self.waiting.0 / batch_size.0;
        if batches > 0 {
            self.waiting = Bytes(0);
        }
        batches
    }

    pub(super) fn lose(&mut self, records: u64) {
        self.lost_records += records;
    }

    pub(super) fn shortfall(self) -> ByteRate {
        self.shortfall
    }

    /// Steady traffic has one record in each batch.
    pub(super) fn harm(self, batch_size: Bytes) -> Harm {
        Harm {
            failed_writes: self.failed.0 / batch_size.0,
            lost_writes: self.lost_records,
            unavailable: self.unavailable,
        }
    }
}
