//! What the controller records about a partition.

use crate::{BrokerId, LeaderEpoch};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionState {
    /// During a move: the target, then the replicas being removed.
    pub replicas: Vec<BrokerId>,
    pub isr: Vec<BrokerId>,
    pub adding: Vec<BrokerId>,
    pub removing: Vec<BrokerId>,
    /// The eligible leader replicas: outside the ISR, but known to hold all that is committed.
    pub elr: Vec<BrokerId>,
    /// Who led when the partition went offline. Kafka's tools show it as `LastKnownElr`.
    pub last_known_leader: Option<BrokerId>,
    pub leader: Option<BrokerId>,
    pub leader_epoch: LeaderEpoch,
    pub partition_epoch: u32,
}

impl PartitionState {
    pub fn is_moving(&self) -> bool {
        !self.adding.is_empty() || !self.removing.is_empty()
    }

    /// The replicas that remain once a move completes.
    pub fn target(&self) -> Vec<BrokerId> {
        without(&self.replicas, &self.removing)
    }

    /// Replicas that are being added do not count.
    pub fn replication_factor(&self) -> usize {
        self.replicas.len().saturating_sub(self.adding.len())
    }

    pub fn is_under_replicated(&self) -> bool {
        self.isr.len() < self.replication_factor()
    }

    pub fn has_preferred_leader(&self) -> bool {
        self.leader.as_ref() == self.replicas.first()
    }

    /// A new minimum ISR voids the promise that made these replicas eligible.
    pub(crate) fn forget_eligible_leaders(&mut self) {
        if !self.elr.is_empty() || self.last_known_leader.is_some() {
            self.elr.clear();
            self.last_known_leader = None;
            self.partition_epoch += 1;
        }
    }
}

/// `ids` in their order, less those in `others`.
pub(super) fn without(ids: &[BrokerId], others: &[BrokerId]) -> Vec<BrokerId> {
    ids.iter().copied().filter(|id| !others.contains(id)).collect()
}

/// Sorts as iterating over a JVM hash set with this many buckets does.
pub(super) fn in_hash_order(mut ids: Vec<BrokerId>, buckets: i32) -> Vec<BrokerId> {
    ids.sort_by_key(|id| (id.0 % buckets, id.0));
    ids
}
