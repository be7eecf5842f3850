//! Moving a replica between two disks of one broker.

use super::DirIndex;
use crate::log::Log;
use crate::partition::{Progress, Replica};
use crate::replication::FETCH_INTERVAL;
use crate::topic::PartitionKey;
use crate::{
    ApiError, BrokerId, ByteRate, Bytes, Cause, Cluster, ErrorKind, PartitionEvent, Timestamp,
    TopicPartition, Uuid,
};

/// How fast a broker copies between its disks when no throttle holds it back.
pub(super) const DISK_SPEED: ByteRate = ByteRate(250_000_000);

/// The copy that will replace a replica once it is complete.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FutureReplica {
    pub dir: DirIndex,
    pub tag: Uuid,
    /// How far it has copied.
    pub position: Bytes,
}

impl FutureReplica {
    /// What it has so far of the replica's log.
    pub(crate) fn part_of(&self, mut log: Log, now: Timestamp) -> Log {
        log.truncate(log.point_at(self.position, now), now);
        log
    }

    /// The size of that part. A log file holds only whole batches.
    pub(crate) fn size(&self, replica: &Replica, shared: &Log, now: Timestamp) -> Bytes {
        let log = match &replica.progress {
            Progress::Detached { log, .. } => log,
            _ => shared,
        };
        let end = log.point_at(self.position, now).min(replica.end(shared, now));
        end.position - log.start().position
    }
}

impl Cluster {
    pub(crate) fn move_between_dirs(
        &mut self,
        id: BrokerId,
        name: &TopicPartition,
        path: &str,
    ) -> Result<(), ApiError> {
        let broker = &self.brokers[id];
        let dir = broker.find_dir(path).ok_or(ErrorKind::LogDirNotFound)?;
        if !broker.dir(dir).online {
            return Err(ErrorKind::KafkaStorage.into());
        }
        if broker.dir(dir).cordoned {
            return Err(ErrorKind::InvalidReplicaAssignment.into());
        }
        let key = self.topics.key(name).ok_or(ErrorKind::ReplicaNotAvailable)?;
        let replica =
            self.topics.partition(key).replica(id).ok_or(ErrorKind::ReplicaNotAvailable)?;
        if !broker.serves(replica.dir) {
            return Err(ErrorKind::KafkaStorage.into());
        }
        if replica.future.as_ref().is_some_and(|future| future.dir == dir) {
            return Ok(());
        }

        let replica = replica.clone();
        if let Some(future) = self.take_future(key, id) {
            self.record_for(key, PartitionEvent::DirMoveCancelled { broker: id }, Cause::Operator);
            let whole = replica.own_log(&self.topics.partition(key).log, self.now);
            let log = future.part_of(whole, self.now);
            self.leave_behind(key, &replica, future.dir, log, Cause::Operator);
        }
        if replica.dir != dir {
            let started = PartitionEvent::DirMoveStarted { broker: id, to: path.to_owned() };
            self.record_for(key, started, Cause::Operator);
            let future = FutureReplica { dir, tag: self.random.uuid(), position: Bytes(0) };
            self.update_partition(key, Cause::Operator, |partition| {
                partition.replica_mut(id).map(|replica| replica.future.insert(Box::new(future)));
            });
        }
        Ok(())
    }

    pub(super) fn take_future(
        &mut self,
        key: PartitionKey,
        id: BrokerId,
    ) -> Option<Box<FutureReplica>> {
        self.update_partition(key, Cause::Operator, |p| p.replica_mut(id)?.future.take())
    }

    /// A broker copies one partition at a time, to its end, before it starts on the next.
    pub(crate) fn copy_between_dirs(&mut self) {
        let now = self.now;
        let mut moves = self.replication.dir_moves.clone().into_iter().peekable();
        while let Some(&(id, _)) = moves.peek() {
            let mut budget = DISK_SPEED.over(FETCH_INTERVAL);
            while let Some((_, key)) = moves.next_if(|&(broker, _)| broker == id) {
                while budget > Bytes(0)
                    && let Some(headroom) = self.brokers[id].dir_moves.headroom(now)
                    && let Some(copied) = self.copy_to_future(key, id, headroom.min(budget))
                {
                    self.brokers[id].dir_moves.charge(copied, now);
                    budget -= copied;
                }
            }
        }
    }

    /// Copies up to `wanted`, and at least one fetch's worth. Returns `None` if the move is over.
    fn copy_to_future(&mut self, key: PartitionKey, id: BrokerId, wanted: Bytes) -> Option<Bytes> {
        let (now, fetch_size) = (self.now, self.settings.fetch_size.max(wanted).max(Bytes(1)));
        let partition = self.topics.partition_mut(key);
        let (start, end) = (partition.log.start(), partition.replica(id)?.end(&partition.log, now));
        let future = partition.replica_mut(id)?.future.as_mut()?;
        let from = future.position.max(start.position);
        future.position = end.position.min(from + fetch_size);
        let copied = future.position - from;
        if future.position == end.position {
            self.swap_in_future(key, id);
        }
        Some(copied)
    }

    fn swap_in_future(&mut self, key: PartitionKey, id: BrokerId) -> Option<()> {
        let (cause, dir) = (Cause::CaughtUp(id), self.take_future(key, id)?.dir);
        let replica = self.topics.partition_mut(key).replica_mut(id)?;
        let old = replica.clone();
        (replica.dir, replica.has_expired_files) = (dir, false);
        let new_home = self.brokers[id].dir_mut(dir);
        new_home.replicas += 1;
        let completed = PartitionEvent::DirMoveCompleted { broker: id, to: new_home.path.clone() };
        self.record_for(key, completed, cause);
        self.retire(key, &old, cause);
        Some(())
    }
}
