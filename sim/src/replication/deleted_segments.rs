//! Segments that are out of the log, but whose files stand until `file.delete.delay.ms` is over.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Duration;

use super::Partition;
use super::replica::Replica;
use crate::Timestamp;
use crate::limits::MOST_LINGERING_SEGMENTS;
use crate::log::{Log, Point};
use crate::node::Node;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct DeletedSegments {
    contents: Contents,
    until: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
enum Contents {
    Copied(Rc<Log>),
    /// They lie from here to the start of the partition's log, whose first run still describes
    /// them. Most deletions are like this, and over before anybody looks, so they cost no copy.
    InFirstRun(Point),
}

fn copy_of(log: &Log, end: Point, now: Timestamp) -> Log {
    log.first_segments(end, MOST_LINGERING_SEGMENTS, now)
}

impl DeletedSegments {
    /// What a partition's log has before `start`, to which it is about to be cut.
    pub(super) fn before(start: Point, log: &Log, delay: Duration, now: Timestamp) -> Self {
        let contents = match log.first_run_outlasts(start, now) {
            true => Contents::InFirstRun(log.start()),
            false => Contents::Copied(Rc::new(copy_of(log, start, now))),
        };
        Self { contents, until: now + delay }
    }

    /// What a follower that comes back has from before its leader's `start`. It goes at the
    /// broker's next check, unless all of it does at once (`UnifiedLog.truncateFullyAndStartAt`).
    pub(super) fn outdated(
        own: &Log,
        start: Point,
        node: &Node,
        delay: Duration,
        now: Timestamp,
    ) -> Self {
        let end = own.end(now);
        let contents = Contents::Copied(Rc::new(copy_of(own, start.min(end), now)));
        let deleted = if end < start { now } else { node.first_retention_check().max(now) };
        Self { contents, until: deleted + delay }
    }

    /// `None` once the files are gone.
    fn log(&self, shared: &Log, now: Timestamp) -> Option<Cow<'_, Log>> {
        (now < self.until).then(|| match &self.contents {
            Contents::Copied(log) => Cow::Borrowed(&**log),
            &Contents::InFirstRun(start) => {
                Cow::Owned(copy_of(&shared.first_run_from(start), shared.start(), now))
            }
        })
    }
}

impl Partition {
    /// The segments whose files a replica still has, with the suffix `.deleted`.
    pub(crate) fn deleted_segments_on<'a>(
        &'a self,
        replica: &'a Replica,
        now: Timestamp,
    ) -> Option<Cow<'a, Log>> {
        let shared = self.deleted_segments.as_ref().filter(|_| replica.has_deleted_segments);
        let own = replica.missing.as_ref().and_then(|it| it.outdated.as_ref());
        own.into_iter().chain(shared).find_map(|it| it.log(&self.log, now))
    }

    /// Has the last deletion no longer depend on the log. Call it before the log is edited.
    pub(super) fn copy_deleted_segments(&mut self, now: Timestamp) {
        self.deleted_segments.take_if(|deleted| deleted.until <= now);
        if let Some(deleted) = &mut self.deleted_segments
            && let Some(Cow::Owned(log)) = deleted.log(&self.log, now)
        {
            deleted.contents = Contents::Copied(Rc::new(log));
        }
    }
}
