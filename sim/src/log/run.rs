//! A stretch of like batches, described by arithmetic and not stored one by one.

use std::time::Duration;

use super::{Batch, Point};
use crate::units::{millis, scale};
use crate::{ByteRate, Bytes, LeaderEpoch, Offset, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Run {
    pub base: Point,
    pub batch: Batch,
    pub epoch: LeaderEpoch,
    pub extent: Extent,
    pub rolls: Rolls,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extent {
    /// Batches written at even intervals from `first` to `last`.
    Closed { batches: u64, first: Timestamp, last: Timestamp },
    /// Traffic that is still arriving, at a rate above zero.
    Open { since: Timestamp, rate: ByteRate },
}

/// When a log starts a new segment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RollPolicy {
    pub size: Bytes,
    pub age: Duration,
}

/// Where a segment starts, and when its first batch was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SegmentStart {
    pub point: Point,
    pub at: Timestamp,
}

/// The batches of a run that open a segment: number `first`, then one in `every`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rolls {
    pub policy: RollPolicy,
    /// The segment that the batches before `first` go to.
    inherited: SegmentStart,
    first: u64,
    every: u64,
}

impl Run {
    /// `active` is the log's last segment, unless that is empty.
    pub(super) fn new(
        base: Point,
        batch: Batch,
        epoch: LeaderEpoch,
        extent: Extent,
        policy: RollPolicy,
        active: Option<SegmentStart>,
    ) -> Self {
        let size = batch.size().0;
        let within = |time: Duration| match extent {
            Extent::Open { rate, .. } => rate.over(time).0 / size,
            Extent::Closed { first, last, .. } if first == last => u64::MAX,
            Extent::Closed { batches, first, last } => {
                scale(millis(time), batches, last.0 - first.0)
            }
        };
        let (Extent::Open { since: begins, .. } | Extent::Closed { first: begins, .. }) = extent;
        let first = active.map_or(0, |active| {
            let room = policy.size - (base.position - active.point.position);
            let time_left = policy.age.checked_sub(begins.since(active.at));
            (room.0 / size).min(time_left.map_or(0, within))
        });
        let every = (policy.size.0 / size).min(within(policy.age)).max(1);
        let inherited = active.unwrap_or(SegmentStart { point: base, at: begins });
        Self { base, batch, epoch, extent, rolls: Rolls { policy, inherited, first, every } }
    }

    pub(super) fn batches(&self, now: Timestamp) -> u64 {
        match self.extent {
            Extent::Closed { batches, .. } => batches,
            Extent::Open { since, rate } => rate.over(now.since(since)).0 / self.batch.size().0,
        }
    }

    /// Where batch number `index` starts.
    pub(super) fn point(&self, index: u64) -> Point {
        Point {
            offset: Offset(
                self.base.offset.0.saturating_add(index.saturating_mul(self.batch.records())),
            ),
            position: self.base.position + Bytes(index.saturating_mul(self.batch.size().0)),
        }
    }

    pub(super) fn end(&self, now: Timestamp) -> Point {
        self.point(self.batches(now))
    }

    /// The number of the batch that holds the byte at `position`.
    pub(super) fn index_at(&self, position: Bytes) -> u64 {
        (position - self.base.position).0 / self.batch.size().0
    }

    /// The number of the batch that holds the record at `offset`.
    pub(super) fn index_of(&self, offset: Offset) -> u64 {
        (offset.0 - self.base.offset.0) / self.batch.records()
    }

    pub(super) fn written_at(&self, index: u64) -> Timestamp {
        match self.extent {
            Extent::Closed { batches: ..=1, first, .. } => first,
            Extent::Closed { batches, first, last } => {
                Timestamp(first.0 + scale(last.0 - first.0, index, batches - 1))
            }
            Extent::Open { since, rate } => {
                let bytes = u128::from(index + 1) * u128::from(self.batch.size().0);
                let wait = (bytes * 1000).div_ceil(u128::from(rate.0));
                since + Duration::from_millis(u64::try_from(wait).unwrap_or(u64::MAX))
            }
        }
    }

    /// How many of its batches were written before `time`.
    pub(super) fn batches_before(&self, time: Timestamp, now: Timestamp) -> u64 {
        match self.extent {
            Extent::Open { .. } => self.batches(now.min(time - Duration::from_millis(1))),
            Extent::Closed { first, .. } if time <= first => 0,
            Extent::Closed { batches, last, .. } if time > last => batches,
            Extent::Closed { batches, first, last } => {
                let elapsed = u128::from(time.0 - first.0) * u128::from(batches - 1);
                elapsed.div_ceil(u128::from(last.0 - first.0)) as u64
            }
        }
    }

    /// Ends the run after `batches` batches, of which there must be at least one.
    pub(super) fn close(&mut self, batches: u64) {
        let (first, last) = (self.written_at(0), self.written_at(batches - 1));
        self.extent = Extent::Closed { batches, first, last };
    }

    /// The segment that holds batch number `index`.
    pub(super) fn segment_of(&self, index: u64) -> SegmentStart {
        let Rolls { inherited, first, every, .. } = self.rolls;
        let Some(beyond_first) = index.checked_sub(first) else { return inherited };
        let opener = index - beyond_first % every;
        SegmentStart { point: self.point(opener), at: self.written_at(opener) }
    }

    /// The numbers of the batches that open a segment, from byte `from` on.
    pub(super) fn openers(&self, from: Bytes, now: Timestamp) -> impl Iterator<Item = u64> + use<> {
        let Rolls { first, every, .. } = self.rolls;
        let skipped = self.index_at(from).saturating_sub(first).div_ceil(every);
        let batches = self.batches(now);
        let start = first.saturating_add(skipped.saturating_mul(every));
        std::iter::successors(Some(start), move |index| index.checked_add(every))
            .take_while(move |&index| index < batches)
    }
}
