//! A partition's log, as a list of runs. A terabyte of it costs no more than a kilobyte.

mod batch;
mod compaction;
mod encoded;
mod read;
mod removals;
mod run;
mod segments;
mod sequence;
mod transactions;

use std::rc::Rc;
use std::time::Duration;

pub use batch::{Batch, Marker, ProducerIdentity, Record, Stamp, StoredRecord};
pub(crate) use compaction::CompactionPolicy;
pub use encoded::EncodedBatch;
pub use read::{Fetch, IsolationLevel, StoredBatch};
use removals::Removals;
pub(crate) use run::RollPolicy;
use run::{Extent, Run};
pub use segments::{Segment, SegmentFile};
pub use transactions::{AbortedTransaction, ProducerState};

use crate::prefetch::prefetch;
use crate::units::scale;
use crate::{ByteRate, Bytes, LeaderEpoch, Offset, Timestamp};

/// Like batches written this soon after one another share a run.
const MERGE_WINDOW: Duration = Duration::from_secs(1);

/// A boundary between batches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub offset: Offset,
    /// How many bytes the partition has ever taken before this point.
    pub position: Bytes,
}

/// The terms on which a leader writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Writer {
    pub epoch: LeaderEpoch,
    pub roll: RollPolicy,
}

/// The records of one replica, as Kafka's `UnifiedLog` holds them. Steady traffic makes it grow by
/// itself, so whatever depends on its end takes the time.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Log {
    /// The start of the first segment. It lies within the first run, if there is one.
    start: Point,
    /// The leader epoch of the last batch that retention deleted, by which a replica with no
    /// records left still finds where it agrees with its leader. Kafka's `LeaderEpochFileCache`
    /// remembers it too.
    epoch_before_start: Option<LeaderEpoch>,
    /// Each begins where the one before it ends, in the same leader epoch or a later one. Only the
    /// last can be open, and only an open run can be empty.
    runs: Vec<Run>,
    /// Most logs have none.
    removals: Option<Rc<Removals>>,
    /// The producers whose transactions were open where the first run begins. Deleting a
    /// transaction's records does not end it (`ProducerStateManager.onLogStartOffsetIncremented`).
    open_before_start: Option<Rc<Vec<ProducerState>>>,
    /// Whether it has ever taken records that are no filler, and a batch of a transaction. Without
    /// these there is no need to look through the runs for either.
    has_contents: bool,
    has_transactions: bool,
}

impl Log {
    pub(crate) fn start(&self) -> Point {
        self.start
    }

    pub(crate) fn end(&self, now: Timestamp) -> Point {
        self.runs.last().map_or(self.start, |run| run.end(now))
    }

    /// Asks for its latest runs. The others are seldom read.
    pub(crate) fn prefetch(&self) {
        self.runs.iter().rev().take(3).for_each(prefetch);
    }

    pub(crate) fn size(&self, now: Timestamp) -> Bytes {
        self.size_between(self.start, self.end(now))
    }

    /// The rate at which it grows by itself.
    pub(crate) fn flow(&self) -> ByteRate {
        match self.runs.last().map(|run| run.extent) {
            Some(Extent::Open { rate, .. }) => rate,
            _ => ByteRate(0),
        }
    }

    /// How many records a second a rate comes to, in batches like the latest.
    pub(crate) fn records_in(&self, rate: ByteRate) -> u64 {
        self.runs.last().map_or(0, |run| scale(rate.0, run.batch.records(), run.batch.size().0))
    }

    /// From now on the log grows at `rate`, in batches like `batch`.
    pub(crate) fn set_flow(&mut self, rate: ByteRate, batch: &Batch, by: Writer, now: Timestamp) {
        let same_terms = |run: &Run| run.epoch == by.epoch && run.rolls.policy == by.roll;
        if self.flow() == rate && self.runs.last().is_some_and(same_terms) {
            return;
        }
        self.stop_flow(now);
        if rate > ByteRate(0) {
            self.push(batch, Extent::Open { since: now, rate }, by, now);
        }
    }

    pub(crate) fn stop_flow(&mut self, now: Timestamp) {
        if self.flow() > ByteRate(0) {
            self.truncate(self.end(now), now);
        }
    }

    /// Adds `count` batches, written evenly over the time from `since` to `now`. The flow stops.
    pub(crate) fn append(
        &mut self,
        batch: &Batch,
        count: u64,
        by: Writer,
        since: Timestamp,
        now: Timestamp,
    ) {
        self.stop_flow(now);
        if let Some(run) = self.runs.last_mut()
            && let Extent::Closed { batches, last, .. } = &mut run.extent
            && (run.epoch, run.rolls.policy) == (by.epoch, by.roll)
            && run.batch.is_continued_by(batch, *batches)
            && since.since(*last) <= MERGE_WINDOW.min(by.roll.age)
        {
            *batches = batches.saturating_add(count);
            *last = now;
        } else if count > 0 {
            self.push(batch, Extent::Closed { batches: count, first: since, last: now }, by, now);
        }
    }

    fn push(&mut self, batch: &Batch, extent: Extent, by: Writer, now: Timestamp) {
        debug_assert!(self.flow() == ByteRate(0), "only the last run can be open");
        debug_assert!(self.runs.last().is_none_or(|run| run.epoch <= by.epoch), "an epoch fell");
        let active = self.runs.last().map(|run| run.segment_of(run.batches(now) - 1));
        let run = Run::new(self.end(now), batch.clone(), by.epoch, extent, by.roll, active);
        self.has_contents |= batch.has_contents();
        self.has_transactions |= batch.stamp_after(0).is_some_and(|stamp| stamp.is_transactional);
        self.runs.reserve_exact(usize::from(self.runs.is_empty()));
        self.runs.push(run);
    }

    /// Drops everything from `end` on, and stops the flow.
    pub(crate) fn truncate(&mut self, end: Point, now: Timestamp) {
        if end <= self.start {
            let epoch_before_start = self.epoch_before_start.filter(|_| end == self.start);
            let open_before_start = self.open_before_start.take().filter(|_| end == self.start);
            let has_transactions = open_before_start.is_some();
            *self = Self {
                start: end,
                epoch_before_start,
                open_before_start,
                has_transactions,
                ..Self::default()
            };
            return;
        }
        self.runs.truncate(self.runs.partition_point(|run| run.base < end));
        if let Some(run) = self.runs.last_mut() {
            run.close(run.index_at(end.position).min(run.batches(now)));
        }
        self.trim_removals(now);
    }

    /// A copy of everything before `end`, which must not lie beyond this log's end.
    pub(crate) fn up_to(&self, end: Point, now: Timestamp) -> Self {
        let mut copy = self.clone();
        copy.truncate(end, now);
        copy
    }

    /// Drops everything before `start`.
    pub(crate) fn advance_start(&mut self, start: Point, now: Timestamp) {
        let last_deleted = self.runs.iter().take_while(|run| run.base < start).last();
        self.epoch_before_start = last_deleted.map(|run| run.epoch).or(self.epoch_before_start);
        self.start = start;
        let deleted = self.runs.partition_point(|run| run.end(now) <= start);
        if self.has_transactions && deleted > 0 {
            let before = self.producers(self.runs[deleted - 1].end(now).offset, now);
            let open = Vec::from_iter(before.active(now).filter(|it| it.open_since.is_some()));
            self.open_before_start = (!open.is_empty()).then(|| Rc::new(open));
        }
        self.runs.drain(..deleted);
        self.trim_removals(now);
    }

    fn run_at(&self, position: Bytes) -> Option<&Run> {
        let after = self.runs.partition_point(|run| run.base.position <= position);
        self.runs.get(after.checked_sub(1)?)
    }

    /// The last boundary at or before a byte position.
    pub(crate) fn point_at(&self, position: Bytes, now: Timestamp) -> Point {
        let within = |run: &Run| run.point(run.index_at(position).min(run.batches(now)));
        self.run_at(position).map_or(self.start, within).max(self.start)
    }

    /// Where a fetch of up to `limit` bytes ends. It gets one batch even if that is too large.
    pub(crate) fn read(&self, from: Point, limit: Bytes, now: Timestamp) -> Point {
        let one_batch = self.run_at(from.position).map_or(Bytes(0), |run| run.batch.size());
        self.point_at(from.position + limit.max(one_batch), now)
    }

    fn run_of(&self, offset: Offset) -> Option<&Run> {
        let after = self.runs.partition_point(|run| run.base.offset <= offset);
        self.runs.get(after.checked_sub(1)?)
    }

    /// The last boundary at or before an offset.
    pub(crate) fn point_of(&self, offset: Offset, now: Timestamp) -> Point {
        let within = |run: &Run| run.point(run.index_of(offset).min(run.batches(now)));
        self.run_of(offset).map_or(self.start, within).max(self.start)
    }

    pub(crate) fn epoch_at(&self, offset: Offset, now: Timestamp) -> Option<LeaderEpoch> {
        self.run_of(offset).filter(|run| offset < run.end(now).offset).map(|run| run.epoch)
    }

    /// Each epoch that wrote something, with its first offset.
    pub(crate) fn epochs(&self, now: Timestamp) -> Vec<(LeaderEpoch, Offset)> {
        let written = self.runs.iter().filter(|run| run.batches(now) > 0);
        let mut epochs: Vec<_> =
            written.map(|run| (run.epoch, run.base.max(self.start).offset)).collect();
        epochs.dedup_by_key(|&mut (epoch, _)| epoch);
        epochs
    }

    /// The end of what this log shares with `leader`'s. Leader epochs tell (KIP-101): two logs
    /// agree up to where the shorter one's share of their latest common epoch ends.
    pub(crate) fn agreement_with(&self, leader: &Self, now: Timestamp) -> Point {
        let end_of = |log: &Self, epoch| {
            let after = log.runs.partition_point(|run| run.epoch <= epoch);
            log.runs[..after].last().filter(|run| run.epoch == epoch).map(|run| run.end(now))
        };
        let shared = |(epoch, end)| Some(end_of(leader, epoch)?.min(end));
        let held = self.runs.iter().rev().map(|run| (run.epoch, run.end(now)));
        let deleted = self.epoch_before_start.map(|epoch| (epoch, self.start));
        let before_leaders_start = self.end(now).min(leader.start);
        held.chain(deleted).find_map(shared).unwrap_or(before_leaders_start)
    }

    /// The first batch written at or after `time`, or else the end.
    pub(crate) fn first_written_from(&self, time: Timestamp, now: Timestamp) -> Point {
        let first_in = |run: &Run| {
            let earlier = run.batches_before(time, now);
            (earlier < run.batches(now)).then(|| run.point(earlier))
        };
        self.runs.iter().find_map(first_in).unwrap_or_else(|| self.end(now)).max(self.start)
    }
}

#[cfg(test)]
mod tests;
