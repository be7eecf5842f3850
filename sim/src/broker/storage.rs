//! A broker's housekeeping: formatting, clearing away old replicas, and running out of room.

use std::collections::BTreeMap;
use std::time::Duration;

use super::dir_moves::DISK_SPEED;
use super::{Broker, DirIndex, Fate, Leftover};
use crate::controller::Proposal;
use crate::log::Log;
use crate::partition::{Progress, Replica};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{BrokerEvent, BrokerId, Bytes, Cause, Cluster, PartitionEvent, Process, Timestamp};

/// A full disk is noticed within this time.
const DISK_CHECK_RESOLUTION: Duration = Duration::from_secs(1);

impl Broker {
    fn deletion_from(&self, now: Timestamp) -> Fate {
        Fate::Deleted { gone_at: now + self.delete_delay }
    }

    /// Those that it can get at: it does not touch an offline dir.
    fn leftovers_mut(&mut self) -> impl Iterator<Item = &mut Leftover> {
        self.dirs.iter_mut().filter(|dir| dir.online).flat_map(|dir| &mut dir.leftovers)
    }
}

impl Cluster {
    pub(super) fn format_empty_dirs(&mut self, id: BrokerId) {
        for index in (0..self.brokers[id].dirs.len()).map(DirIndex) {
            if self.brokers[id].dir(index).id.is_none() {
                let directory_id = self.random.uuid();
                let dir = self.brokers[id].dir_mut(index);
                dir.id = Some(directory_id);
                let path = dir.path.clone();
                self.record_of(id, BrokerEvent::LogDirFormatted { path }, Cause::Operator);
            }
        }
    }

    /// Turns a replica that its partition has let go of into a leftover.
    pub(crate) fn retire(&mut self, key: PartitionKey, replica: &Replica, cause: Cause) {
        let log = replica.own_log(&self.topics.partition(key).log, self.now);
        self.brokers[replica.broker].dir_mut(replica.dir).replicas -= 1;
        if let Some(future) = &replica.future {
            self.leave_behind(
                key,
                replica,
                future.dir,
                future.part_of(log.clone(), self.now),
                cause,
            );
        }
        self.leave_behind(key, replica, replica.dir, log, cause);
    }

    pub(super) fn leave_behind(
        &mut self,
        key: PartitionKey,
        replica: &Replica,
        dir: DirIndex,
        log: Log,
        cause: Cause,
    ) {
        let broker = &self.brokers[replica.broker];
        let (fate, tag) = match &replica.future {
            _ if broker.serves(dir) => (broker.deletion_from(self.now), self.random.uuid()),
            Some(future) if future.dir == dir => (Fate::UnnoticedFuture, future.tag),
            _ => (Fate::Unnoticed, self.random.uuid()),
        };
        let leftover = Leftover {
            partition: self.topics.name(key),
            topic_id: self.topics.topic(key.topic).id,
            created: replica.created,
            log,
            tag,
            fate,
        };
        if let Fate::Deleted { gone_at } = fate {
            self.timers.set_by(Timer::DirCleanup(replica.broker), gone_at);
            let (broker, dir_name) = (replica.broker, leftover.dir_name());
            self.record_for(key, PartitionEvent::ReplicaRetired { broker, dir_name }, cause);
        }
        self.brokers[replica.broker].dir_mut(dir).leftovers.push(leftover);
    }

    /// At start-up a broker cannot tell why it has a replica that the metadata does not give it,
    /// so it renames it and keeps it.
    pub(super) fn set_aside_strays(&mut self, id: BrokerId) {
        let cause = Cause::StartUp(id);
        let unassigned = self.topics.keys_where(|partition| {
            partition.replica(id).is_some() && !partition.state.replicas.contains(&id)
        });
        for key in unassigned {
            if let Some(replica) = self.update_partition(key, cause, |p| p.take_replica(id)) {
                self.retire(key, &replica, cause);
            }
        }
        let deletion = self.brokers[id].deletion_from(self.now);
        self.rename_unnoticed(id, Fate::Stray, cause);
        let unfinished = self.brokers[id].leftovers_mut().filter(|old| old.fate != Fate::Stray);
        unfinished.for_each(|old| old.fate = deletion);
    }

    fn rename_unnoticed(&mut self, id: BrokerId, fate: Fate, cause: Cause) {
        let unnoticed = (self.brokers[id].leftovers_mut())
            .filter(|old| matches!(old.fate, Fate::Unnoticed | Fate::UnnoticedFuture));
        let rename = |old: &mut Leftover| {
            old.fate = fate;
            let event = PartitionEvent::ReplicaRetired { broker: id, dir_name: old.dir_name() };
            crate::EventKind::Partition(old.partition.clone(), event)
        };
        for event in unnoticed.map(rename).collect::<Vec<_>>() {
            self.record(event, cause);
        }
    }

    pub(super) fn resume_housekeeping(&mut self, id: BrokerId) {
        let deletion = self.brokers[id].deletion_from(self.now);
        self.rename_unnoticed(id, deletion, Cause::Resumption(id));
        self.clear_deleted_dirs(id);
        self.check_disks_soon();
    }

    pub(crate) fn clear_deleted_dirs(&mut self, id: BrokerId) {
        let now = self.now;
        let gone_at = |old: &Leftover| match old.fate {
            Fate::Deleted { gone_at } => Some(gone_at),
            Fate::Unnoticed | Fate::UnnoticedFuture | Fate::Stray => None,
        };
        let broker = &mut self.brokers[id];
        if !broker.is_up() {
            return;
        }
        for dir in broker.dirs.iter_mut().filter(|dir| dir.online) {
            dir.leftovers.retain(|old| gone_at(old).is_none_or(|at| at > now));
        }
        if let Some(next) = broker.leftovers_mut().filter_map(|old| gone_at(old)).min() {
            self.timers.set(Timer::DirCleanup(id), next);
        }
    }

    /// The bytes in each log dir of each broker.
    pub(crate) fn use_of_every_dir(&self) -> BTreeMap<BrokerId, Vec<Bytes>> {
        let now = self.now;
        let leftovers = |broker: &Broker| {
            let dirs = broker.dirs.iter();
            dirs.map(|dir| dir.leftovers.iter().map(|old| old.log.size(now)).sum()).collect()
        };
        let mut used: Vec<Vec<Bytes>> = self.brokers.iter().map(leftovers).collect();
        for partition in self.topics.iter().flat_map(|topic| &topic.partitions) {
            let whole = partition.log.size(now);
            for replica in &partition.replicas {
                let dirs = &mut used[self.brokers.place_of(replica.broker)];
                let size = match replica.progress {
                    Progress::Level => whole,
                    _ => replica.size(&partition.log, now),
                };
                let expired =
                    partition.expired_on(replica, now).map_or(Bytes(0), |log| log.size(now));
                dirs[replica.dir.0] += size + expired;
                if let Some(future) = &replica.future {
                    dirs[future.dir.0] += future.size(replica, &partition.log, now);
                }
            }
        }
        self.brokers.iter().map(|broker| broker.id).zip(used).collect()
    }

    /// For when data may arrive faster than the last check reckoned.
    pub(crate) fn check_disks_soon(&mut self) {
        self.timers.set_by(Timer::DiskCheck, self.now + DISK_CHECK_RESOLUTION);
    }

    /// For data that lands in an instant, on top of all that the last check reckoned with.
    pub(crate) fn check_disks_sooner_by(&mut self, burst: Bytes) {
        let worth = Duration::from_millis(burst.0.div_ceil(DISK_SPEED.0 / 1000));
        self.timers.hasten(Timer::DiskCheck, worth, self.now + DISK_CHECK_RESOLUTION);
    }

    /// A copy that ends between two checks must not join the ISR from a disk that it overfilled.
    pub(crate) fn check_disks_if_near(&mut self) {
        if self.timers.is_due_by(Timer::DiskCheck, self.now + DISK_CHECK_RESOLUTION) {
            self.timers.cancel(Timer::DiskCheck);
            self.check_disks();
        }
    }

    /// Fails the dirs that are full, and sleeps until the next could be, at the worst.
    pub(crate) fn check_disks(&mut self) {
        for (id, dirs) in self.use_of_every_dir() {
            for (index, used) in dirs.into_iter().enumerate() {
                let (broker, index) = (&self.brokers[id], DirIndex(index));
                if !broker.serves(index) {
                    continue;
                }
                let free = broker.dir(index).capacity - used;
                if free == Bytes(0) {
                    self.fail_dir(id, index, Cause::DiskFull(id));
                } else {
                    let fastest = broker.incoming.bandwidth + broker.incoming.steady + DISK_SPEED;
                    let soonest =
                        Duration::from_secs(free.0 / fastest.0).max(DISK_CHECK_RESOLUTION);
                    self.timers.set_by(Timer::DiskCheck, self.now + soonest);
                }
            }
        }
    }

    /// A broker goes on without a failed dir, but halts when it has lost the first, which holds
    /// its copy of the cluster's metadata.
    pub(super) fn fail_dir(&mut self, id: BrokerId, index: DirIndex, cause: Cause) {
        let path = self.brokers[id].dir(index).path.clone();
        self.record_of(id, BrokerEvent::LogDirFailed { path }, cause);
        if index == DirIndex(0) {
            return self.end_process(id, Process::Crashed, cause);
        }
        self.brokers[id].dir_mut(index).online = false;
        self.refresh_partitions_of(id, cause);
        let on_dir = |replica: &Replica| replica.dir == index;
        for key in self.topics.keys_where(|partition| partition.replica(id).is_some_and(on_dir)) {
            self.change_partition(key, &Proposal::Remove(id), cause);
        }
    }
}
