//! Deleting old segments (`LogManager.cleanupLogs`).

use std::rc::Rc;

use super::replica::{Progress, Replica};
use super::{Context, Partition, Replication};
use crate::config::{BrokerSettings, TopicSettings};
use crate::controller::Metadata;
use crate::env::Env;
use crate::limits::MOST_LINGERING_SEGMENTS;
use crate::log::{Log, Point};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{Cause, PartitionEvent, Timestamp};

/// Segments that are out of the log, but whose files stand until `file.delete.delay.ms` is over.
#[derive(Debug, PartialEq)]
pub(super) struct DeletedSegments {
    log: Log,
    until: Timestamp,
}

/// Sets the timer for the next check. All brokers make theirs at the same moment.
pub(crate) fn plan_retention(settings: &BrokerSettings, env: &mut Env) {
    env.timers.set_next_turn(Timer::Retention, settings.retention_interval, env.now());
}

impl Partition {
    /// The segments whose files a replica still has, with the suffix `.deleted`.
    pub(crate) fn deleted_segments_on(&self, replica: &Replica, now: Timestamp) -> Option<&Log> {
        let deleted = self.deleted_segments.as_deref()?;
        (replica.has_deleted_segments && now < deleted.until).then_some(&deleted.log)
    }

    /// Where retention would have the log start, if that is later than it does.
    fn later_start(&self, settings: &TopicSettings, now: Timestamp) -> Option<Point> {
        self.working_leader?;
        let (age, size) = (settings.retention_time, settings.retention_size);
        let start = self.log.retained_start(age, size, self.high_watermark(now), now);
        (start > self.log.start()).then_some(start)
    }
}

impl Replication {
    /// The partitions that have segments to delete, each with where its log is to start.
    pub(crate) fn due_for_retention(
        &self,
        metadata: &Metadata,
        now: Timestamp,
    ) -> Vec<(PartitionKey, Point)> {
        let mut due = Vec::new();
        for slot in metadata.slots() {
            let settings = metadata.topic(slot).settings();
            for (key, partition) in metadata.keys_of(slot).zip(self.partitions(slot)) {
                if let Some(start) = partition.later_start(settings, now) {
                    due.push((key, start));
                }
            }
        }
        due
    }

    /// Deletes the segments of a withdrawn partition that lie before `start`.
    pub(crate) fn delete_segments(
        &mut self,
        key: PartitionKey,
        start: Point,
        cx: &mut Context<'_>,
    ) {
        let (partition, now) = (self.partition_mut(key), cx.env.now());
        let mut log = partition.log.up_to(start, now);
        log.keep_segments(MOST_LINGERING_SEGMENTS, now);
        let until = now + cx.metadata.topic(key.topic).settings().file_delete_delay;
        partition.deleted_segments = Some(Rc::new(DeletedSegments { log, until }));
        partition.log.advance_start(start, now);
        for replica in &mut partition.replicas {
            replica.has_deleted_segments = replica.is_caught_up();
            // A follower that has fallen off the start throws its log away and begins there
            // (`AbstractFetcherThread.handleOutOfRangeError`).
            if let Progress::Behind(lag) = &mut replica.progress {
                lag.end = lag.end.max(start);
            }
        }
        let event = PartitionEvent::SegmentsExpired { new_start: start.offset };
        cx.record(key, event, Cause::Retention);
    }
}
