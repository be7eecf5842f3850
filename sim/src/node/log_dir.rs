//! A node's log dirs: which replicas each holds, and what happens when one fails (`LogManager`).

use std::time::Duration;

use super::storage::{MetaFile, MetadataFiles};
use super::{Leftover, META_PROPERTIES, Node};
use crate::env::Env;
use crate::topic::{PartitionKey, PartitionSet};
use crate::{ApiError, BrokerEvent, ByteRate, Bytes, Cause, ErrorKind};

/// A place in a node's list of log dirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DirIndex(pub usize);

/// The directory of the metadata log.
pub const METADATA_LOG: &str = "__cluster_metadata-0";
/// How fast a disk of unknown speed loads logs, and copies to another when no throttle holds it back.
pub(crate) const DISK_SPEED: ByteRate = ByteRate(250_000_000);

/// What one thread takes to open a log, and each of its segments, on a cold disk.
const LOG_LOAD_TIME: Duration = Duration::from_millis(10);
const SEGMENT_LOAD_TIME: Duration = Duration::from_millis(10);
/// How fast one thread reads a segment, checks its batches and builds its indexes again.
const RECOVERY_SPEED: ByteRate = ByteRate(100_000_000);

/// What a starting broker has to get through in one dir.
#[derive(Clone, Copy, Default)]
pub(crate) struct LoadWork {
    pub logs: u32,
    pub segments: u64,
    /// The segments that it cannot trust, and reads whole (`LogLoader.recoverLog`).
    pub to_recover: Bytes,
}

/// A log dir, which is a disk of its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LogDir {
    pub(super) path: String,
    pub(super) capacity: Bytes,
    /// Whether the node's config lists it in `log.dirs`. If not, it has no replicas in use.
    pub(super) is_log_dir: bool,
    /// `None` until the dir is formatted.
    pub(super) meta: Option<MetaFile>,
    pub(super) metadata: MetadataFiles,
    /// A dir that has failed stays offline until the next start, and nothing in it changes.
    pub(super) online: bool,
    /// Its disk gives errors, and so it is offline after every start.
    pub(super) is_broken: bool,
    pub(super) cordoned: bool,
    /// The partitions whose current replica on this node lies here. None is in two dirs.
    pub(super) replicas: PartitionSet,
    pub(super) leftovers: Vec<Leftover>,
}

impl LogDir {
    pub(super) fn new(path: &str, capacity: Bytes) -> Self {
        Self {
            path: path.to_owned(),
            capacity,
            is_log_dir: false,
            meta: None,
            metadata: MetadataFiles::default(),
            online: true,
            is_broken: false,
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

    pub(crate) fn is_log_dir(&self) -> bool {
        self.is_log_dir
    }

    pub(super) fn is_usable(&self) -> bool {
        self.online && self.is_log_dir
    }

    pub(crate) fn replicas(&self) -> impl Iterator<Item = PartitionKey> + Clone {
        self.replicas.iter()
    }

    pub(crate) fn is_online(&self) -> bool {
        self.online
    }

    pub(crate) fn is_broken(&self) -> bool {
        self.is_broken
    }

    pub(crate) fn is_cordoned(&self) -> bool {
        self.cordoned
    }

    pub(crate) fn holds(&self, key: PartitionKey) -> bool {
        self.replicas.contains(key)
    }

    pub(crate) fn leftovers(&self) -> &[Leftover] {
        &self.leftovers
    }

    pub(super) fn is_blank(&self) -> bool {
        self.meta.is_none()
            && self.metadata.log.is_none()
            && self.replicas.len() == 0
            && self.leftovers.is_empty()
    }
}

/// What becomes of a broker that loses a dir (`ReplicaManager.handleLogDirFailure`).
#[must_use]
pub(crate) enum DirFailure {
    /// It goes on without the dir's replicas.
    Offline,
    /// It has lost its metadata log or its last log dir, and must halt.
    Fatal,
}

impl Node {
    pub(crate) fn dirs(&self) -> impl Iterator<Item = (DirIndex, &LogDir)> {
        (0..).map(DirIndex).zip(&self.dirs)
    }

    pub(crate) fn dir(&self, index: DirIndex) -> &LogDir {
        &self.dirs[index.0]
    }

    /// Makes its disks too large to fill.
    pub(crate) fn lift_disk_limits(&mut self) {
        self.dirs.iter_mut().for_each(|dir| dir.capacity = Bytes(u64::MAX));
    }

    pub(crate) fn metadata_dir(&self) -> &LogDir {
        self.dir(self.metadata_dir)
    }

    /// Its `log.dirs`.
    pub(crate) fn dir_paths(&self) -> Vec<&str> {
        self.config.log_dirs.iter().map(String::as_str).collect()
    }

    pub(crate) fn find_dir(&self, path: &str) -> Option<DirIndex> {
        self.dirs.iter().position(|dir| dir.path == path).map(DirIndex)
    }

    /// Whether the replicas in a dir take part in replication.
    pub(crate) fn serves(&self, dir: DirIndex) -> bool {
        self.is_up() && self.dir(dir).is_usable()
    }

    /// The partitions of which it has a replica on disk, whether or not they are assigned to it.
    pub(crate) fn replicas(&self) -> impl Iterator<Item = PartitionKey> + Clone {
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

    pub(crate) fn has_offline_dir(&self) -> bool {
        self.dirs.iter().any(|dir| dir.is_log_dir && !dir.online)
    }

    /// Whether it would now make a replica that it is assigned and does not have.
    pub(crate) fn can_create_replica(&self, key: PartitionKey) -> bool {
        self.is_up() && !self.lost_replicas.contains(key) && self.dirs.iter().any(LogDir::is_usable)
    }

    /// The dir that the controller has on record for a replica that was deleted by hand
    /// (`LogManager.getOrCreateLog`), or else the next one.
    pub(crate) fn take_dir_for_new_replica(&mut self, key: PartitionKey) -> DirIndex {
        if let Some(id) = self.recorded_dirs.remove(&key)
            && let Some((index, _)) = self.dirs().find(|(_, it)| it.is_usable() && it.id() == id)
        {
            return index;
        }
        self.dir_for_new_replica()
    }

    /// The uncordoned dir with the fewest partitions or, if all are cordoned, the first
    /// (`LogManager.nextLogDirs`).
    pub(crate) fn dir_for_new_replica(&self) -> DirIndex {
        let online = self.dirs().filter(|(_, dir)| dir.is_usable());
        let emptiest = online
            .min_by_key(|(_, dir)| if dir.cordoned { usize::MAX } else { dir.replicas.len() });
        emptiest.map_or(self.metadata_dir, |(index, _)| index)
    }

    /// Finds the dir to which an operator wants a replica moved
    /// (`ReplicaManager.alterReplicaLogDirs`).
    pub(crate) fn dir_for_move(&self, path: &str) -> Result<DirIndex, ApiError> {
        let index = self.find_dir(path).ok_or(ErrorKind::LogDirNotFound)?;
        match self.dir(index) {
            LogDir { is_log_dir: false, .. } => Err(ErrorKind::LogDirNotFound.into()),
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
        self.recorded_dirs.insert(key, self.dir(dir).id());
        if !self.dir(dir).online {
            self.lost_replicas.insert(key);
        }
    }

    /// Whether it would notice that files are gone from a dir, and take the dir offline.
    pub(crate) fn has_open_files_in(&self, dir: DirIndex) -> bool {
        !self.process.is_down() && self.dir(dir).is_usable()
    }

    pub(crate) fn fail_dir(&mut self, index: DirIndex, cause: Cause, env: &mut Env) -> DirFailure {
        let path = self.dir(index).path.clone();
        self.record(BrokerEvent::LogDirFailed { path }, cause, env);
        let is_the_last = self.dirs.iter().filter(|dir| dir.is_usable()).count() == 1;
        if index == self.metadata_dir || is_the_last {
            return DirFailure::Fatal;
        }
        self.dirs[index.0].online = false;
        DirFailure::Offline
    }

    /// How long it takes to load its logs, given the work in each dir. The dirs load side by side,
    /// each with its own threads (`LogManager.loadLogs`).
    pub(crate) fn load_time(&self, work: impl Iterator<Item = LoadWork>) -> Duration {
        let threads = self.dynamic.recovery_threads;
        let speed = ByteRate(RECOVERY_SPEED.0.saturating_mul(threads)).min(DISK_SPEED);
        let time = |LoadWork { logs, segments, to_recover }| {
            let segments = u32::try_from(segments).unwrap_or(u32::MAX);
            let opening = LOG_LOAD_TIME * logs + SEGMENT_LOAD_TIME * segments;
            opening / threads as u32 + Duration::from_millis(to_recover.0 / (speed.0 / 1000))
        };
        work.map(time).max().unwrap_or_default()
    }

    /// A starting broker removes the mark of its clean stop, and gives every dir another chance
    /// whose `meta.properties` it can read (`LogManager.loadLogs`).
    pub(crate) fn load_logs(&mut self) {
        self.clean_shutdown_epoch = None;
        for dir in &mut self.dirs {
            dir.online = !matches!(dir.meta_properties(), Some(Err(_)));
        }
        self.lost_replicas = PartitionSet::default();
    }

    /// Deletes an entry of a dir that is not a replica in use, and returns whether there was one.
    pub(crate) fn delete_file(&mut self, index: DirIndex, name: &str) -> bool {
        let dir = &mut self.dirs[index.0];
        match name {
            META_PROPERTIES => dir.meta.take().is_some(),
            METADATA_LOG => {
                dir.metadata.log.take().is_some() | dir.metadata.initial_voters.take().is_some()
            }
            ".kafka_cleanshutdown" => self.clean_shutdown_epoch.take().is_some(),
            _ => {
                let place = dir.leftovers.iter().position(|old| old.dir_name() == name);
                place.map(|place| dir.leftovers.remove(place)).is_some()
            }
        }
    }
}
