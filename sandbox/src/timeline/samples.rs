//! The figures behind the charts.

use std::rc::Rc;
use std::time::Duration;

use kdrill_sim::{ByteRate, Bytes, Cluster, PartitionView, ReplicaStatus, Timestamp};

const MAX_SAMPLES: usize = 512;
/// A throttled copy runs in bursts, which only an average over this long evens out.
const EVEN_SPACING: Duration = Duration::from_secs(32);

/// The cluster's state at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub at: Timestamp,
    pub under_replicated: u64,
    pub offline: u64,
    /// The sum of the rates at which replicas are catching up. In a series whose samples are far
    /// apart, the average since the sample before.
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
            replication: copy_rate(cluster),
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

fn copy_rate(cluster: &Cluster) -> ByteRate {
    // Asking the brokers first spares a large, quiet cluster a pass over its partitions.
    if cluster.brokers().all(|broker| broker.incoming().copies == ByteRate(0)) {
        return ByteRate(0);
    }
    let is_short = |it: &PartitionView| it.state().isr.len() < it.state().replicas.len();
    let replicas = cluster.partitions().filter(is_short).flat_map(PartitionView::replicas);
    replicas.filter(|it| it.status == ReplicaStatus::CatchingUp).map(|it| it.copy_rate).sum()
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
        let (samples, mut sample) = (Rc::make_mut(&mut self.samples), Sample::of(cluster));
        // A copy that began and ended between two samples shows only in the average.
        let ends = [samples[samples.len() - 1].replication, sample.replication];
        if self.spacing >= EVEN_SPACING || ends == [ByteRate(0); 2] {
            sample.replication = ByteRate(copied.0 / self.spacing.as_secs());
        }
        samples.push(sample);
        if samples.len() > MAX_SAMPLES {
            let merged = samples[1..].chunks_exact(2).map(|pair| Sample::merge(pair[0], pair[1]));
            *samples = [samples[0]].into_iter().chain(merged).collect();
            self.spacing *= 2;
        }
    }
}
