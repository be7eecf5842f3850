//! Making the brokers do what the controller has decided, as far as each of them can
//! (`ReplicaManager.applyDelta`).

use std::rc::Rc;

use super::deleted_segments::DeletedSegments;
use super::fetcher::Listed;
use super::replica::{Lag, Progress, Replica};
use super::{Context, Network, Partition, Replication, Withdrawn};
use crate::log::{Log, Point};
use crate::node::Nodes;
use crate::roster::Roster;
use crate::topic::PartitionKey;
use crate::{BrokerId, Cause, LeaderEpoch, Offset, PartitionEvent, Timestamp};

/// One broker's term as a partition's leader.
pub(super) type Leadership = (BrokerId, LeaderEpoch);

/// How a new leader's log compares with the last leader's. Whatever lay beyond `kept` is lost.
#[derive(Clone, Copy)]
pub(crate) struct LostRecords {
    pub kept: Offset,
    pub old_high_watermark: Offset,
    pub old_end: Offset,
}

impl Replication {
    /// Brings a partition into line with the metadata, and with which brokers and dirs are in
    /// service. Each step needs the one before it: a replica must exist before it can lead, and
    /// followers truncate to the log that the leader has brought.
    pub(crate) fn reconcile(
        &mut self,
        &Withdrawn { key, leadership }: &Withdrawn,
        cause: Cause,
        cx: &mut Context<'_>,
    ) -> Option<LostRecords> {
        let partition = &mut self.topics[key.topic][key.place()];
        partition.state = cx.metadata.partition(key).clone();
        partition.create_and_retire_replicas(key, cause, cx);
        let lost = partition.make_leader(leadership, cx.nodes, cx.env.now());
        if let Some(LostRecords { kept: from, old_high_watermark: to, .. }) = lost
            && from < to
        {
            cx.record(key, PartitionEvent::RecordsLost { from, to }, cause);
        }
        partition.make_followers(key, cause, cx);
        partition.apply_settings(key, cx);
        if partition.working_leader.is_some() && partition.working_leadership() != leadership {
            partition.silence_throttled_followers(&self.networks, cx.env.now());
        }
        if cfg!(debug_assertions) {
            partition.assert_invariants(key, cx.nodes, cx.env.now());
        }
        lost
    }

    /// Takes a replica from a withdrawn partition, and leaves its directory on disk.
    pub(crate) fn retire_replica(
        &mut self,
        key: PartitionKey,
        broker: BrokerId,
        cause: Cause,
        cx: &mut Context<'_>,
    ) {
        self.partition_mut(key).retire_replica(key, broker, cause, cx);
    }

    /// Takes a replica from a withdrawn partition, and leaves no trace of it.
    pub(crate) fn destroy_replica(
        &mut self,
        key: PartitionKey,
        broker: BrokerId,
        nodes: &mut Nodes,
    ) {
        if let Some(replica) = self.partition_mut(key).take_replica(broker) {
            nodes[broker].remove_replica(key, replica.dir);
        }
    }
}

impl Replica {
    pub(crate) fn is_in_service(&self, nodes: &Nodes) -> bool {
        nodes[self.broker].serves(self.dir)
    }

    /// Whether it is in service and, if there is a working leader that took over at `led_since`,
    /// can fetch from that.
    fn can_follow(&self, leader: Option<BrokerId>, led_since: Timestamp, nodes: &Nodes) -> bool {
        let known_since = led_since.max(self.created());
        self.is_in_service(nodes)
            && leader.is_none_or(|id| nodes[self.broker].finds_leader(id, known_since))
    }
}

impl Partition {
    pub(super) fn is_followed_by(&self, replica: &Replica, nodes: &Nodes) -> bool {
        replica.can_follow(self.working_leader, self.led_since, nodes)
    }

    pub(crate) fn idle_followers(&self, nodes: &Nodes) -> impl Iterator<Item = BrokerId> {
        self.replicas.iter().filter(|it| !self.is_followed_by(it, nodes)).map(|it| it.broker)
    }

    pub(super) fn working_leadership(&self) -> Option<Leadership> {
        self.working_leader.map(|id| (id, self.state.leader_epoch))
    }

    fn retire_replica(
        &mut self,
        key: PartitionKey,
        broker: BrokerId,
        cause: Cause,
        cx: &mut Context<'_>,
    ) {
        if let Some(replica) = self.take_replica(broker) {
            replica.retire(key, cx.metadata.topic(key.topic), &self.log, cause, cx);
        }
    }

    /// A broker that is out of service does neither until it is back.
    fn create_and_retire_replicas(
        &mut self,
        key: PartitionKey,
        cause: Cause,
        cx: &mut Context<'_>,
    ) {
        let (state, now) = (self.state.clone(), cx.env.now());
        // The event of a topic's creation stands for those of its first replicas.
        let is_new = state.partition_epoch == 0 && self.replicas.is_empty();
        while let Some(unwanted) = (self.replicas.iter())
            .find(|it| !state.replicas.contains(&it.broker) && it.is_in_service(cx.nodes))
        {
            self.retire_replica(key, unwanted.broker, cause, cx);
        }
        for &broker in &state.replicas {
            if self.replica(broker).is_some() || !cx.nodes[broker].can_create_replica(key) {
                continue;
            }
            let dir = cx.nodes[broker].take_dir_for_new_replica(key);
            cx.nodes[broker].add_replica(key, dir);
            let empty = Progress::Detached { log: Rc::default(), caught_up_at: now };
            self.replicas.push(Replica::new(broker, dir, empty, now));
            if !is_new {
                cx.record(key, PartitionEvent::ReplicaCreated { broker }, cause);
            }
        }
    }

    /// Sets the leader to work, if it is in service (`Partition.makeLeader`).
    fn make_leader(
        &mut self,
        before: Option<Leadership>,
        nodes: &Nodes,
        now: Timestamp,
    ) -> Option<LostRecords> {
        let leader = self.state.leader.and_then(|id| self.replica(id));
        let leader = leader.filter(|replica| replica.is_in_service(nodes));
        let own_log = leader.filter(|it| !it.is_caught_up()).map(|it| it.own_log(&self.log, now));
        let own_start = leader.map(|replica| replica.start(&self.log));
        self.working_leader = leader.map(|replica| replica.broker);
        // Followers take their leader's log start offset for their own (`Partition.appendRecordsToFollower`).
        if let Some(start) =
            own_start.filter(|&start| own_log.is_none() && start > self.log.start())
        {
            self.advance_start(start, now);
        }
        let lost = own_log.map(|log| self.adopt_log(log, now));
        if self.working_leader.is_some() && self.working_leadership() != before {
            self.epoch_start = self.log.end(now).offset;
            // A leader that has only a new epoch keeps what it knows of its followers.
            if before.map(|(leader, _)| leader) != self.working_leader {
                self.led_since = now;
            }
        }
        lost
    }

    /// A new leader's own log becomes the partition's, however little it holds. Every other
    /// replica keeps what it had of the old one, until it truncates.
    fn adopt_log(&mut self, log: Log, now: Timestamp) -> LostRecords {
        let lost = LostRecords {
            kept: log.agreement_with(&self.log, now).offset,
            old_high_watermark: self.committed,
            old_end: self.log.end(now).offset,
        };
        for replica in &mut self.replicas {
            match Some(replica.broker) == self.working_leader {
                true => {
                    replica.progress = Progress::CaughtUp;
                    replica.missing.iter_mut().for_each(|it| it.start = Point::default());
                }
                false => replica.detach(&self.log, now),
            }
        }
        self.committed =
            lost.kept.min(self.committed).clamp(log.start().offset, log.end(now).offset);
        (self.log, self.deleted_segments) = (log, None);
        lost
    }

    /// A follower in service first drops what the leader does not have (KIP-101), then fetches the
    /// rest. One that is out of service, or cut off, stops following.
    fn make_followers(&mut self, key: PartitionKey, cause: Cause, cx: &mut Context<'_>) {
        let (Self { replicas, log, state, working_leader, led_since, .. }, now) =
            (self, cx.env.now());
        for replica in replicas {
            if !replica.can_follow(*working_leader, *led_since, cx.nodes) {
                replica.detach(log, now);
            } else if let Progress::Detached { log: own, caught_up_at } = &replica.progress
                && working_leader.is_some()
            {
                let (agreed, own_end) = (own.agreement_with(log, now), own.end(now));
                if agreed.offset < own_end.offset {
                    let (broker, from, to) = (replica.broker, own_end.offset, agreed.offset);
                    cx.record(key, PartitionEvent::Truncated { broker, from, to }, cause);
                }
                // One outside the ISR must fetch once, even if it lacks nothing, for the leader
                // to learn so.
                let readable = log.first_readable(now);
                let end = agreed.max(readable);
                // One that ends before the log start offset begins anew there.
                let own_start = Some(if agreed < readable { readable } else { own.start() })
                    .filter(|&start| log.start() < start && start <= end);
                let outdated = (own.start() < log.start().min(own_end)).then(|| {
                    let delay = cx.log_config(key, Some(replica.broker)).file_delete_delay;
                    DeletedSegments::outdated(
                        own,
                        log.start(),
                        &cx.nodes[replica.broker],
                        delay,
                        now,
                    )
                });
                replica.progress = if end == log.end(now) && state.isr.contains(&replica.broker) {
                    Progress::CaughtUp
                } else {
                    Progress::Behind(Box::new(Lag::new(end, *caught_up_at, now)))
                };
                if outdated.is_some() {
                    replica.missing.get_or_insert_default().outdated = outdated;
                    replica.has_deleted_segments = false;
                }
                if let Some(start) = own_start {
                    replica.set_start(start);
                }
            }
        }
    }

    /// A follower's throttle spares a replica that knows itself to be in sync. Under a new leader it
    /// does not know until it has fetched, so an exceeded throttle holds it back although it is in
    /// the ISR (`ReplicaFetcherThread`, `RemoteLeaderEndPoint.shouldFollowerThrottle`).
    fn silence_throttled_followers(&mut self, networks: &Roster<Network>, now: Timestamp) {
        for replica in &mut self.replicas {
            if replica.listed.as_follower
                && replica.is_caught_up()
                && self.working_leader != Some(replica.broker)
                && networks[replica.broker].incoming.quota.was_used_up(now)
            {
                let lag = Lag::new(self.log.end(now), now, now);
                replica.progress =
                    Progress::Behind(Box::new(Lag { is_new: false, is_silent: true, ..lag }));
            }
        }
    }

    fn apply_settings(&mut self, key: PartitionKey, cx: &Context<'_>) {
        let (settings, index) = (cx.metadata.topic(key.topic).settings(), key.index);
        self.min_isr = cx.log_config(key, self.state.leader).min_isr.min(self.state.replicas.len());
        for replica in &mut self.replicas {
            replica.listed = Listed {
                as_leader: settings.throttled_leaders.names(index, replica.broker),
                as_follower: settings.throttled_followers.names(index, replica.broker),
            };
        }
    }

    /// Checks what the fields of [`Partition`] and [`Replica`] promise.
    fn assert_invariants(&self, key: PartitionKey, nodes: &Nodes, now: Timestamp) {
        assert!(self.committed <= self.log.end(now).offset, "{self:?}");
        assert!(self.min_isr <= self.state.replicas.len(), "{self:?}");
        assert!(self.working_leader.is_none_or(|id| self.state.leader == Some(id)), "{self:?}");
        for replica in &self.replicas {
            assert!(nodes[replica.broker].dir(replica.dir).holds(key), "{replica:?}");
            assert!(replica.future().is_none_or(|future| future.dir() != replica.dir));
            let leads = self.working_leader == Some(replica.broker);
            let is_sound = match &replica.progress {
                Progress::CaughtUp => replica.is_in_service(nodes),
                Progress::Behind(lag) => {
                    let within = (self.log.start()..=self.log.end(now)).contains(&lag.end);
                    replica.is_in_service(nodes) && !leads && within
                }
                Progress::Detached { .. } => {
                    !self.is_followed_by(replica, nodes) || self.working_leader.is_none()
                }
            };
            assert!(is_sound, "the replica on {} in {self:?}", replica.broker);
        }
    }
}
