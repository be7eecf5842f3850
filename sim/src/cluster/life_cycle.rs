//! Carrying a broker's start and end to the controller and to its partitions.

use super::Cluster;
use crate::node::{LastHeartbeat, NextStep, check_disks_soon};
use crate::{BrokerId, Cause, Process};

impl Cluster {
    pub(super) fn advance_life_cycle(&mut self, id: BrokerId) {
        match self.nodes[id].next_step() {
            NextStep::Register => self.register(id),
            NextStep::FinishStarting => self.finish_starting(id),
            NextStep::FinishShutdown => self.finish_shutdown(id),
        }
    }

    pub(super) fn send_heartbeat(&mut self, id: BrokerId, cause: Cause) {
        if let Some(heartbeat) = self.nodes[id].heartbeat() {
            self.tell_controller(id, |controller, env| controller.heartbeat(heartbeat, cause, env));
        }
    }

    fn register(&mut self, id: BrokerId) {
        let request = self.nodes[id].registration_request();
        match self.ask_controller(|controller, env| controller.register_broker(request, env)) {
            Ok(()) => {
                let epoch = self.metadata().registration(id).epoch();
                self.nodes[id].begin_recovery(epoch, &mut self.env);
            }
            Err(_) if self.nodes[id].gives_up_registering(self.now()) => {
                self.end_process(id, Process::Crashed, Cause::StartUp(id));
            }
            Err(failure) => self.nodes[id].retry_registration(failure.kind, &mut self.env),
        }
    }

    fn finish_starting(&mut self, id: BrokerId) {
        let cause = Cause::StartUp(id);
        self.nodes[id].load_logs();
        let metadata = self.metadata();
        let is_stray = |&key: &_| !metadata.partition(key).replicas.contains(&id);
        for key in metadata.in_order(self.nodes[id].replicas().filter(is_stray)) {
            self.update_partition(key, cause, |parts| {
                parts.replication.retire_replica(key, id, cause, &mut parts.cx);
            });
        }
        self.nodes[id].set_aside_strays(&mut self.env);
        self.nodes[id].begin_serving(&mut self.env);
        self.take_up_work(id, cause);
    }

    /// The process answers again: its heartbeat unfences it, and it acts on what it missed.
    pub(super) fn take_up_work(&mut self, id: BrokerId, cause: Cause) {
        self.nodes[id].resume_housekeeping(&mut self.env);
        check_disks_soon(&mut self.env);
        self.send_heartbeat(id, cause);
        self.refresh_partitions_of(id, cause);
    }

    pub(super) fn begin_shutdown(&mut self, id: BrokerId) {
        self.nodes[id].begin_shutdown(&mut self.env);
        match self.metadata().leads_any(id) {
            true => self.send_heartbeat(id, Cause::Shutdown(id)),
            false => self.finish_shutdown(id),
        }
    }

    fn finish_shutdown(&mut self, id: BrokerId) {
        self.nodes[id].close_logs();
        self.send_heartbeat(id, Cause::Shutdown(id));
        self.end_process(id, Process::Stopped, Cause::Operator);
    }

    pub(super) fn end_process(&mut self, id: BrokerId, end: Process, cause: Cause) {
        let last_heartbeat = self.nodes[id].exit(end, cause, &mut self.env);
        self.go_without(id, last_heartbeat);
    }

    /// A process has fallen silent. Its replicas stop at once, but the controller notices only
    /// when its session expires.
    pub(super) fn go_without(&mut self, id: BrokerId, LastHeartbeat(at): LastHeartbeat) {
        if let Some(at) = at {
            self.quorum.controller().plan_session_expiry(id, at, &mut self.env);
        }
        self.refresh_partitions_of(id, Cause::Outage(id));
    }
}
