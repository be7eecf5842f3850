//! The brokers' periodic work: fetching, checking for lag, retention, and watching the disks.

use super::{Cluster, Parts};
use crate::node::{DirFailure, DirIndex};
use crate::replication::{
    Arrival, Defaults, Enforcer, Reached, plan_retention, take_disk_check_if_near,
};
use crate::timers::Timer;
use crate::{
    ApiError, BrokerId, Bytes, Cause, ErrorKind, FaultError, Metered, Process, Speeds,
    TopicPartition,
};

impl Cluster {
    /// Sets how fast a broker's disks and fetcher threads can copy.
    pub fn set_speeds(&mut self, id: BrokerId, speeds: Speeds) -> Result<(), FaultError> {
        self.nodes.get(id).ok_or(FaultError::NoSuchBroker(id))?;
        speeds.check()?;
        let Parts { replication, mut cx, .. } = self.parts();
        replication.set_speeds(id, speeds, &mut cx);
        Ok(())
    }

    /// A fork whose disks cannot fill. So only a copy can tell whether retention has run, and the
    /// other partitions cost no work.
    pub(crate) fn fork_with_boundless_disks(&self) -> Self {
        let mut fork = self.clone();
        fork.nodes.iter_mut().for_each(|(_, node)| node.lift_disk_limits());
        fork.replication.confine_retention_to_copies();
        fork
    }

    #[inline(never)]
    pub(super) fn run_fetchers(&mut self) {
        let Parts { replication, cx, .. } = self.parts();
        let arrivals = replication.fetch_round(&cx);
        self.handle_arrivals(arrivals);
        if self.replication.watch_saturation(&mut self.env) {
            self.answer_saturation();
        }
        let Parts { replication, cx, .. } = self.parts();
        for (key, id) in replication.copy_between_dirs(&cx) {
            self.update_partition(key, Cause::CaughtUp(id), |parts| {
                parts.replication.promote_future(key, id, &mut parts.cx);
            });
        }
        let Parts { replication, mut cx, .. } = self.parts();
        replication.flow_if_settled(&mut cx);
        self.run_flows();
        self.replication.plan_next_round(&mut self.env);
    }

    #[inline(never)]
    pub(super) fn run_flows(&mut self) {
        let arrivals = self.replication.take_arrivals(&mut self.env);
        self.handle_arrivals(arrivals);
        if self.replication.share_among_flows(&mut self.env) {
            self.answer_saturation();
        }
    }

    fn answer_saturation(&mut self) {
        if self.clients.feel_saturation(self.as_clients_see_it()) {
            self.reshare_in_turn();
        }
    }

    /// Reshares the clients, unless a large move has had that done only just now.
    pub(super) fn reshare_in_turn(&mut self) {
        let partitions = self.metadata().partition_count();
        if self.replication.take_turn_to_reshare(partitions, &mut self.env) {
            self.reshare();
        }
    }

    fn handle_arrivals(&mut self, arrivals: Vec<Arrival>) {
        // A copy that ends between two checks must not join the ISR from a disk that it overfilled.
        for &(_, follower) in &arrivals {
            if take_disk_check_if_near(follower, &mut self.env) {
                self.check_disks_of(follower);
            }
        }
        self.edit_each(arrivals, |&(key, _)| Some(key), Self::handle_arrival);
    }

    /// An earlier arrival in the same round may have changed the partition, so this looks afresh.
    /// Every way out edits the partition, which queues the follower again if it must fetch on.
    fn handle_arrival(&mut self, (key, follower): Arrival) {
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

    #[inline(never)]
    pub(super) fn shrink_isrs(&mut self) {
        for key in self.metadata().in_order(self.replication.straggling().iter()) {
            let partition = self.replication.partition(key);
            let laggards = partition.laggards(&self.nodes, self.now());
            if let Some(leader) = partition.working_leader().filter(|_| !laggards.is_empty()) {
                let is_heard = self
                    .tell_controller(leader, |controller, _| controller.shrink_isr(key, laggards));
                self.replication.mark(leader, Metered::IsrShrinks, is_heard.into(), self.env.now());
            }
            let Parts { replication, mut cx, .. } = self.parts();
            replication.plan_lag_check(key, &mut cx);
        }
    }

    #[inline(never)]
    pub(super) fn check_retention(&mut self) {
        self.enforce_retention(Enforcer::Scheduler);
        plan_retention(&self.nodes, &mut self.env);
    }

    #[inline(never)]
    pub(super) fn run_cleaners(&mut self) {
        let Parts { replication, mut cx, .. } = self.parts();
        for (key, policy) in replication.due_for_cleaning(&mut cx) {
            self.update_partition(key, Cause::Cleaner, |it| {
                it.replication.compact(key, &policy, &mut it.cx)
            });
        }
        self.enforce_retention(Enforcer::Cleaner);
        let Parts { replication, mut cx, .. } = self.parts();
        replication.plan_cleaner_retention(&mut cx);
    }

    fn enforce_retention(&mut self, enforcer: Enforcer) {
        let due = self.replication.due_for_retention(enforcer, self.now());
        if due.is_empty() {
            return;
        }
        let (mut failed, mut found, defaults) = (Vec::new(), Vec::new(), Defaults::of(&self.nodes));
        let enforce = |cluster: &mut Self, key| {
            let Parts { replication, cx, .. } = cluster.parts();
            replication.find_expiries(key, defaults, &mut found, &cx);
            for expiry in found.drain(..) {
                let Parts { replication, clients, mut cx } = cluster.parts();
                clients.settle(key, replication.partition(key), cx.env.now());
                failed.extend(replication.trim(&expiry, &mut cx).unwrap_or_else(|| {
                    cluster.update_partition(key, Cause::Retention, |parts| {
                        parts.replication.delete_segments(&expiry, &mut parts.cx)
                    })
                }));
            }
            let Parts { replication, mut cx, .. } = cluster.parts();
            replication.plan_expiry(key, defaults, &mut cx);
        };
        self.edit_each(self.metadata().in_order(due.into_iter()), |&key| Some(key), enforce);
        for (id, dir) in failed {
            if self.nodes[id].serves(dir) {
                self.fail_dir(id, dir, Cause::FilesMissing(id));
            }
        }
    }

    /// Makes every node's first check, in one pass over the partitions.
    pub(super) fn check_disks(&mut self) {
        for (id, used) in self.replication.disk_use(&self.nodes, self.now()).iter() {
            self.fail_full_dirs(id, used);
        }
    }

    pub(super) fn check_disks_of(&mut self, id: BrokerId) {
        self.fail_full_dirs(id, &self.replication.disk_use_of(&self.nodes[id], self.now()));
    }

    fn fail_full_dirs(&mut self, id: BrokerId, used: &[Bytes]) {
        self.env.timers.cancel(Timer::DiskCheck(id));
        for dir in self.replication.full_dirs(&self.nodes[id], used, &mut self.env) {
            if self.nodes[id].serves(dir) {
                self.fail_dir(id, dir, Cause::DiskFull(id));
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
