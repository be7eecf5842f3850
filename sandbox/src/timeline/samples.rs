//! The figures behind the charts.

use std::rc::Rc;
use std::time::Duration;

use kdrill_sim::{ByteRate, Bytes, Cluster, Timestamp};

const MAX_SAMPLES: usize = 512;

/// The cluster's state at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub at: Timestamp,
    pub under_replicated: u64,
    pub offline: u64,
    /// What replicas fetch to catch up: in a series, the average since the sample before.
    pub replication: ByteRate,
    /// What all brokers' disks hold.
    pub disk: Bytes,
    /// The writes that producers have given up on so far.
    pub failed_writes: u64,
    /// The records that consumer groups have yet to read.
    pub consumer_lag: u64,
}

impl Sample {
    pub fn of(cluster: &Cluster) -> Self {
        let health = cluster.health();
        Self {
            at: cluster.now(),
            under_replicated: health.under_replicated,
            offline: health.offline,
            replication: cluster.brokers().map(|broker| broker.incoming().copies).sum(),
            disk: cluster.disk_use().into_values().sum(),
            failed_writes: cluster.harm().failed_writes,
            consumer_lag: cluster.groups().map(|group| group.unread()).fold(0, u64::saturating_add),
        }
    }

    /// One sample for two intervals. It keeps the worse counts, so that a short outage stays visible.
    fn merge(earlier: Self, later: Self) -> Self {
        Self {
            under_replicated: earlier.under_replicated.max(later.under_replicated),
            offline: earlier.offline.max(later.offline),
            replication: ByteRate(earlier.replication.0.midpoint(later.replication.0)),
            ..later
        }
    }
}

/// Evenly spaced samples from the start. The spacing doubles whenever there are too many.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Series {
    samples: Rc<Vec<Sample>>,
    spacing: Duration,
    copied: Bytes,
}

impl Series {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        let samples = Rc::new(vec![Sample::of(cluster)]);
        Self { samples, spacing: Duration::from_secs(1), copied: cluster.bytes_copied() }
    }

    pub(crate) fn samples(&self) -> &[Sample] {
        &self.samples
    }

    pub(crate) fn next_due(&self) -> Timestamp {
        self.samples[self.samples.len() - 1].at + self.spacing
    }

    /// Takes the sample that is due now.
    pub(crate) fn take(&mut self, cluster: &Cluster) {
        let copied = cluster.bytes_copied() - self.copied;
        self.copied = cluster.bytes_copied();
        let replication = ByteRate(copied.0 / self.spacing.as_secs());
        let samples = Rc::make_mut(&mut self.samples);
        samples.push(Sample { replication, ..Sample::of(cluster) });
        if samples.len() > MAX_SAMPLES {
            let merged = samples[1..].chunks_exact(2).map(|pair| Sample::merge(pair[0], pair[1]));
            *samples = [samples[0]].into_iter().chain(merged).collect();
            self.spacing *= 2;
        }
    }
}
