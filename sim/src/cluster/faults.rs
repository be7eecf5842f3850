//! What can be done to a broker's machine, which Kafka's tools cannot do.

use super::Cluster;
use crate::node::{DirIndex, Node};
use crate::replication::ReplicaDir;
use crate::topic::PartitionKey;
use crate::{BrokerEvent, BrokerId, Cause, FaultError, Process};

impl Cluster {
    fn machine(&self, id: BrokerId) -> Result<&Node, FaultError> {
        self.nodes.get(id).ok_or(FaultError::NoSuchBroker(id))
    }

    fn live_process(&self, id: BrokerId) -> Result<Process, FaultError> {
        let process = self.machine(id)?.process();
        if process.is_down() { Err(FaultError::NotRunning(id)) } else { Ok(process) }
    }

    /// Launches the process, formatting empty disks first. It takes some seconds to come up.
    pub fn start(&mut self, id: BrokerId) -> Result<(), FaultError> {
        self.machine(id)?;
        self.nodes[id].launch(&mut self.env)
    }

    /// Asks for a controlled shutdown, as SIGTERM does. The process takes a moment to end.
    pub fn stop(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if self.live_process(id)? == Process::Paused {
            self.resume(id)?;
        }
        match self.nodes[id].process() {
            Process::Running => self.begin_shutdown(id),
            Process::Starting => self.end_process(id, Process::Stopped, Cause::Operator),
            _ => {}
        }
        Ok(())
    }

    /// Ends the process at once, as SIGKILL does.
    pub fn kill(&mut self, id: BrokerId) -> Result<(), FaultError> {
        self.live_process(id)?;
        self.end_process(id, Process::Crashed, Cause::Operator);
        Ok(())
    }

    /// Freezes the process, as SIGSTOP does.
    pub fn pause(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if self.live_process(id)? != Process::Paused {
            let last_heartbeat = self.nodes[id].pause(&mut self.env);
            self.go_without(id, last_heartbeat);
        }
        Ok(())
    }

    /// Lets a frozen process go on, as SIGCONT does.
    pub fn resume(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if self.live_process(id)? != Process::Paused {
            return Err(FaultError::NotPaused(id));
        }
        self.nodes[id].resume(&mut self.env);
        match self.nodes[id].is_up() {
            true => self.take_up_work(id, Cause::Resumption(id)),
            false => self.send_heartbeat(id, Cause::Resumption(id)),
        }
        Ok(())
    }

    /// Kills the process if it runs, and loses all of its disks.
    pub fn wipe(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if !self.machine(id)?.process().is_down() {
            self.kill(id)?;
        }
        self.nodes[id].lose_disks(&mut self.env);
        for key in self.metadata().in_order(self.nodes[id].replicas()) {
            self.destroy_replica(key, id);
        }
        // Kafka's controller could not know that replicas on a failed dir are gone as well. Ours
        // does, which shows only until the broker is fenced; stored sessions replay by that.
        self.report_offline_replicas(id, Cause::Operator);
        Ok(())
    }

    /// Loses the whole machine: it can never be started again.
    pub fn destroy(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if self.machine(id)?.has_anything_to_lose() {
            self.wipe(id)?;
        }
        self.nodes[id].destroy();
        Ok(())
    }

    /// Deletes an entry of a log dir behind Kafka's back: a partition's directory,
    /// `meta.properties` or `.kafka_cleanshutdown`. A running broker that loses a replica this
    /// way takes the whole dir offline.
    pub fn delete_from_disk(
        &mut self,
        id: BrokerId,
        dir: &str,
        name: &str,
    ) -> Result<(), FaultError> {
        let path = format!("{dir}/{name}");
        let missing = || FaultError::NoSuchPath(path.clone());
        let dir = self.machine(id)?.find_dir(dir).ok_or_else(missing)?;
        if !self.nodes[id].delete_file(dir, name) {
            let found = self.replication.find_replica_dir(id, dir, name, self.metadata());
            self.delete_replica_dir(id, dir, found.ok_or_else(missing)?);
        }
        self.env.record_broker(id, BrokerEvent::FileDeleted { path }, Cause::Operator);
        Ok(())
    }

    fn delete_replica_dir(&mut self, id: BrokerId, dir: DirIndex, found: ReplicaDir) {
        if self.nodes[id].has_open_files_in(dir) {
            self.fail_dir(id, dir, Cause::FilesMissing(id));
        }
        let ReplicaDir { key, is_future } = found;
        if is_future {
            self.update_partition(key, Cause::Operator, |it| {
                it.replication.destroy_future(key, id)
            });
        } else {
            self.nodes[id].lose_replica(key, dir);
            self.destroy_replica(key, id);
        }
    }

    fn destroy_replica(&mut self, key: PartitionKey, id: BrokerId) {
        self.update_partition(key, Cause::Operator, |parts| {
            parts.replication.destroy_replica(key, id, parts.cx.nodes);
        });
    }
}
