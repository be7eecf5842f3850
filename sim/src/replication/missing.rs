//! Segments that one replica lacks and the partition has: those that its broker's own retention has
//! taken, and those whose files someone has deleted by hand.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::deleted_segments::DeletedSegments;
use super::replica::{Progress, Replica};
use super::{Context, Replication};
use crate::controller::Metadata;
use crate::log::{Log, Point};
use crate::node::{DirIndex, LoadWork, Node};
use crate::topic::PartitionKey;
use crate::{BrokerId, Bytes, FaultError, Offset, SegmentFile, Timestamp};

/// Few replicas lack anything, so this is kept out of their way.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Missing {
    /// Where its own log starts, if that is after the partition's start. It never lies beyond the
    /// replica's end. A detached replica's own log says this itself.
    pub start: Point,
    /// The files that are gone, each with the size of its segment. Until it next loads its logs,
    /// the broker has not noticed: a running one still has them open.
    files: BTreeMap<(Offset, SegmentFile), Bytes>,
    /// The other way round: what the partition lost to retention while this replica was away.
    pub outdated: Option<DeletedSegments>,
}

impl Replica {
    /// Where its log starts, if it shares the partition's.
    pub(super) fn start(&self, shared: &Log) -> Point {
        self.missing.as_ref().map_or(shared.start(), |missing| missing.start.max(shared.start()))
    }

    pub(crate) fn start_offset(&self, shared: &Log) -> Offset {
        match &self.progress {
            Progress::Detached { log, .. } => log.start_offset(),
            _ => self.start(shared).offset.max(shared.start_offset()),
        }
    }

    pub(super) fn set_start(&mut self, start: Point) {
        self.missing.get_or_insert_default().start = start;
        self.missing.take_if(|missing| **missing == Missing::default());
    }

    /// A copy of the replica has every file, and starts where the replica does.
    pub(super) fn restore_files(&mut self) {
        if let Some(missing) = self.missing.take() {
            self.set_start(missing.start);
        }
    }

    pub(crate) fn missing_files(&self) -> impl Iterator<Item = (Offset, SegmentFile)> {
        self.missing.iter().flat_map(|missing| missing.files.keys().copied())
    }

    fn size_of_segments_lacking(&self, is_meant: impl Fn(Offset, SegmentFile) -> bool) -> Bytes {
        let files = self.missing.iter().flat_map(|missing| &missing.files);
        files.filter(|&(&(base, file), _)| is_meant(base, file)).map(|(_, &size)| size).sum()
    }

    /// The room that the disk gets back when the process lets go of its files.
    pub(super) fn size_of_deleted_logs(&self) -> Bytes {
        self.size_of_segments_lacking(|_, file| file == SegmentFile::Log)
    }

    /// Forgets the files of the segments before `start`, which are being deleted. Returns whether
    /// that fails, since there is no `.log` to rename (`LogSegment.changeFileSuffixes`).
    pub(super) fn fails_to_delete_before(&mut self, start: Offset) -> bool {
        let fails =
            self.missing_files().any(|(base, file)| base < start && file == SegmentFile::Log);
        if let Some(missing) = self.missing.as_mut().filter(|_| !fails) {
            missing.files.retain(|&(base, _), _| base >= start);
        }
        fails
    }

    /// Makes its log what a starting broker finds on disk (`LogLoader.load`). Indexes are built
    /// again, and lost segments are lost.
    fn load(&mut self, now: Timestamp) {
        let (Some(missing), Progress::Detached { log, .. }) =
            (self.missing.take(), &mut self.progress)
        else {
            return;
        };
        let is_there = |base| !missing.files.contains_key(&(base, SegmentFile::Log));
        let mut segments = log.segments(now).map(|segment| segment.base_offset);
        let (first, gap) =
            (segments.find(|&base| is_there(base)), segments.find(|&base| !is_there(base)));
        drop(segments);
        let log = Rc::make_mut(log);
        let Some(first) = first else { return *log = Log::default() };
        if let Some(gap) = gap {
            log.truncate(log.point_of(gap, now), now);
        }
        if first > log.start().offset {
            log.advance_start(log.point_of(first, now), now);
        }
    }
}

impl Replication {
    /// Checks that a broker's replica has this file, and returns the size of its segment.
    pub(crate) fn check_file_deletion(
        &self,
        key: PartitionKey,
        broker: BrokerId,
        (base, file): (Offset, SegmentFile),
        now: Timestamp,
    ) -> Option<Result<Bytes, FaultError>> {
        let partition = self.partition(key);
        let replica = partition
            .replica(broker)
            .filter(|it| !it.missing_files().any(|gone| gone == (base, file)))?;
        let log = self.up_to_date(replica, &partition.log, now).own_log(&partition.log, now);
        let size = log.segments(now).find(|segment| segment.base_offset == base)?.size;
        let is_there =
            |other| !replica.missing_files().any(|gone| gone == (other, SegmentFile::Log));
        let remains = |side| {
            log.segments(now)
                .any(|it| it.base_offset.cmp(&base) == side && is_there(it.base_offset))
        };
        // A log is a list of runs with nothing between them.
        let leaves_gap = file == SegmentFile::Log
            && remains(std::cmp::Ordering::Less)
            && remains(std::cmp::Ordering::Greater);
        Some(if leaves_gap {
            Err(FaultError::NotSimulated("a gap in the middle of a log"))
        } else {
            Ok(size)
        })
    }

    /// Deletes a file that has passed [`Self::check_file_deletion`]. The log is as it was.
    pub(crate) fn delete_segment_file(
        &mut self,
        key: PartitionKey,
        broker: BrokerId,
        file: (Offset, SegmentFile),
        size: Bytes,
    ) {
        let replica = self.partition_mut(key).replica_mut(broker).expect("the check has found it");
        replica.missing.get_or_insert_default().files.insert(file, size);
    }

    /// What a node has to do to load one of its dirs.
    pub(crate) fn load_work(
        &self,
        node: &Node,
        dir: DirIndex,
        metadata: &Metadata,
        now: Timestamp,
    ) -> LoadWork {
        let mut work = LoadWork::default();
        for key in self.prefetching(node.dir(dir).replicas()) {
            let partition = self.partition(key);
            let replica = partition.replica(node.id()).expect("a dir lists only what it holds");
            let Progress::Detached { log, .. } = &replica.progress else { continue };
            let segment_size = node.log_config(metadata.topic(key.topic).settings()).roll.size;
            work.logs += 1;
            work.segments += 1 + log.size(now).0 / segment_size.0.max(1);
            let has_log =
                |base| !replica.missing_files().any(|gone| gone == (base, SegmentFile::Log));
            work.to_recover += replica
                .size_of_segments_lacking(|base, file| file == SegmentFile::Index && has_log(base));
            if node.clean_shutdown_epoch().is_none() {
                work.to_recover += log.active_segment_size(now);
            }
        }
        work
    }

    /// Those of a node's replicas that lack files.
    pub(crate) fn damaged_replicas(&self, node: &Node) -> impl Iterator<Item = PartitionKey> {
        let lacks_files = |replica: &Replica| replica.missing_files().next().is_some();
        self.prefetching(node.replicas())
            .filter(move |&key| self.partition(key).replica(node.id()).is_some_and(lacks_files))
    }

    /// Has a starting broker load its replica of a withdrawn partition.
    pub(crate) fn load_replica(&mut self, key: PartitionKey, broker: BrokerId, cx: &Context<'_>) {
        if let Some(replica) = self.partition_mut(key).replica_mut(broker) {
            replica.load(cx.env.now());
        }
    }
}
