//! The replicas as files: where they lie, and how much room they take. Only `.log` files count.

use super::partitions::Partitions;
use super::replica::{Progress, Replica};
use super::{Partition, Replication};
use crate::controller::Metadata;
use crate::node::{DirIndex, Node, Nodes, suffixed_name};
use crate::roster::Roster;
use crate::topic::PartitionKey;
use crate::{BrokerId, Bytes, Timestamp, TopicPartition};

/// The directory of a replica that is in use.
pub(crate) struct ReplicaDir {
    pub key: PartitionKey,
    pub is_future: bool,
}

fn leftovers_by_dir(node: &Node, now: Timestamp) -> Vec<Bytes> {
    node.dirs().map(|(_, dir)| dir.size_of_leftovers(now)).collect()
}

impl Replication {
    /// Adds a replica's files to the figures for its node's dirs, given the size of the whole log.
    /// Returns how much of that log it has.
    #[inline]
    fn add_files_of(
        &self,
        (partition, replica): (&Partition, &Replica),
        whole: Bytes,
        dirs: &mut [Bytes],
        is_down: impl FnOnce() -> bool,
        now: Timestamp,
    ) -> Bytes {
        let log = &partition.log;
        let size = match &replica.missing {
            None if replica.is_caught_up() => whole,
            Some(_) if is_down() => replica.size(log, now) - replica.size_of_deleted_logs(),
            _ => self.size_of(replica, partition, now),
        };
        let deleted = partition.deleted_segments_on(replica, now);
        dirs[replica.dir.0] += size + deleted.map_or(Bytes(0), |log| log.size(now));
        if let Some(future) = &replica.future {
            dirs[future.dir().0] += future.size(&self.up_to_date(replica, log, now), log, now);
        }
        size
    }

    /// Finds the entry of a broker's log dir that has this name, if it is a replica in use.
    pub(crate) fn find_replica_dir(
        &self,
        broker: BrokerId,
        dir: DirIndex,
        name: &str,
        metadata: &Metadata,
    ) -> Option<ReplicaDir> {
        let future_of = name.strip_suffix("-future").and_then(|rest| rest.rsplit_once('.'));
        let partition: TopicPartition = future_of.map_or(name, |(stem, _)| stem).parse().ok()?;
        let key = metadata.key(&partition)?;
        let replica = self.partition(key).replica(broker)?;
        let future = replica.future().filter(|future| future.dir() == dir);
        let is_there = match future {
            Some(future) => name == suffixed_name(&partition, future.tag(), "future"),
            None => replica.dir == dir && name == partition.to_string(),
        };
        is_there.then_some(ReplicaDir { key, is_future: future.is_some() })
    }

    /// The bytes in each log dir of one node.
    pub(crate) fn disk_use_of(&self, node: &Node, now: Timestamp) -> Vec<Bytes> {
        let mut dirs = leftovers_by_dir(node, now);
        for partition in self.prefetching(node.replicas()).map(|key| self.partition(key)) {
            let replica = partition.replica(node.id()).expect("a dir lists only what it holds");
            let (whole, is_down) = (partition.log.size(now), || node.process().is_down());
            self.add_files_of((partition, replica), whole, &mut dirs, is_down, now);
        }
        dirs
    }

    /// The same for every node, in one pass that measures each log only once.
    pub(crate) fn disk_use(&self, nodes: &Nodes, now: Timestamp) -> Roster<Vec<Bytes>> {
        self.survey(nodes, now).0
    }

    /// The same, with all that the followers which are catching up still lack.
    pub(crate) fn survey(&self, nodes: &Nodes, now: Timestamp) -> (Roster<Vec<Bytes>>, Bytes) {
        let (mut used, mut lacking) = (nodes.map(|_, node| leftovers_by_dir(node, now)), Bytes(0));
        for partition in self.topics.values().flat_map(Partitions::iter) {
            let whole = partition.log.size(now);
            for replica in &partition.replicas {
                let is_down = || nodes[replica.broker].process().is_down();
                let dirs = &mut used[replica.broker];
                let held = self.add_files_of((partition, replica), whole, dirs, is_down, now);
                if matches!(replica.progress, Progress::Behind(_)) {
                    lacking += whole - held;
                }
            }
        }
        (used, lacking)
    }
}
