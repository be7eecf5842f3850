//! What lies at the top of a log dir.

use kdrill_shell::calendar::DateTime;
use kdrill_sim::spec::CONTROLLER_ID;
use kdrill_sim::{
    BrokerEvent, DirKind, EventKind, LogDirView, Offset, PartitionDir, Timestamp, Uuid,
};

use super::partition_dir::{self, INDEX_BYTES};
use super::{Disk, Node, installed};
use crate::kafka::java::{JavaHash, Table};

const META_PROPERTIES: &str = "meta.properties";
const CLEAN_SHUTDOWN: &str = ".kafka_cleanshutdown";
const METADATA_LOG: &str = "__cluster_metadata-0";

/// Files that Kafka writes again by itself.
const BOOKKEEPING: [&str; 7] = [
    ".lock",
    METADATA_LOG,
    "bootstrap.checkpoint",
    "cleaner-offset-checkpoint",
    "log-start-offset-checkpoint",
    "recovery-point-offset-checkpoint",
    "replication-offset-checkpoint",
];

const BOOTSTRAP_BYTES: u64 = 361;

/// About what the metadata log takes for a broker, a partition or a change.
const METADATA_RECORD_BYTES: u64 = 120;

pub(super) fn is_bookkeeping(name: &str) -> bool {
    BOOKKEEPING.contains(&name)
}

/// A version, a count, and the rows.
pub(super) fn checkpoint(rows: impl Iterator<Item = String>) -> String {
    let rows: Vec<_> = rows.map(|row| row + "\n").collect();
    format!("0\n{}\n{}", rows.len(), rows.concat())
}

fn offset_checkpoint(
    dir: LogDirView<'_>,
    offset: impl Fn(&PartitionDir) -> Option<Offset>,
) -> String {
    let current = dir.entries().into_iter().filter(|entry| entry.kind == DirKind::Current);
    let mut current: Vec<_> = current.collect();
    // Kafka writes the rows straight out of a hash table.
    Table::Default.order(&mut current, |entry| entry.partition.java_hash());
    checkpoint(current.into_iter().filter_map(|entry| {
        Some(format!("{} {} {}", entry.partition.topic, entry.partition.partition, offset(&entry)?))
    }))
}

impl Disk<'_> {
    pub(super) fn log_dir_entries(self, dir: LogDirView<'_>) -> Vec<Node> {
        let names = BOOKKEEPING.into_iter().chain([META_PROPERTIES, CLEAN_SHUTDOWN]);
        let replicas = dir.entries().into_iter().map(|it| Node::directory(&it.name, it.created));
        names.filter_map(|name| self.own_file(dir, name)).chain(replicas).collect()
    }

    pub(super) fn log_dir_entry(self, dir: LogDirView<'_>, name: &str) -> Option<Node> {
        self.own_file(dir, name).or_else(|| Some(Node::directory(name, dir.entry(name)?.created)))
    }

    pub(super) fn files_in(self, dir: LogDirView<'_>, entry: &str) -> Vec<Node> {
        match dir.entry(entry) {
            Some(replica) => self.replica_files(&replica),
            None if entry == METADATA_LOG && self.own_file(dir, entry).is_some() => {
                self.metadata_log()
            }
            None => Vec::new(),
        }
    }

    /// When the broker last wrote anything.
    pub(super) fn last_active(self) -> Timestamp {
        if self.broker.process().is_down() {
            self.broker.process_since()
        } else {
            self.cluster.now()
        }
    }

    fn formatted(self, dir: LogDirView<'_>) -> Timestamp {
        let formatting = BrokerEvent::LogDirFormatted { path: dir.path().to_owned() };
        let kind = EventKind::Broker(self.broker.id(), formatting);
        let event = self.cluster.events().iter().rfind(|event| event.kind == kind);
        event.map_or(installed(self.cluster), |event| event.at)
    }

    /// A file that belongs to no partition.
    fn own_file(self, dir: LogDirView<'_>, name: &str) -> Option<Node> {
        let (broker, directory_id) = (self.broker, dir.id()?);
        let is_first = broker.log_dirs().next()?.path() == dir.path();
        let rewritten = |text| Node::text(name, text, self.last_active());
        Some(match name {
            META_PROPERTIES => {
                Node::text(name, self.meta_properties(dir, directory_id), self.formatted(dir))
            }
            CLEAN_SHUTDOWN => rewritten(format!(
                r#"{{"version":0,"brokerEpoch":{}}}"#,
                broker.clean_shutdown_epoch()?
            )),
            METADATA_LOG if is_first => Node::directory(name, self.formatted(dir)),
            "bootstrap.checkpoint" => Node::binary(name, BOOTSTRAP_BYTES, self.formatted(dir)),
            ".lock" if broker.clean_shutdown_epoch().is_some() => return None,
            ".lock" | "cleaner-offset-checkpoint" => Node::binary(name, 0, self.formatted(dir)),
            "log-start-offset-checkpoint" => rewritten(offset_checkpoint(dir, |entry| {
                let first = entry.segments().next()?;
                Some(entry.start_offset()).filter(|&start| start > first.base_offset)
            })),
            // A log is flushed when it rolls and when it is closed.
            "recovery-point-offset-checkpoint" => rewritten(offset_checkpoint(dir, |entry| {
                let closed = broker.clean_shutdown_epoch().map(|_| entry.end_offset());
                closed.or_else(|| Some(entry.segments().last()?.base_offset))
            })),
            "replication-offset-checkpoint" => {
                rewritten(offset_checkpoint(dir, |it| Some(it.high_watermark)))
            }
            _ => return None,
        })
    }

    fn meta_properties(self, dir: LogDirView<'_>, directory_id: Uuid) -> String {
        let date = DateTime::from_millis(self.formatted(dir).0 as i64).format("%a %b %d %T UTC %Y");
        let (cluster, node) = (self.cluster.id(), self.broker.id());
        format!(
            "#\n#{date}\nnode.id={node}\ndirectory.id={directory_id}\nversion=1\ncluster.id={cluster}\n"
        )
    }

    fn metadata_log(self) -> Vec<Node> {
        let Self { cluster, .. } = self;
        let things = cluster.brokers().count() + cluster.partitions().count();
        let size = (things as u64 + cluster.events().count()) * METADATA_RECORD_BYTES;
        let (created, written) = (installed(cluster), self.last_active());
        let quorum = format!(
            r#"{{"clusterId":"","leaderId":{CONTROLLER_ID},"leaderEpoch":1,"votedId":-1,"appliedOffset":0,"currentVoters":[{{"voterId":{CONTROLLER_ID}}}],"data_version":0}}"#
        );
        let mut files =
            partition_dir::segment_files(Offset(0), size, 0, Some(INDEX_BYTES), "", written)
                .to_vec();
        files.extend([
            Node::text(
                "leader-epoch-checkpoint",
                checkpoint(["1 0".to_owned()].into_iter()),
                created,
            ),
            partition_dir::partition_metadata(Uuid(1), created),
            Node::text("quorum-state", quorum, created),
        ]);
        files
    }
}
