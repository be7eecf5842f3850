//! How a log divides into segment files, and which of them retention may delete.

use std::time::Duration;

use super::{Log, Point};
use crate::units::scale;
use crate::{ByteRate, Bytes, Offset, Timestamp};

/// One `.log` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    pub base_offset: Offset,
    /// The first offset after it.
    pub end_offset: Offset,
    pub size: Bytes,
    pub batches: u64,
    /// `None` while it is empty.
    pub last_written: Option<Timestamp>,
}

/// The files of a segment that a broker cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SegmentFile {
    Log,
    Index,
    TimeIndex,
}

impl SegmentFile {
    pub const ALL: [Self; 3] = [Self::Log, Self::Index, Self::TimeIndex];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Index => "index",
            Self::TimeIndex => "timeindex",
        }
    }

    /// Reads a name such as `00000000000000000042.log`.
    pub fn parse(name: &str) -> Option<(Offset, Self)> {
        let (base, extension) = name.split_once('.')?;
        Some((base.parse().ok()?, Self::ALL.into_iter().find(|it| it.extension() == extension)?))
    }
}

impl Log {
    /// The size of the last segment, which is the only one that may not have been flushed.
    pub(crate) fn active_segment_size(&self, now: Timestamp) -> Bytes {
        self.end(now).position - self.active_segment_start(now).position
    }

    pub(super) fn active_segment_start(&self, now: Timestamp) -> Point {
        let written = self.runs.iter().rfind(|run| run.batches(now) > 0);
        written.map_or(self.start, |run| run.segment_of(run.batches(now) - 1).point).max(self.start)
    }

    /// Where the segment starts that holds a batch.
    pub(super) fn segment_start(&self, batch: Point, now: Timestamp) -> Point {
        let Some(run) = self.run_at(batch.position) else { return self.start };
        match run.segment_of(run.index_at(batch.position)).point {
            start if self.is_merged(start) => {
                self.segment_ends(now).take_while(|&end| end < start).last().unwrap_or(self.start)
            }
            start => start.max(self.start),
        }
    }

    /// The segments before this hold only deleted records. The active one stays even if it does too
    /// (`UnifiedLog.deleteLogStartOffsetBreachedSegments`).
    fn first_live_segment(&self, now: Timestamp) -> Point {
        match self.first_readable(now) {
            readable if readable == self.start => readable,
            readable => self.segment_start(readable.min(self.active_segment_start(now)), now),
        }
    }

    pub(super) fn segment_ends(&self, now: Timestamp) -> impl Iterator<Item = Point> {
        // Each batch of a real client is a run, and retention asks for the first end after each write.
        let within_first = self.runs.partition_point(|run| {
            let last = run.batches(now).checked_sub(1);
            last.is_some_and(|last| run.segment_of(last).point <= self.start)
        });
        let later_starts = self.runs[within_first..].iter().flat_map(move |run| {
            run.openers(self.start.position, now).map(|index| run.point(index))
        });
        let end = std::iter::once_with(move || self.end(now));
        later_starts.filter(|&start| start > self.start && !self.is_merged(start)).chain(end)
    }

    pub(crate) fn segments(&self, now: Timestamp) -> impl Iterator<Item = Segment> {
        self.segment_ends(now).scan(self.start, move |base, end| {
            Some(self.segment(std::mem::replace(base, end), end, now))
        })
    }

    /// A copy of the segments before `end`, or of the oldest `most` of them. It is for files that
    /// await their deletion, and so holds on to no real client's records.
    pub(crate) fn first_segments(&self, end: Point, most: usize, now: Timestamp) -> Self {
        let last_kept = self.segment_ends(now).take_while(|&it| it < end).nth(most - 1);
        let cut = last_kept.unwrap_or(end);
        let mut runs = self.runs[..self.runs.partition_point(|run| run.base < cut)].to_vec();
        runs.iter_mut().for_each(|run| run.batch.release_encoded());
        let mut copy =
            Self { start: self.start, runs, removals: self.removals.clone(), ..Self::default() };
        copy.truncate(cut, now);
        copy
    }

    /// Whether the first run alone will still describe all that a cut at `start` takes away.
    pub(crate) fn first_run_outlasts(&self, start: Point, now: Timestamp) -> bool {
        self.removals.is_none() && self.runs.first().is_some_and(|run| start < run.end(now))
    }

    /// The first run alone, from a point in it that may lie before the log's start.
    pub(crate) fn first_run_from(&self, start: Point) -> Self {
        Self { start, runs: Vec::from_iter(self.runs.first().cloned()), ..Self::default() }
    }

    fn segment(&self, base: Point, end: Point, now: Timestamp) -> Segment {
        let first = self.runs.partition_point(|run| run.end(now) <= base);
        let runs = self.runs[first..].iter().take_while(|run| run.base < end);
        let (mut batches, mut last_written) = (0, None);
        for run in runs.filter(|_| base < end) {
            let until = run.index_at(end.position).min(run.batches(now));
            batches += until - run.index_at(base.position);
            last_written = Some(run.written_at(until - 1));
        }
        batches -= self.cleaned_between(base, end).filter(|it| it.size == Bytes(0)).count() as u64;
        let size = self.size_between(base, end);
        Segment { base_offset: base.offset, end_offset: end.offset, size, batches, last_written }
    }

    /// No segment is beyond the limits before this time, while the log grows as it does now.
    pub(crate) fn earliest_expiry(
        &self,
        (max_age, max_size): (Option<Duration>, Option<Bytes>),
        now: Timestamp,
    ) -> Option<Timestamp> {
        if self.start_offset() > self.start.offset
            && self.segment_ends(now).next()?.offset <= self.start_offset()
        {
            // The segment may be the active one, which can go once traffic has rolled it.
            if self.first_live_segment(now) > self.start || self.flow() > ByteRate(0) {
                return Some(now);
            }
        }
        max_age.map(drop).or(max_size.map(drop))?;
        let (oldest_end, ByteRate(flow)) = (self.segment_ends(now).next()?, self.flow());
        let last_byte = oldest_end.position - Bytes(1);
        let last_run = self.run_at(last_byte).filter(|_| self.start < oldest_end);
        let last_written = last_run.map(|run| run.written_at(run.index_at(last_byte)));
        let last_written = last_written.or((flow > 0).then_some(now))?;
        let oldest_size = self.size_between(self.start, oldest_end);
        let by_size = max_size.and_then(|size| match oldest_size + size - self.size(now) {
            Bytes(0) => Some(now),
            // The log's end moves by whole batches, so it may be nearly one further than it seems.
            lacking => {
                let lacking = lacking - self.runs.last()?.batch.size();
                (flow > 0).then(|| now + Duration::from_millis(scale(lacking.0, 1000, flow)))
            }
        });
        max_age.map(|age| last_written + age).into_iter().chain(by_size).min()
    }

    /// Where the log would start once the segments beyond the limits were deleted. Only committed
    /// records go, and the active segment only if all of it may. `committed_up_to` gives the high
    /// watermark, or the offset that it is asked about if that is committed.
    pub(crate) fn retained_start(
        &self,
        max_age: Option<Duration>,
        max_size: Option<Bytes>,
        committed_up_to: impl FnOnce(Offset) -> Offset,
        now: Timestamp,
    ) -> Point {
        let end = self.end(now);
        let by_age = max_age.map(|age| self.first_written_from(now - age, now));
        let by_size = max_size.map(|size| match self.removals {
            None => self.point_at(end.position - size, now),
            Some(_) => {
                (self.segment_ends(now).take_while(|&it| self.size_between(it, end) >= size).last())
                    .unwrap_or(self.start)
            }
        });
        let wanted = by_age.max(by_size).unwrap_or(self.start);
        let needed = match committed_up_to(wanted.offset) {
            committed if committed < wanted.offset => self.point_of(committed, now),
            _ => wanted,
        };
        let kept = if needed < end { self.segment_start(needed, now) } else { needed };
        kept.max(self.first_live_segment(now))
    }
}
