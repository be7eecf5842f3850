//! What can be done to a broker's machine, which Kafka's tools cannot do.

use super::life_cycle::Stage;
use super::{Broker, DirIndex};
use crate::timers::Timer;
use crate::{BrokerEvent, BrokerId, Cause, Cluster, DirKind, FaultError, Process};

impl Cluster {
    fn machine(&self, id: BrokerId) -> Result<&Broker, FaultError> {
        self.brokers.get(id).ok_or(FaultError::NoSuchBroker(id))
    }

    fn live_process(&self, id: BrokerId) -> Result<Process, FaultError> {
        Some(self.machine(id)?.process).filter(|p| !p.is_down()).ok_or(FaultError::NotRunning(id))
    }

    /// Launches the process, formatting empty disks first. It takes some seconds to come up.
    pub fn start(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if !self.machine(id)?.process.is_down() {
            return Err(FaultError::AlreadyRunning(id));
        } else if self.brokers[id].destroyed {
            return Err(FaultError::Destroyed(id));
        }
        self.format_empty_dirs(id);
        self.launch(id);
        Ok(())
    }

    /// Asks for a controlled shutdown, as SIGTERM does. The process takes a moment to end.
    pub fn stop(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if self.live_process(id)? == Process::Paused {
            self.resume(id)?;
        }
        match self.brokers[id].process {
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
            self.record_of(id, BrokerEvent::Paused, Cause::Operator);
            self.fall_silent(id, Process::Paused);
        }
        Ok(())
    }

    pub fn resume(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if self.live_process(id)? != Process::Paused {
            return Err(FaultError::NotPaused(id));
        }
        self.record_of(id, BrokerEvent::Resumed, Cause::Operator);
        let stage = self.brokers[id].stage;
        self.brokers[id].process = stage.process();
        if stage != Stage::Serving {
            self.timers.set(Timer::LifeCycle(id), self.now + self.settings.heartbeat_interval);
        }
        if stage.is_registered() {
            self.timers.cancel(Timer::SessionExpiry(id));
        }
        if stage.process() != Process::Starting {
            self.take_up_work(id, Cause::Resumption(id));
        }
        Ok(())
    }

    /// Kills the process if it runs, and loses all of its disks.
    pub fn wipe(&mut self, id: BrokerId) -> Result<(), FaultError> {
        if !self.machine(id)?.process.is_down() {
            self.kill(id)?;
        }
        self.record_of(id, BrokerEvent::DisksLost, Cause::Operator);
        for key in self.topics.keys_where(|partition| partition.replica(id).is_some()) {
            self.destroy_replica(key, id);
        }
        let broker = &mut self.brokers[id];
        broker.clean_shutdown_epoch = None;
        for dir in &mut broker.dirs {
            dir.id = None;
            dir.leftovers.clear();
        }
        Ok(())
    }

    /// Loses the whole machine: it can never be started again.
    pub fn destroy(&mut self, id: BrokerId) -> Result<(), FaultError> {
        let machine = self.machine(id)?;
        let holds_files = machine
            .dirs
            .iter()
            .any(|it| it.id.is_some() || it.replicas > 0 || !it.leftovers.is_empty());
        if holds_files || !machine.process.is_down() {
            self.wipe(id)?;
        }
        self.brokers[id].destroyed = true;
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
        let index = self.machine(id)?.find_dir(dir).ok_or_else(missing)?;
        let deleted = match name {
            "meta.properties" => self.brokers[id].dir_mut(index).id.take().is_some(),
            ".kafka_cleanshutdown" => self.brokers[id].clean_shutdown_epoch.take().is_some(),
            _ => self.delete_partition_dir(id, index, name),
        };
        if !deleted {
            return Err(missing());
        }
        self.record_of(id, BrokerEvent::FileDeleted { path }, Cause::Operator);
        Ok(())
    }

    fn delete_partition_dir(&mut self, id: BrokerId, index: DirIndex, name: &str) -> bool {
        let leftovers = &mut self.brokers[id].dir_mut(index).leftovers;
        if let Some(place) = leftovers.iter().position(|old| old.dir_name() == name) {
            leftovers.remove(place);
            return true;
        }
        let entry = self.broker(id).and_then(|broker| broker.log_dirs().nth(index.0)?.entry(name));
        let Some((kind, key)) = entry.and_then(|e| Some((e.kind, self.topics.key(&e.partition)?)))
        else {
            return false;
        };
        let broker = &self.brokers[id];
        if !broker.process.is_down() && broker.dir(index).online {
            self.fail_dir(id, index, Cause::FilesMissing(id));
        }
        if let DirKind::Future { .. } = kind {
            self.take_future(key, id);
            return true;
        }
        if !self.brokers[id].dir(index).online {
            self.brokers[id].lost_replicas.insert(key);
        }
        self.destroy_replica(key, id);
        true
    }
}
