//! A replication throttle or a client's quota, measured as Kafka measures it.
//!
//! The check comes before a fetch and the charge after it, and old samples are forgotten. So data
//! moves in bursts, the first fetch is free, and a very low limit is overshot.

use std::collections::VecDeque;
use std::time::Duration;

use crate::units::scale;
use crate::{ByteRate, Bytes, Timestamp};

const SAMPLE_LENGTH: Duration = Duration::from_secs(1);
const SAMPLE_LIFE: Duration = Duration::from_secs(11);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Sample {
    began: Timestamp,
    last_charged: Timestamp,
    bytes: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Quota {
    pub limit: Option<ByteRate>,
    samples: VecDeque<Sample>,
    /// The sum of the samples.
    spent: Bytes,
    /// The traffic of listed replicas that keep up. It is charged late, when someone looks.
    steady: ByteRate,
    steady_charged_until: Timestamp,
    /// A leader takes a sample at every fetch, even of nothing. So its window is always full
    /// length, and a new copy may spend all of it at once.
    samples_when_idle: bool,
}

impl Quota {
    pub(super) fn of_leader() -> Self {
        Self { samples_when_idle: true, ..Self::default() }
    }

    pub(crate) fn steady(&self) -> ByteRate {
        self.steady
    }

    pub(super) fn set_steady(&mut self, rate: ByteRate, now: Timestamp) {
        self.catch_up(now);
        self.steady = rate;
    }

    /// Charges the steady traffic up to now, and forgets what is too old.
    fn catch_up(&mut self, now: Timestamp) {
        if self.steady_charged_until == now {
            return;
        }
        if self.samples_when_idle || self.steady > ByteRate(0) {
            let mut from = self.steady_charged_until.max(now - SAMPLE_LIFE);
            while from < now {
                let until = now.min(from + SAMPLE_LENGTH / 2);
                self.add(self.steady.over(until.since(from)), from);
                from = until;
            }
        }
        self.steady_charged_until = now;
        while let Some(old) =
            self.samples.pop_front_if(|old| now.since(old.last_charged) >= SAMPLE_LIFE)
        {
            self.spent -= old.bytes;
        }
    }

    pub(crate) fn charge(&mut self, bytes: Bytes, now: Timestamp) {
        self.catch_up(now);
        self.add(bytes, now);
    }

    fn add(&mut self, bytes: Bytes, at: Timestamp) {
        self.spent += bytes;
        match self.samples.back_mut() {
            Some(sample) if at.since(sample.began) < SAMPLE_LENGTH => {
                sample.last_charged = at;
                sample.bytes += bytes;
            }
            _ => self.samples.push_back(Sample { began: at, last_charged: at, bytes }),
        }
    }

    /// What can still be spent before the limit is exceeded, or `None` if it is.
    pub(crate) fn headroom(&mut self, now: Timestamp) -> Option<Bytes> {
        let Some(limit) = self.limit else { return Some(Bytes(u64::MAX)) };
        let window = self.window(now).max(SAMPLE_LENGTH);
        limit.over(window).0.checked_sub(self.spent.0).map(Bytes)
    }

    /// How long a client must pause to get back under its limit. A client's rate is always taken
    /// over a full window, so its first ten seconds' worth go through at once.
    pub(crate) fn client_delay(&mut self, now: Timestamp) -> Duration {
        let Some(limit) = self.limit else { return Duration::ZERO };
        let window = self.window(now);
        let due = Duration::from_millis(scale(self.spent.0, 1000, limit.0.max(1)));
        due.saturating_sub(window.max(SAMPLE_LIFE - SAMPLE_LENGTH))
    }

    fn window(&mut self, now: Timestamp) -> Duration {
        self.catch_up(now);
        self.samples.front().map_or(Duration::ZERO, |oldest| now.since(oldest.began))
    }
}
