//! Deleting old segments (`LogManager.cleanupLogs`).

use std::collections::BTreeSet;
use std::time::Duration;

use super::calendar::Calendar;
use super::deleted_segments::DeletedSegments;
use super::replica::{Progress, Replica};
use super::{Context, Partition, Replication};
use crate::config::LogConfig;
use crate::env::Env;
use crate::log::Point;
use crate::node::{DirIndex, Node, Nodes};
use crate::prefetch::{GROUP, prefetch_group};
use crate::timers::{Timer, is_turn};
use crate::topic::PartitionKey;
use crate::{BrokerId, Bytes, Cause, Offset, PartitionEvent, Timestamp};

/// Sets the timer for the next check that any broker makes. Those with the same interval make
/// theirs at the same moments.
pub(crate) fn plan_retention(nodes: &Nodes, env: &mut Env) {
    let brokers = nodes.values().filter(|node| node.roles().has_broker());
    for interval in brokers.map(|node| node.settings().retention_interval).collect::<BTreeSet<_>>()
    {
        env.timers.set_next_turn(Timer::Retention, interval, env.now());
    }
    let first_checks = nodes.values().map(Node::first_retention_check);
    if let Some(at) = first_checks.filter(|&at| at > env.now()).min() {
        env.timers.set_by(Timer::Retention, at);
    }
}

/// Which of a broker's threads applies retention to a log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Enforcer {
    Scheduler,
    /// That of a `compact,delete` topic, at each turn (`LogCleaner.CleanerThread.cleanFilthiestLog`).
    /// If the cleaner is dead, the scheduler does not step in.
    Cleaner,
}

impl Enforcer {
    fn of(config: &LogConfig) -> Self {
        if config.compacted && config.deletes { Self::Cleaner } else { Self::Scheduler }
    }

    fn has_turn_on(self, node: &Node, now: Timestamp) -> bool {
        match self {
            Self::Scheduler => node.checks_retention_at(now),
            Self::Cleaner => node.cleaner_backoff().is_some_and(|backoff| is_turn(backoff, now)),
        }
    }
}

/// Whether all brokers keep logs alike. A partition's leader then speaks for its followers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Defaults {
    Alike,
    MayDiffer,
}

impl Defaults {
    pub(crate) fn of(nodes: &Nodes) -> Self {
        let mut defaults =
            nodes.values().filter(|it| it.roles().has_broker()).map(Node::log_defaults);
        let first = defaults.next();
        if defaults.all(|it| Some(it) == first) { Self::Alike } else { Self::MayDiffer }
    }
}

/// Segments that a broker's retention has found too old or too many.
pub(crate) struct Expiry {
    key: PartitionKey,
    /// The leader's go from all replicas; a follower's only from its own.
    broker: BrokerId,
    /// Where the log is to start.
    start: Point,
}

impl Partition {
    /// The greatest age and size that a broker leaves its log.
    pub(super) fn limits(&self, config: &LogConfig) -> (Option<Duration>, Option<Bytes>) {
        match config.retention() {
            (None, None) if config.compacted => (None, self.compacted_size),
            limits => limits,
        }
    }

    /// The replicas whose brokers' retention must be looked at. None acts without a working leader.
    fn deciding(&self, defaults: Defaults) -> impl Iterator<Item = &Replica> {
        let decides = move |replica: &&Replica| {
            self.working_leader
                .is_some_and(|leader| defaults == Defaults::MayDiffer || leader == replica.broker)
        };
        self.replicas.iter().filter(decides)
    }

    /// Where a replica's retention would have its log start, if that is later than it does.
    fn later_start(&self, replica: &Replica, config: &LogConfig, now: Timestamp) -> Option<Point> {
        let ((age, size), end) = (self.limits(config), replica.end(&self.log, now));
        // The limit on size is on what this replica has, which may be less than the whole.
        let size = size.map(|size| size + (self.log.end(now).position - end.position));
        let committed_up_to = |wanted: Offset| match wanted <= self.committed {
            true => wanted.min(end.offset),
            false => self.high_watermark_of(replica, now),
        };
        let start = self.log.retained_start(age, size, committed_up_to, now);
        (start > replica.start(&self.log)).then_some(start)
    }

    /// Drops what lies before `start` from the log that the replicas share.
    pub(super) fn advance_start(&mut self, start: Point, now: Timestamp) {
        self.log.advance_start(start, now);
        for replica in &mut self.replicas {
            // A follower that has fallen off the start throws its log away and begins there
            // (`AbstractFetcherThread.handleOutOfRangeError`).
            if let Progress::Behind(lag) = &mut replica.progress {
                (lag.end, lag.partial) = (lag.end, lag.partial).max((start, Bytes(0)));
            }
        }
    }
}

impl Replication {
    /// Has old segments of a partition go, while its topic is only compacted, so that it stays
    /// about this large. It takes effect at the partition's next edit.
    pub(crate) fn keep_compacted_to(&mut self, key: PartitionKey, size: Bytes) {
        self.partition_mut(key).compacted_size = Some(size);
    }

    /// Puts a partition into the calendar, unless it is there for a time that is soon enough.
    pub(crate) fn plan_expiry(
        &mut self,
        key: PartitionKey,
        defaults: Defaults,
        cx: &mut Context<'_>,
    ) {
        let partition = &mut self.topics[key.topic][key.place()];
        fn tighter<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
            one.into_iter().chain(other).min()
        }
        let topic = cx.metadata.topic(key.topic).settings();
        let limits = partition.deciding(defaults).fold((None, None), |(age, size), replica| {
            let own = partition.limits(&cx.nodes[replica.broker].log_config(topic));
            (tighter(age, own.0), tighter(size, own.1))
        });
        let page = partition.log.earliest_expiry(limits, cx.env.now()).map(Calendar::page_of);
        let Some((page, leader)) = page.zip(partition.working_leader) else { return };
        let enforcer = Enforcer::of(&cx.nodes[leader].log_config(topic));
        if partition.expiry.is_none_or(|(old, whose)| page < old || whose != enforcer) {
            partition.expiry = Some((page, enforcer));
            self.calendar_of(enforcer).add(page, key);
        }
        if let (Enforcer::Cleaner, Some(backoff)) = (enforcer, cx.nodes[leader].cleaner_backoff()) {
            cx.env.timers.set_next_turn(Timer::Cleaner, backoff, page.max(cx.env.now()));
        }
    }

    /// Sets the timer for the first page of the cleaners' calendar. Call it after each of their turns.
    pub(crate) fn plan_cleaner_retention(&self, cx: &mut Context<'_>) {
        let Some(page) = self.cleaner_retention.first_page() else { return };
        for backoff in cx.nodes.values().filter_map(Node::cleaner_backoff).collect::<BTreeSet<_>>()
        {
            cx.env.timers.set_next_turn(Timer::Cleaner, backoff, page.max(cx.env.now()));
        }
    }

    /// Has retention come back only to the partitions that are being copied. The others then grow
    /// without limit.
    pub(crate) fn confine_retention_to_copies(&mut self) {
        (self.retention, self.cleaner_retention) = Default::default();
        for key in self.copying() {
            if let Some((page, enforcer)) = self.partition(key).expiry {
                self.calendar_of(enforcer).add(page, key);
            }
        }
    }

    fn calendar_of(&mut self, enforcer: Enforcer) -> &mut Calendar {
        match enforcer {
            Enforcer::Scheduler => &mut self.retention,
            Enforcer::Cleaner => &mut self.cleaner_retention,
        }
    }

    /// Takes the partitions that are due out of the calendar. Each must be planned for again.
    pub(crate) fn due_for_retention(
        &mut self,
        enforcer: Enforcer,
        now: Timestamp,
    ) -> Vec<PartitionKey> {
        let mut entries = self.calendar_of(enforcer).take_due(now);
        entries.retain(|(_, key)| self.topics.contains(key.topic));
        let mut due = Vec::new();
        for group in entries.chunks(GROUP) {
            let keys = group.iter().map(|&(_, key)| key);
            prefetch_group(keys, |key, hop| self.prefetch_partition_alone(key, hop));
            for &(page, key) in group {
                if self.partition(key).expiry == Some((page, enforcer)) {
                    self.partition_mut(key).expiry = None;
                    due.push(key);
                }
            }
        }
        due
    }

    /// Adds to `found` what those of a partition's brokers whose turn it is find to delete.
    pub(crate) fn find_expiries(
        &self,
        key: PartitionKey,
        defaults: Defaults,
        found: &mut Vec<Expiry>,
        cx: &Context<'_>,
    ) {
        let (partition, now) = (self.partition(key), cx.env.now());
        let Some(leader) = partition.working_leader else { return };
        let topic = cx.metadata.topic(key.topic).settings();
        let retention_of = |id| cx.nodes[id].log_config(topic).retention();
        let expiry = |replica: &Replica| {
            let (broker, node) = (replica.broker, &cx.nodes[replica.broker]);
            let acts_alone = || {
                retention_of(broker) != retention_of(leader)
                    && partition.is_followed_by(replica, cx.nodes)
            };
            let acts = (broker == leader || acts_alone())
                && Enforcer::of(&node.log_config(topic)).has_turn_on(node, now);
            let replica = acts.then(|| self.up_to_date(replica, &partition.log, now))?;
            Some(Expiry {
                key,
                broker,
                start: partition.later_start(&replica, &node.log_config(topic), now)?,
            })
        };
        found.extend(partition.deciding(defaults).filter_map(expiry));
    }

    /// Deletes expired segments without a whole edit, which no rate needs unless the log is left
    /// empty. `None` if it would be. The partition's clients must have been settled.
    pub(crate) fn trim(
        &mut self,
        expiry: &Expiry,
        cx: &mut Context<'_>,
    ) -> Option<Vec<(BrokerId, DirIndex)>> {
        let partition = &mut self.topics[expiry.key.topic][expiry.key.place()];
        let now = cx.env.now();
        if expiry.start >= partition.log.end(now) {
            return None;
        }
        // The log may not start beyond what is written down as committed. And how far a detached
        // replica agrees with the log may depend on what is about to be deleted.
        let is_detached = |it: &Replica| matches!(it.progress, Progress::Detached { .. });
        if partition.committed < expiry.start.offset || partition.replicas.iter().any(is_detached) {
            partition.committed = partition.high_watermark(now);
        }
        let needs_no_queue = |replica: &Replica| match &replica.progress {
            Progress::Behind(lag) => lag.in_flow.is_some() && replica.future.is_none(),
            Progress::CaughtUp | Progress::Detached { .. } => true,
        };
        if partition.working_leader == Some(expiry.broker)
            && partition.replicas.iter().all(needs_no_queue)
        {
            for replica in &mut partition.replicas {
                if let (Some(flows), Progress::Behind(lag)) =
                    (&mut self.flows, &mut replica.progress)
                {
                    flows.skip_to(expiry.start, (expiry.key, &partition.log), lag, cx.env);
                }
            }
            return Some(self.delete_segments(expiry, cx));
        }
        self.leave_queues(expiry.key, cx.env);
        let failed = self.delete_segments(expiry, cx);
        self.join_queues(expiry.key, cx);
        self.plan_fetching(cx.env);
        Some(failed)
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
            let delay = cx.log_config(key, Some(broker)).file_delete_delay;
            partition.deleted_segments =
                Some(DeletedSegments::before(start, &partition.log, delay, now));
            partition.advance_start(start, now);
            PartitionEvent::SegmentsExpired { new_start }
        } else {
            PartitionEvent::FollowerSegmentsExpired { broker, new_start }
        };
        let mut failed = Vec::new();
        for replica in partition.replicas.iter_mut().filter(|it| leads || it.broker == broker) {
            if leads {
                replica.has_deleted_segments = replica.is_caught_up();
                // Only the files of a replica's last deletion are kept track of.
                if let Some(missing) =
                    replica.missing.as_mut().filter(|_| replica.has_deleted_segments)
                {
                    missing.outdated = None;
                }
            } else {
                replica.set_start(start);
            }
            if replica.missing.is_some()
                && replica.is_in_service(cx.nodes)
                && replica.fails_to_delete_before(new_start)
            {
                failed.push((replica.broker, replica.dir));
            }
        }
        cx.record(key, event, Cause::Retention);
        failed
    }
}
