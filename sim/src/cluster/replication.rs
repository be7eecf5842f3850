//! The brokers' periodic work: fetching, checking for lag, retention, and watching the disks.

use super::{Cluster, Parts};
use crate::node::{DirFailure, DirIndex, take_disk_check_if_near};
use crate::replication::{Reached, plan_retention};
use crate::topic::PartitionKey;
use crate::{ApiError, BrokerId, Cause, ErrorKind, Process, TopicPartition};

impl Cluster {
    pub(super) fn run_fetchers(&mut self) {
        let Parts { replication, cx, .. } = self.parts();
        let arrivals = replication.fetch_round(&cx);
        // A copy that ends between two checks must not join the ISR from a disk that it overfilled.
        if !arrivals.is_empty() && take_disk_check_if_near(&mut self.env) {
            self.check_disks();
        }
        for (key, follower) in arrivals {
            self.handle_arrival(key, follower);
        }
        if self.replication.watch_saturation(&mut self.env) {
            self.reshare();
        }
        let Parts { replication, cx, .. } = self.parts();
        for (key, id) in replication.copy_between_dirs(&cx) {
            self.update_partition(key, Cause::CaughtUp(id), |parts| {
                parts.replication.promote_future(key, id, &mut parts.cx);
            });
        }
        self.replication.plan_fetching(&mut self.env);
    }

    /// An earlier arrival in the same round may have changed the partition, so this looks afresh.
    /// Every way out edits the partition, which queues the follower again if it must fetch on.
    fn handle_arrival(&mut self, key: PartitionKey, follower: BrokerId) {
        let cause = Cause::CaughtUp(follower);
        match self.replication.partition(key).reached_by(follower, self.metadata(), self.now()) {
            Some(Reached::LogEnd) => self.update_partition(key, cause, |parts| {
                parts.replication.mark_caught_up(key, follower);
            }),
            Some(Reached::HighWatermark) => {
                if !self.expand_isr(key, follower) {
                    self.refresh_partition(key, cause);
                }
            }
            None => self.refresh_partition(key, cause),
        }
    }

    pub(super) fn shrink_isrs(&mut self) {
        for key in self.metadata().in_order(self.replication.straggling().iter()) {
            let partition = self.replication.partition(key);
            let laggards = partition.laggards(&self.nodes, self.now());
            if let Some(leader) = partition.working_leader().filter(|_| !laggards.is_empty()) {
                self.tell_controller(leader, |controller, _| controller.shrink_isr(key, laggards));
            }
            let Parts { replication, mut cx, .. } = self.parts();
            replication.plan_lag_check(key, &mut cx);
        }
    }

    pub(super) fn enforce_retention(&mut self) {
        let mut failed = Vec::new();
        for expiry in self.replication.due_for_retention(self.metadata(), &self.nodes, self.now()) {
            failed.extend(self.update_partition(expiry.key, Cause::Retention, |parts| {
                parts.replication.delete_segments(&expiry, &mut parts.cx)
            }));
        }
        for (id, dir) in failed {
            if self.nodes[id].serves(dir) {
                self.fail_dir(id, dir, Cause::FilesMissing(id));
            }
        }
        plan_retention(&self.nodes, &mut self.env);
    }

    /// Fails the dirs that are full.
    pub(super) fn check_disks(&mut self) {
        for (id, dirs) in self.replication.disk_use(&self.nodes, self.now()).iter() {
            for (dir, &used) in (0..).map(DirIndex).zip(dirs) {
                let inflow = self.replication.fastest_inflow(id);
                if self.nodes[id].check_disk(dir, used, inflow, &mut self.env) {
                    self.fail_dir(id, dir, Cause::DiskFull(id));
                }
            }
        }
    }

    pub(super) fn fail_dir(&mut self, id: BrokerId, dir: DirIndex, cause: Cause) {
        match self.nodes[id].fail_dir(dir, cause, &mut self.env) {
            DirFailure::Fatal => self.end_process(id, Process::Crashed, cause),
            DirFailure::Offline => {
                self.refresh_partitions_of(id, cause);
                self.report_offline_replicas(id, cause);
            }
        }
    }

    pub(super) fn report_offline_replicas(&mut self, id: BrokerId, cause: Cause) {
        let offline = self.nodes[id].offline_replicas();
        self.tell_controller(id, |controller, _| {
            controller.report_offline_replicas(id, offline, cause)
        });
    }

    pub(crate) fn move_between_dirs(
        &mut self,
        id: BrokerId,
        name: &TopicPartition,
        path: &str,
    ) -> Result<(), ApiError> {
        let dir = self.nodes[id].dir_for_move(path)?;
        let key = self.metadata().key(name).ok_or(ErrorKind::ReplicaNotAvailable)?;
        let is_under_way = self.replication.partition(key).check_dir_move(&self.nodes[id], dir)?;
        if !is_under_way {
            self.update_partition(key, Cause::Operator, |parts| {
                parts.replication.redirect_replica(key, id, dir, &mut parts.cx);
            });
        }
        Ok(())
    }
}
