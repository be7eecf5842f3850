//! One broker's copy of a partition.

use std::rc::Rc;

use crate::broker::{DirIndex, FutureReplica};
use crate::log::{Log, Point};
use crate::replication::{Listed, Pace};
use crate::{BrokerId, Bytes, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Replica {
    pub broker: BrokerId,
    pub dir: DirIndex,
    pub created: Timestamp,
    pub progress: Progress,
    pub listed: Listed,
    /// Whether it has the files of the segments that last expired.
    pub has_expired_files: bool,
    pub future: Option<Box<FutureReplica>>,
}

/// How a replica's log relates to the partition's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Progress {
    /// The same, now and as it grows. Such a replica costs no work.
    Level,
    /// A prefix of it, which is being extended by fetching.
    Behind(Box<Lag>),
    /// A log of its own, which stands still and may have diverged.
    Detached { log: Rc<Log>, caught_up_at: Timestamp },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lag {
    pub end: Point,
    pub caught_up_at: Timestamp,
    /// Unlike `end`, this does not jump when retention overtakes the replica.
    pub fetched: Bytes,
    pub pace: Pace,
}

impl Replica {
    pub(crate) fn end(&self, shared: &Log, now: Timestamp) -> Point {
        match &self.progress {
            Progress::Level => shared.end(now),
            Progress::Behind(lag) => lag.end,
            Progress::Detached { log, .. } => log.end(now),
        }
    }

    /// Short of its end if it holds records that the present leader never had.
    pub(super) fn agreed_end(&self, shared: &Log, now: Timestamp) -> Point {
        match &self.progress {
            Progress::Detached { log, .. } => log.agreement_with(shared, now),
            _ => self.end(shared, now),
        }
    }

    pub(crate) fn size(&self, shared: &Log, now: Timestamp) -> Bytes {
        match &self.progress {
            Progress::Detached { log, .. } => log.size(now),
            _ => self.end(shared, now).position - shared.start().position,
        }
    }

    /// A copy of exactly what it holds.
    pub(crate) fn own_log(&self, shared: &Log, now: Timestamp) -> Log {
        match &self.progress {
            Progress::Detached { log, .. } => Log::clone(log),
            _ => shared.up_to(self.end(shared, now), now),
        }
    }

    pub(crate) fn caught_up_at(&self, now: Timestamp) -> Timestamp {
        match &self.progress {
            Progress::Level => now,
            Progress::Behind(lag) => lag.caught_up_at,
            Progress::Detached { caught_up_at, .. } => *caught_up_at,
        }
    }

    pub(super) fn detach(&mut self, shared: &Log, now: Timestamp) {
        if !matches!(self.progress, Progress::Detached { .. }) {
            let (log, caught_up_at) = (Rc::new(self.own_log(shared, now)), self.caught_up_at(now));
            self.progress = Progress::Detached { log, caught_up_at };
            self.has_expired_files = false;
        }
    }
}
