//! Deleting old segments (`LogManager.cleanupLogs`).

use std::collections::BTreeSet;
use std::rc::Rc;

use super::replica::{Progress, Replica};
use super::{Context, Partition, Replication};
use crate::config::LogConfig;
use crate::controller::Metadata;
use crate::env::Env;
use crate::limits::MOST_LINGERING_SEGMENTS;
use crate::log::{Log, Point};
use crate::node::{DirIndex, Node, Nodes};
use crate::timers::{Timer, is_turn};
use crate::topic::PartitionKey;
use crate::{BrokerId, Cause, PartitionEvent, Timestamp};

/// Segments that are out of the log, but whose files stand until `file.delete.delay.ms` is over.
#[derive(Debug, PartialEq)]
pub(super) struct DeletedSegments {
    log: Log,
    until: Timestamp,
}

/// Sets the timer for the next check that any broker makes. Those with the same interval make
/// theirs at the same moments.
pub(crate) fn plan_retention(nodes: &Nodes, env: &mut Env) {
    let brokers = nodes.values().filter(|node| node.roles().has_broker());
    for interval in brokers.map(|node| node.settings().retention_interval).collect::<BTreeSet<_>>()
    {
        env.timers.set_next_turn(Timer::Retention, interval, env.now());
    }
}

/// Segments that a broker's retention has found too old or too many.
pub(crate) struct Expiry {
    pub key: PartitionKey,
    /// The leader's go from all replicas; a follower's only from its own.
    broker: BrokerId,
    /// Where the log is to start.
    start: Point,
}

impl Partition {
    /// The segments whose files a replica still has, with the suffix `.deleted`.
    pub(crate) fn deleted_segments_on(&self, replica: &Replica, now: Timestamp) -> Option<&Log> {
        let deleted = self.deleted_segments.as_deref()?;
        (replica.has_deleted_segments && now < deleted.until).then_some(&deleted.log)
    }

    /// Where a replica's retention would have its log start, if that is later than it does.
    fn later_start(&self, replica: &Replica, config: &LogConfig, now: Timestamp) -> Option<Point> {
        let ((age, size), committed) = (config.retention(), self.high_watermark_of(replica, now));
        // The limit on size is on what this replica has, which may be less than the whole.
        let lag = self.log.end(now).position - replica.end(&self.log, now).position;
        let start = self.log.retained_start(age, size.map(|size| size + lag), committed, now);
        (start > replica.start(&self.log)).then_some(start)
    }

    /// Drops what lies before `start` from the log that the replicas share.
    pub(super) fn advance_start(&mut self, start: Point, now: Timestamp) {
        self.log.advance_start(start, now);
        for replica in &mut self.replicas {
            // A follower that has fallen off the start throws its log away and begins there
            // (`AbstractFetcherThread.handleOutOfRangeError`).
            if let Progress::Behind(lag) = &mut replica.progress {
                lag.end = lag.end.max(start);
            }
        }
    }
}

impl Replication {
    /// What the brokers whose turn it is find to delete.
    pub(crate) fn due_for_retention(
        &self,
        metadata: &Metadata,
        nodes: &Nodes,
        now: Timestamp,
    ) -> Vec<Expiry> {
        let has_turn = nodes.map(|_, node| is_turn(node.settings().retention_interval, now));
        let mut policies = nodes.values().filter(|node| node.is_up()).map(Node::log_defaults);
        let followers_differ =
            policies.next().is_some_and(|first| policies.any(|other| other != first));
        let mut due = Vec::new();
        for slot in metadata.slots() {
            let settings = metadata.topic(slot).settings();
            for (key, partition) in metadata.keys_of(slot).zip(self.partitions(slot)) {
                let Some(leader) = partition.working_leader else { continue };
                let of_leader = nodes[leader].log_config(settings);
                for replica in &partition.replicas {
                    let broker = replica.broker;
                    let config = match broker == leader {
                        true => Some(of_leader),
                        false if !followers_differ || !replica.is_in_service(nodes) => None,
                        false => Some(nodes[broker].log_config(settings))
                            .filter(|own| own.retention() != of_leader.retention()),
                    };
                    let start = config
                        .filter(|_| has_turn[broker])
                        .and_then(|it| partition.later_start(replica, &it, now));
                    due.extend(start.map(|start| Expiry { key, broker, start }));
                }
            }
        }
        due
    }

    /// Deletes expired segments of a withdrawn partition. Returns the dirs in which that fails.
    pub(crate) fn delete_segments(
        &mut self,
        expiry: &Expiry,
        cx: &mut Context<'_>,
    ) -> Vec<(BrokerId, DirIndex)> {
        let &Expiry { key, broker, start } = expiry;
        let (partition, now) = (self.partition_mut(key), cx.env.now());
        let leads = partition.working_leader == Some(broker);
        // An earlier expiry of the same check may have gone further.
        if start <= partition.log.start() {
            return Vec::new();
        }
        let new_start = start.offset;
        let event = if leads {
            let mut log = partition.log.up_to(start, now);
            log.keep_segments(MOST_LINGERING_SEGMENTS, now);
            let until = now + cx.log_config(key, Some(broker)).file_delete_delay;
            partition.deleted_segments = Some(Rc::new(DeletedSegments { log, until }));
            partition.advance_start(start, now);
            PartitionEvent::SegmentsExpired { new_start }
        } else {
            PartitionEvent::FollowerSegmentsExpired { broker, new_start }
        };
        let mut failed = Vec::new();
        for replica in partition.replicas.iter_mut().filter(|it| leads || it.broker == broker) {
            if leads {
                replica.has_deleted_segments = replica.is_caught_up();
            } else {
                replica.set_start(start);
            }
            if replica.is_in_service(cx.nodes) && replica.fails_to_delete_before(new_start) {
                failed.push((replica.broker, replica.dir));
            }
        }
        cx.record(key, event, Cause::Retention);
        failed
    }
}
