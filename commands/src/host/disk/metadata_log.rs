//! The files in `__cluster_metadata-0`, a node's copy of the cluster's metadata.

use kdrill_sim::spec::QuorumKind;
use kdrill_sim::{LogDirView, Offset, Uuid};

use super::log_dir::checkpoint;
use super::partition_dir::{self, INDEX_BYTES};
use super::{Disk, Node};

/// About what the log takes for a broker, a partition or a change.
const RECORD_BYTES: u64 = 120;

/// The snapshot in which `kafka-storage` names the first voters.
const FIRST_SNAPSHOT: &str = "00000000000000000000-0000000000.checkpoint";

impl Disk<'_> {
    pub(super) fn metadata_log(self, dir: LogDirView<'_>) -> Vec<Node> {
        let (cluster, created) = (self.cluster, self.formatted(dir));
        let snapshot = || Node::binary(FIRST_SNAPSHOT, 3 * RECORD_BYTES, created);
        let mut files = Vec::from_iter(dir.has_initial_voters().then(snapshot));
        if dir.has_metadata_log() {
            let things = cluster.brokers().count() + cluster.partitions().count();
            let size = (things as u64 + cluster.events().count()) * RECORD_BYTES;
            let written = self.last_active();
            files.extend(partition_dir::segment_files(
                Offset(0),
                size,
                0,
                Some(INDEX_BYTES),
                "",
                written,
            ));
            files.extend([
                Node::text(
                    "leader-epoch-checkpoint",
                    checkpoint(["1 0".to_owned()].into_iter()),
                    created,
                ),
                partition_dir::partition_metadata(Uuid(1), created),
                Node::text("quorum-state", self.quorum_state(), created),
            ]);
        }
        files
    }

    /// Kafka's `QuorumStateData`, whose second version came with dynamic quorums.
    fn quorum_state(self) -> String {
        let quorum = self.cluster.controller_quorum();
        let (leader, epoch) = (quorum.leader().map_or(-1, |id| id.0), quorum.epoch());
        let election = format!(r#""leaderId":{leader},"leaderEpoch":{epoch},"votedId":-1"#);
        if quorum.kind() == QuorumKind::Dynamic {
            return format!(r#"{{{election},"votedDirectoryId":"{}","data_version":1}}"#, Uuid(0));
        }
        let voters: Vec<_> =
            quorum.voters().iter().map(|it| format!(r#"{{"voterId":{}}}"#, it.id)).collect();
        format!(
            r#"{{"clusterId":"",{election},"appliedOffset":0,"currentVoters":[{}],"data_version":0}}"#,
            voters.join(",")
        )
    }
}
