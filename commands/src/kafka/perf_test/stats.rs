//! Counting acknowledged records, and the lines that report on them.

use std::collections::BTreeMap;
use std::time::Duration;

use kdrill_sim::{Bytes, Timestamp};

pub(super) struct Stats {
    since: Timestamp,
    bytes: Bytes,
    /// How many records took each number of milliseconds.
    latencies: BTreeMap<u64, u64>,
}

impl Stats {
    pub(super) fn new(since: Timestamp) -> Self {
        Self { since, bytes: Bytes(0), latencies: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, records: u64, value_size: Bytes, latency: Duration) {
        self.bytes += Bytes(records.saturating_mul(value_size.0));
        *self.latencies.entry(latency.as_millis() as u64).or_default() += records;
    }

    pub(super) fn age(&self, now: Timestamp) -> Duration {
        now.since(self.since).max(Duration::from_millis(1))
    }

    pub(super) fn records(&self) -> u64 {
        self.latencies.values().sum()
    }

    pub(super) fn progress(&self, now: Timestamp) -> String {
        format!("{} records sent, {}.", self.records(), self.figures(now, 1, 1))
    }

    /// `kind` comes between the count and "records".
    pub(super) fn total(&self, now: Timestamp, kind: &str) -> String {
        let [median, high, higher, highest] =
            [0.5, 0.95, 0.99, 0.999].map(|share| self.percentile(share));
        format!(
            "{}{kind} records sent, {}, {median} ms 50th, {high} ms 95th, {higher} ms 99th, {highest} ms 99.9th.",
            self.records(),
            self.figures(now, 6, 2)
        )
    }

    fn figures(&self, now: Timestamp, rate_decimals: usize, decimals: usize) -> String {
        let (records, seconds) = (self.records() as f64, self.age(now).as_secs_f64());
        let (rate, megabytes) =
            (records / seconds, self.bytes.0 as f64 / seconds / f64::from(1 << 20));
        let waited =
            self.latencies.iter().fold(0.0, |sum, (ms, count)| sum + *ms as f64 * *count as f64);
        let (mean, max) =
            (waited / records, self.latencies.keys().next_back().map_or(0.0, |ms| *ms as f64));
        format!(
            "{rate:.rate_decimals$} records/sec ({megabytes:.2} MB/sec), {mean:.decimals$} ms avg latency, \
             {max:.decimals$} ms max latency"
        )
    }

    fn percentile(&self, share: f64) -> u64 {
        let (rank, mut seen) = ((share * self.records() as f64) as u64, 0);
        let mut latencies = self.latencies.iter();
        let reached = latencies.find(|(_, count)| {
            seen += **count;
            seen > rank
        });
        reached.map_or(0, |(ms, _)| *ms)
    }
}
