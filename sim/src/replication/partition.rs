//! A partition as it exists on the brokers: its log, and how much of that each replica has.

use std::rc::Rc;

use super::deleted_segments::DeletedSegments;
use super::replica::{Lag, Progress, Replica};
use super::retention::Enforcer;
use crate::log::Log;
use crate::{BrokerId, ByteRate, Bytes, Offset, PartitionState, Timestamp};

/// The brokers' view of a partition, like Kafka's `Partition` on all of its replicas at once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Partition {
    /// The controller's decision that the brokers last acted on. The other fields are what they
    /// have made of it.
    pub(super) state: Rc<PartitionState>,
    /// The log of the working leader, or of the last one.
    pub(super) log: Log,
    /// The leader in `state`, if its replica is in service. One that has died unnoticed is not.
    /// Its replica is always caught up.
    pub(super) working_leader: Option<BrokerId>,
    /// Where the log ended when the working leader's epoch began.
    pub(super) epoch_start: Offset,
    /// When the working leader took over.
    pub(super) led_since: Timestamp,
    /// The copies on disk, at most one for each broker, and each known to its node's log dir. A
    /// broker that is out of service may lack one that `state` gives it, or keep one that it does not.
    pub(super) replicas: Vec<Replica>,
    /// The high watermark as of the last edit, or later. It is within the log, and falls only when a new
    /// leader lacks committed records.
    pub(super) committed: Offset,
    /// The minimum in force, which is never more than the number of replicas
    /// (`Partition.effectiveMinIsr`).
    pub(super) min_isr: usize,
    /// What steady consumers take from the working leader, all groups together.
    pub(super) consumed: ByteRate,
    /// What retention last took out of `log`.
    pub(super) deleted_segments: Option<DeletedSegments>,
    /// The page that it is on, and in whose calendar.
    pub(super) expiry: Option<(Timestamp, Enforcer)>,
    /// The size to which the cleaner keeps it while its topic is only compacted, if that is known.
    pub(super) compacted_size: Option<Bytes>,
}

impl Partition {
    /// A partition with no replicas on disk yet, all of whose log is committed.
    pub(super) fn new(state: Rc<PartitionState>, log: Log, now: Timestamp) -> Self {
        Self {
            committed: log.end(now).offset,
            replicas: Vec::with_capacity(state.replicas.len()),
            state,
            log,
            working_leader: None,
            epoch_start: Offset(0),
            led_since: now,
            min_isr: 1,
            consumed: ByteRate(0),
            deleted_segments: None,
            expiry: None,
            compacted_size: None,
        }
    }

    pub(crate) fn state(&self) -> &PartitionState {
        &self.state
    }

    pub(crate) fn log(&self) -> &Log {
        &self.log
    }

    pub(crate) fn working_leader(&self) -> Option<BrokerId> {
        self.working_leader
    }

    pub(crate) fn epoch_start(&self) -> Offset {
        self.epoch_start
    }

    pub(crate) fn replicas(&self) -> &[Replica] {
        &self.replicas
    }

    pub(crate) fn replica(&self, broker: BrokerId) -> Option<&Replica> {
        self.replicas.iter().find(|replica| replica.broker == broker)
    }

    pub(super) fn replica_mut(&mut self, broker: BrokerId) -> Option<&mut Replica> {
        self.replicas.iter_mut().find(|replica| replica.broker == broker)
    }

    /// The lag of a follower that a fetcher serves, with the log that it lags behind.
    pub(super) fn lag_mut(&mut self, follower: BrokerId) -> (&mut Lag, &Log) {
        let replica = self.replicas.iter_mut().find(|replica| replica.broker == follower);
        match replica.map(|replica| &mut replica.progress) {
            Some(Progress::Behind(lag)) => (lag, &self.log),
            _ => unreachable!("only replicas that are behind are fetched for"),
        }
    }

    /// Returns whether any follower has begun to catch up since this was last asked.
    pub(super) fn take_new_copies(&mut self) -> bool {
        self.replicas.iter_mut().fold(false, |any, replica| match &mut replica.progress {
            Progress::Behind(lag) => std::mem::take(&mut lag.is_new) || any,
            _ => any,
        })
    }

    pub(super) fn take_replica(&mut self, broker: BrokerId) -> Option<Replica> {
        let place = self.replicas.iter().position(|replica| replica.broker == broker)?;
        Some(self.replicas.remove(place))
    }

    /// The followers that have each write at once, whether or not they are in the ISR.
    pub(crate) fn caught_up_followers(&self) -> impl Iterator<Item = BrokerId> {
        let caught_up = self.replicas.iter().filter(|replica| replica.is_caught_up());
        caught_up.map(|replica| replica.broker).filter(|&id| Some(id) != self.working_leader)
    }

    pub(crate) fn is_under_min_isr(&self) -> bool {
        self.state.isr.len() < self.min_isr
    }

    /// The lowest log end in the ISR. It stands still while the ISR is too small
    /// (`Partition.maybeIncrementLeaderHW`, KIP-966).
    pub(crate) fn high_watermark(&self, now: Timestamp) -> Offset {
        if self.working_leader.is_none() || self.is_under_min_isr() {
            return self.committed;
        }
        let log_end = self.log.end(now).offset;
        let ends = self.state.isr.iter().map(|&member| match self.replica(member) {
            Some(replica) if replica.is_caught_up() => log_end,
            Some(replica) => replica.agreed_end(&self.log, now).offset,
            None => Offset(0),
        });
        ends.min().unwrap_or_default().max(self.committed)
    }

    /// What one replica knows to be committed.
    pub(crate) fn high_watermark_of(&self, replica: &Replica, now: Timestamp) -> Offset {
        self.high_watermark(now).min(replica.end(&self.log, now).offset)
    }
}
