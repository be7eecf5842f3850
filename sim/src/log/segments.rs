//! How a log divides into segment files, and which of them retention may delete.

use std::time::Duration;

use super::{Log, Point};
use crate::{Bytes, Offset, Timestamp};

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
        let written = self.runs.iter().rfind(|run| run.batches(now) > 0);
        let base = written.map_or(self.start, |run| run.segment_of(run.batches(now) - 1).point);
        self.end(now).position - base.max(self.start).position
    }

    pub(crate) fn segments(&self, now: Timestamp) -> impl Iterator<Item = Segment> {
        let later_starts = self.runs.iter().flat_map(move |run| {
            run.openers(self.start.position, now).map(|index| run.point(index))
        });
        let ends = later_starts.filter(|&start| start > self.start).chain([self.end(now)]);
        ends.scan(self.start, move |base, end| {
            Some(self.segment(std::mem::replace(base, end), end, now))
        })
    }

    /// Drops all but the oldest `count` segments.
    pub(crate) fn keep_segments(&mut self, count: usize, now: Timestamp) {
        let first_dropped = self.segments(now).nth(count);
        if let Some(segment) = first_dropped {
            self.truncate(self.point_of(segment.base_offset, now), now);
        }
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
        let size = end.position - base.position;
        Segment { base_offset: base.offset, end_offset: end.offset, size, batches, last_written }
    }

    /// Where the log would start once the segments beyond the limits were deleted. Only committed
    /// records go, and the active segment only if all of it may.
    pub(crate) fn retained_start(
        &self,
        max_age: Option<Duration>,
        max_size: Option<Bytes>,
        high_watermark: Offset,
        now: Timestamp,
    ) -> Point {
        let end = self.end(now);
        let by_age = max_age.map(|age| self.first_written_from(now - age, now));
        let by_size = max_size.map(|size| self.point_at(end.position - size, now));
        let needed =
            by_age.max(by_size).unwrap_or(self.start).min(self.point_of(high_watermark, now));
        match self.run_at(needed.position).filter(|_| needed < end) {
            Some(run) => run.segment_of(run.index_at(needed.position)).point.max(self.start),
            None => needed,
        }
    }
}
