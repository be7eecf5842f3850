//! How a broker's process comes up and goes down, stage by stage.
//!
//! Heartbeats are not simulated one by one. A session is taken to be alive while the process is,
//! and its expiry is worked out from the last heartbeat when the process falls silent.

use std::time::Duration;

use crate::timers::Timer;
use crate::units::millis;
use crate::{BrokerEvent, BrokerId, Cause, Cluster, Process, Standing, Timestamp};

/// From launch to the first attempt to register: mostly the JVM's start.
const BOOT_TIME: Duration = Duration::from_secs(3);
/// From registration to being unfenced: reading the metadata and loading the logs.
const RECOVERY_TIME: Duration = Duration::from_secs(1);
/// The controller looks for expired sessions this many times in a session's length.
const CHECKS_PER_SESSION: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Booting,
    /// The controller has refused it, since the old session is alive.
    Retrying,
    Recovering,
    Serving,
    ShuttingDown,
}

impl Stage {
    pub(super) fn process(self) -> Process {
        match self {
            Self::Booting | Self::Retrying | Self::Recovering => Process::Starting,
            Self::Serving => Process::Running,
            Self::ShuttingDown => Process::Stopping,
        }
    }

    /// Whether the process has a session of its own to keep alive.
    pub(super) fn is_registered(self) -> bool {
        !matches!(self, Self::Booting | Self::Retrying)
    }
}

impl Cluster {
    fn enter(&mut self, id: BrokerId, stage: Stage, lasting: Option<Duration>) {
        let broker = &mut self.brokers[id];
        (broker.stage, broker.process) = (stage, stage.process());
        if let Some(duration) = lasting {
            self.timers.set(Timer::LifeCycle(id), self.now + duration);
        }
    }

    /// Makes a broker of the starting cluster what it has been for long: running, or dead.
    pub(crate) fn begin_as(&mut self, id: BrokerId, process: Process) {
        self.format_empty_dirs(id);
        self.enter(id, Stage::Serving, None);
        let standing = if process.is_down() { Standing::Fenced } else { Standing::Active };
        let broker = &mut self.brokers[id];
        (broker.process, broker.standing) = (process, standing);
    }

    pub(super) fn launch(&mut self, id: BrokerId) {
        self.brokers[id].process_since = self.now;
        self.record_of(id, BrokerEvent::Launched, Cause::Operator);
        self.enter(id, Stage::Booting, Some(BOOT_TIME));
    }

    pub(crate) fn advance_life_cycle(&mut self, id: BrokerId) {
        match self.brokers[id].stage {
            Stage::Booting | Stage::Retrying => self.try_to_register(id),
            Stage::Recovering => self.finish_starting(id),
            Stage::Serving => {}
            Stage::ShuttingDown => self.finish_shutdown(id),
        }
    }

    fn try_to_register(&mut self, id: BrokerId) {
        let (broker, cause) = (&self.brokers[id], Cause::StartUp(id));
        let old_session_alive = broker.standing != Standing::Unregistered
            && self.timers.is_set(Timer::SessionExpiry(id));
        if !old_session_alive {
            self.timers.cancel(Timer::SessionExpiry(id));
            self.register(id);
            self.enter(id, Stage::Recovering, Some(RECOVERY_TIME));
        } else if self.now.since(broker.process_since) > self.settings.registration_timeout {
            self.end_process(id, Process::Crashed, cause);
        } else {
            if broker.stage == Stage::Booting {
                self.record_of(id, BrokerEvent::RegistrationRefused, cause);
            }
            self.enter(id, Stage::Retrying, Some(self.settings.heartbeat_interval));
        }
    }

    fn finish_starting(&mut self, id: BrokerId) {
        let broker = &mut self.brokers[id];
        broker.clean_shutdown_epoch = None;
        broker.dirs.iter_mut().for_each(|dir| dir.online = true);
        broker.lost_replicas.clear();
        self.set_aside_strays(id);
        self.enter(id, Stage::Serving, None);
        self.record_of(id, BrokerEvent::Started, Cause::StartUp(id));
        self.take_up_work(id, Cause::StartUp(id));
    }

    /// The process answers again: its heartbeat unfences it, and it acts on what it missed.
    pub(super) fn take_up_work(&mut self, id: BrokerId, cause: Cause) {
        self.resume_housekeeping(id);
        if self.brokers[id].process == Process::Running {
            self.unfence(id, cause);
        }
        self.refresh_partitions_of(id, cause);
    }

    /// A broker that leads something hands over first, and waits until the others have heard.
    pub(super) fn begin_shutdown(&mut self, id: BrokerId) {
        self.record_of(id, BrokerEvent::ShutdownBegan, Cause::Operator);
        if self.topics.keys_where(|partition| partition.state.leader == Some(id)).is_empty() {
            return self.finish_shutdown(id);
        }
        self.enter(id, Stage::ShuttingDown, Some(self.settings.heartbeat_interval));
        self.demote(id, Standing::ShuttingDown, Cause::Shutdown(id));
    }

    fn finish_shutdown(&mut self, id: BrokerId) {
        self.fence(id, Cause::Shutdown(id));
        let broker = &mut self.brokers[id];
        broker.clean_shutdown_epoch = Some(broker.epoch);
        self.end_process(id, Process::Stopped, Cause::Operator);
    }

    pub(super) fn end_process(&mut self, id: BrokerId, end: Process, cause: Cause) {
        let event =
            if end == Process::Stopped { BrokerEvent::Stopped } else { BrokerEvent::Crashed };
        self.record_of(id, event, cause);
        self.fall_silent(id, end);
        self.brokers[id].process_since = self.now;
    }

    pub(super) fn fall_silent(&mut self, id: BrokerId, process: Process) {
        let broker = &self.brokers[id];
        if broker.stage.is_registered() && broker.process != Process::Paused {
            // A clean stop ends with a heartbeat, so its session lasts the full time too.
            let last_heartbeat = match process {
                Process::Stopped => self.now,
                _ => self.last_heartbeat(broker.process_since),
            };
            let timeout = self.settings.session_timeout;
            let (timer, expiry) =
                (Timer::SessionExpiry(id), (last_heartbeat + timeout).max(self.now));
            self.timers.set_next_turn(timer, timeout / CHECKS_PER_SESSION, expiry);
        }
        self.timers.cancel(Timer::LifeCycle(id));
        self.brokers[id].process = process;
        self.refresh_partitions_of(id, Cause::Outage(id));
    }

    fn last_heartbeat(&self, first: Timestamp) -> Timestamp {
        let since_last = millis(self.now.since(first)) % millis(self.settings.heartbeat_interval);
        self.now - Duration::from_millis(since_last)
    }
}
