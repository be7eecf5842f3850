//! Deleting old segments.

use std::rc::Rc;

use super::{Partition, Progress, Replica};
use crate::limits::MOST_LINGERING_SEGMENTS;
use crate::log::{Log, Point};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{Cause, Cluster, PartitionEvent, Timestamp};

/// Segments that are out of the log, but whose files are not yet removed.
#[derive(Debug, PartialEq)]
pub(super) struct Expired {
    log: Log,
    until: Timestamp,
}

impl Partition {
    pub(crate) fn expired_on(&self, replica: &Replica, now: Timestamp) -> Option<&Log> {
        let lingers = |expired: &&Expired| now < expired.until && replica.has_expired_files;
        self.expired.as_deref().filter(lingers).map(|expired| &expired.log)
    }
}

impl Cluster {
    pub(crate) fn plan_retention(&mut self) {
        self.timers.set_next_turn(Timer::Retention, self.settings.retention_interval, self.now);
    }

    pub(crate) fn enforce_retention(&mut self) {
        let keys = self.topics.slots().flat_map(|slot| self.topics.keys_of(slot));
        let due: Vec<_> = keys.filter_map(|key| Some((key, self.later_start(key)?))).collect();
        for (key, start) in due {
            self.expire_before(key, start);
        }
        self.plan_retention();
    }

    fn later_start(&self, key: PartitionKey) -> Option<Point> {
        let (topic, partition) = self.topics.get(key);
        let (age, size) = (topic.settings.retention_time, topic.settings.retention_size);
        let (log, now) = (&partition.log, self.now);
        partition.working_leader?;
        let start = log.retained_start(age, size, partition.high_watermark(now), now);
        (start > log.start()).then_some(start)
    }

    fn expire_before(&mut self, key: PartitionKey, start: Point) {
        let now = self.now;
        let until = now + self.topics.topic(key.topic).settings.file_delete_delay;
        self.update_partition(key, Cause::Retention, |partition| {
            let mut log = partition.log.up_to(start, now);
            log.keep_segments(MOST_LINGERING_SEGMENTS, now);
            partition.expired = Some(Rc::new(Expired { log, until }));
            partition.log.advance_start(start, now);
            for replica in &mut partition.replicas {
                replica.has_expired_files = replica.progress == Progress::Level;
                // A follower that has fallen off the start throws its log away and begins there.
                if let Progress::Behind(lag) = &mut replica.progress {
                    lag.end = lag.end.max(start);
                }
            }
        });
        let event = PartitionEvent::SegmentsExpired { new_start: start.offset };
        self.record_for(key, event, Cause::Retention);
    }
}
