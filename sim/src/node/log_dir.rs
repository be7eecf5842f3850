//! A node's log dirs: which replicas each holds, and what happens when one fails (`LogManager`).

use super::{Leftover, Node};
use crate::env::Env;
use crate::topic::{PartitionKey, PartitionSet};
use crate::{ApiError, BrokerEvent, Bytes, Cause, ErrorKind, Uuid};

/// A place in a node's list of log dirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DirIndex(pub usize);

/// The dir that holds the broker's copy of the metadata log.
const METADATA_DIR: DirIndex = DirIndex(0);

/// A log dir, which is a disk of its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LogDir {
    pub(super) path: String,
    capacity: Bytes,
    /// The `directory.id` in `meta.properties`; `None` until the dir is formatted.
    pub(super) id: Option<Uuid>,
    /// A dir that has failed stays offline until the next start, and nothing in it changes.
    online: bool,
    pub(super) cordoned: bool,
    /// The partitions whose current replica on this node lies here. None is in two dirs.
    replicas: PartitionSet,
    pub(super) leftovers: Vec<Leftover>,
}

impl LogDir {
    pub(super) fn new(path: &str, capacity: Bytes) -> Self {
        Self {
            path: path.to_owned(),
            capacity,
            id: None,
            online: true,
            cordoned: false,
            replicas: PartitionSet::default(),
            leftovers: Vec::new(),
        }
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn capacity(&self) -> Bytes {
        self.capacity
    }

    pub(crate) fn id(&self) -> Option<Uuid> {
        self.id
    }

    pub(crate) fn is_online(&self) -> bool {
        self.online
    }

    pub(crate) fn holds(&self, key: PartitionKey) -> bool {
        self.replicas.contains(key)
    }

    pub(crate) fn leftovers(&self) -> &[Leftover] {
        &self.leftovers
    }

    pub(super) fn is_blank(&self) -> bool {
        self.id.is_none() && self.replicas.len() == 0 && self.leftovers.is_empty()
    }
}

/// What becomes of a broker that loses a dir (`ReplicaManager.handleLogDirFailure`).
#[must_use]
pub(crate) enum DirFailure {
    /// It goes on without the dir's replicas.
    Offline,
    /// It has lost its metadata log, and must halt.
    Fatal,
}

impl Node {
    pub(crate) fn dirs(&self) -> impl Iterator<Item = (DirIndex, &LogDir)> {
        (0..).map(DirIndex).zip(&self.dirs)
    }

    pub(crate) fn dir(&self, index: DirIndex) -> &LogDir {
        &self.dirs[index.0]
    }

    pub(crate) fn dir_paths(&self) -> Vec<&str> {
        self.dirs.iter().map(LogDir::path).collect()
    }

    pub(crate) fn find_dir(&self, path: &str) -> Option<DirIndex> {
        self.dirs.iter().position(|dir| dir.path == path).map(DirIndex)
    }

    /// Whether the replicas in a dir take part in replication.
    pub(crate) fn serves(&self, dir: DirIndex) -> bool {
        self.is_up() && self.dir(dir).online
    }

    /// The partitions of which it has a replica on disk, whether or not they are assigned to it.
    pub(crate) fn replicas(&self) -> impl Iterator<Item = PartitionKey> {
        self.dirs.iter().flat_map(|dir| dir.replicas.iter())
    }

    /// The replicas that it cannot serve until it is restarted.
    pub(crate) fn offline_replicas(&self) -> PartitionSet {
        let mut offline = self.lost_replicas.clone();
        for dir in self.dirs.iter().filter(|dir| !dir.online) {
            dir.replicas.iter().for_each(|key| offline.insert(key));
        }
        offline
    }

    /// Whether it would now make a replica that it is assigned and does not have.
    pub(crate) fn can_create_replica(&self, key: PartitionKey) -> bool {
        self.is_up() && !self.lost_replicas.contains(key)
    }

    /// The uncordoned dir with the fewest partitions or, if all are cordoned, the first
    /// (`LogManager.nextLogDirs`).
    pub(crate) fn dir_for_new_replica(&self) -> DirIndex {
        let online = self.dirs().filter(|(_, dir)| dir.online);
        let emptiest = online
            .min_by_key(|(_, dir)| if dir.cordoned { usize::MAX } else { dir.replicas.len() });
        emptiest.map_or(METADATA_DIR, |(index, _)| index)
    }

    /// Finds the dir to which an operator wants a replica moved
    /// (`ReplicaManager.alterReplicaLogDirs`).
    pub(crate) fn dir_for_move(&self, path: &str) -> Result<DirIndex, ApiError> {
        let index = self.find_dir(path).ok_or(ErrorKind::LogDirNotFound)?;
        match self.dir(index) {
            LogDir { online: false, .. } => Err(ErrorKind::KafkaStorage.into()),
            LogDir { cordoned: true, .. } => Err(ErrorKind::InvalidReplicaAssignment.into()),
            _ => Ok(index),
        }
    }

    pub(crate) fn add_replica(&mut self, key: PartitionKey, dir: DirIndex) {
        debug_assert!(self.dirs.iter().all(|dir| !dir.holds(key)), "a second replica of {key:?}");
        self.dirs[dir.0].replicas.insert(key);
    }

    pub(crate) fn remove_replica(&mut self, key: PartitionKey, dir: DirIndex) {
        debug_assert!(self.dir(dir).holds(key), "no replica of {key:?} in {dir:?}");
        self.dirs[dir.0].replicas.remove(key);
    }

    /// Call this before a replica's directory is deleted by hand. If its dir is offline, the
    /// broker does not notice, and so makes no new replica.
    pub(crate) fn lose_replica(&mut self, key: PartitionKey, dir: DirIndex) {
        if !self.dir(dir).online {
            self.lost_replicas.insert(key);
        }
    }

    /// Whether it would notice that files are gone from a dir, and take the dir offline.
    pub(crate) fn has_open_files_in(&self, dir: DirIndex) -> bool {
        !self.process.is_down() && self.dir(dir).online
    }

    pub(crate) fn fail_dir(&mut self, index: DirIndex, cause: Cause, env: &mut Env) -> DirFailure {
        let path = self.dir(index).path.clone();
        env.record_broker(self.id, BrokerEvent::LogDirFailed { path }, cause);
        if index == METADATA_DIR {
            return DirFailure::Fatal;
        }
        self.dirs[index.0].online = false;
        DirFailure::Offline
    }

    /// What `kafka-storage format --ignore-formatted` does before each launch.
    pub(super) fn format_empty_dirs(&mut self, env: &mut Env) {
        for dir in self.dirs.iter_mut().filter(|dir| dir.id.is_none()) {
            dir.id = Some(env.random.uuid());
            let event = BrokerEvent::LogDirFormatted { path: dir.path.clone() };
            env.record_broker(self.id, event, Cause::Operator);
        }
    }

    /// A starting broker removes the mark of its clean stop, and gives every dir another chance
    /// (`LogManager.loadLogs`).
    pub(crate) fn load_logs(&mut self) {
        self.clean_shutdown_epoch = None;
        self.dirs.iter_mut().for_each(|dir| dir.online = true);
        self.lost_replicas = PartitionSet::default();
    }

    /// Deletes an entry of a dir that is not a replica in use, and returns whether there was one.
    pub(crate) fn delete_file(&mut self, index: DirIndex, name: &str) -> bool {
        let dir = &mut self.dirs[index.0];
        match name {
            "meta.properties" => dir.id.take().is_some(),
            ".kafka_cleanshutdown" => self.clean_shutdown_epoch.take().is_some(),
            _ => {
                let place = dir.leftovers.iter().position(|old| old.dir_name() == name);
                place.map(|place| dir.leftovers.remove(place)).is_some()
            }
        }
    }
}
