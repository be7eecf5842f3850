//! How a broker's process comes up and goes down, stage by stage (`BrokerLifecycleManager`).
//!
//! Heartbeats are not simulated one by one. A session is taken to be alive while the process is,
//! and its expiry is worked out from the last heartbeat when the process falls silent.

use std::fmt;
use std::time::Duration;

use super::Node;
use crate::controller::{Heartbeat, Intent, RegistrationRequest};
use crate::env::Env;
use crate::timers::Timer;
use crate::units::millis;
use crate::{BrokerEvent, Cause, ConnectError, ErrorKind, FaultError, Timestamp};

/// From launch to the first attempt to register: mostly the JVM's start.
const BOOT_TIME: Duration = Duration::from_secs(3);
/// From registration to being unfenced: reading the metadata and loading the logs.
const RECOVERY_TIME: Duration = Duration::from_secs(1);

/// What the broker's process is doing, whether or not the controller has noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Process {
    /// Launched, but not yet answering.
    Starting,
    Running,
    /// In a controlled shutdown; it still answers.
    Stopping,
    Paused,
    Stopped,
    Crashed,
}

impl Process {
    pub fn is_down(self) -> bool {
        matches!(self, Self::Stopped | Self::Crashed)
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Stopping => "stopping",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
            Self::Crashed => "crashed",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Booting,
    /// It has tried to register, and failed.
    Retrying,
    Recovering,
    Serving,
    HandingOver,
    /// It has closed its logs. This lasts no time.
    Exiting,
}

impl Stage {
    fn process(self) -> Process {
        match self {
            Self::Booting | Self::Retrying | Self::Recovering => Process::Starting,
            Self::Serving => Process::Running,
            Self::HandingOver | Self::Exiting => Process::Stopping,
        }
    }

    /// What its heartbeats ask for. It sends none before it has registered.
    fn intent(self) -> Option<Intent> {
        match self {
            Self::Booting | Self::Retrying => None,
            Self::Recovering => Some(Intent::StayFenced),
            Self::Serving => Some(Intent::Serve),
            Self::HandingOver => Some(Intent::HandOver),
            Self::Exiting => Some(Intent::Exit),
        }
    }
}

/// What a process does when its [`Timer::LifeCycle`] fires.
pub(crate) enum NextStep {
    Register,
    FinishStarting,
    FinishShutdown,
}

/// When a process that has fallen silent was last heard from, unless it had no session or was
/// silent already.
#[must_use = "the controller's session lasts until it is told of the silence"]
pub(crate) struct LastHeartbeat(pub Option<Timestamp>);

impl Node {
    pub(crate) fn process(&self) -> Process {
        self.process
    }

    pub(crate) fn process_since(&self) -> Timestamp {
        self.process_since
    }

    pub(crate) fn clean_shutdown_epoch(&self) -> Option<u64> {
        self.clean_shutdown_epoch
    }

    pub(crate) fn answers(&self) -> Result<(), ConnectError> {
        match self.process {
            Process::Running | Process::Stopping => Ok(()),
            Process::Paused => Err(ConnectError::Silent),
            Process::Starting | Process::Stopped | Process::Crashed => Err(ConnectError::Refused),
        }
    }

    pub(crate) fn is_up(&self) -> bool {
        self.answers().is_ok()
    }

    pub(crate) fn next_step(&self) -> NextStep {
        match self.stage {
            Stage::Booting | Stage::Retrying => NextStep::Register,
            Stage::Recovering => NextStep::FinishStarting,
            Stage::HandingOver => NextStep::FinishShutdown,
            Stage::Serving | Stage::Exiting => unreachable!("these stages set no timer"),
        }
    }

    pub(crate) fn registration_request(&self) -> RegistrationRequest {
        let previous_epoch = self.clean_shutdown_epoch;
        RegistrationRequest { id: self.id, listing: self.listing(), previous_epoch }
    }

    /// The heartbeat that it would send now, if it is awake and has a session to keep alive.
    pub(crate) fn heartbeat(&self) -> Option<Heartbeat> {
        let intent = self.stage.intent().filter(|_| self.process == self.stage.process())?;
        Some(Heartbeat { id: self.id, intent, offline_replicas: self.offline_replicas() })
    }

    fn enter(&mut self, stage: Stage) {
        (self.stage, self.process) = (stage, stage.process());
    }

    fn enter_for(&mut self, stage: Stage, duration: Duration, env: &mut Env) {
        self.enter(stage);
        env.timers.set(Timer::LifeCycle(self.id), env.now() + duration);
    }

    /// Makes a broker of the starting cluster what it has been for long: running, or dead.
    pub(crate) fn begin_established(&mut self, down: bool, env: &mut Env) {
        self.format_empty_dirs(env);
        self.enter(Stage::Serving);
        if down {
            self.process = Process::Crashed;
        }
    }

    pub(crate) fn launch(&mut self, env: &mut Env) -> Result<(), FaultError> {
        if !self.process.is_down() {
            return Err(FaultError::AlreadyRunning(self.id));
        } else if self.destroyed {
            return Err(FaultError::Destroyed(self.id));
        }
        self.format_empty_dirs(env);
        self.process_since = env.now();
        env.record_broker(self.id, BrokerEvent::Launched, Cause::Operator);
        self.enter_for(Stage::Booting, BOOT_TIME, env);
        Ok(())
    }

    /// Whether it has tried to register for `initial.broker.registration.timeout.ms`, and exits.
    pub(crate) fn gives_up_registering(&self, now: Timestamp) -> bool {
        now.since(self.process_since) > self.settings().registration_timeout
    }

    pub(crate) fn retry_registration(&mut self, failure: ErrorKind, env: &mut Env) {
        if self.stage == Stage::Booting && failure == ErrorKind::DuplicateBrokerRegistration {
            env.record_broker(self.id, BrokerEvent::RegistrationRefused, Cause::StartUp(self.id));
        }
        self.enter_for(Stage::Retrying, self.settings().heartbeat_interval, env);
    }

    pub(crate) fn begin_recovery(&mut self, epoch: u64, env: &mut Env) {
        self.epoch = epoch;
        self.enter_for(Stage::Recovering, RECOVERY_TIME, env);
    }

    pub(crate) fn begin_serving(&mut self, env: &mut Env) {
        debug_assert_eq!(self.stage, Stage::Recovering);
        self.enter(Stage::Serving);
        env.record_broker(self.id, BrokerEvent::Started, Cause::StartUp(self.id));
    }

    /// Begins a controlled shutdown. It lasts until the other brokers have heard of their new
    /// leaderships, which they confirm with their next heartbeats.
    pub(crate) fn begin_shutdown(&mut self, env: &mut Env) {
        debug_assert_eq!(self.process, Process::Running);
        env.record_broker(self.id, BrokerEvent::ShutdownBegan, Cause::Operator);
        self.enter_for(Stage::HandingOver, self.settings().heartbeat_interval, env);
    }

    /// Writes `.kafka_cleanshutdown` (`LogManager.shutdown`). Only its last heartbeat is left.
    pub(crate) fn close_logs(&mut self) {
        debug_assert_eq!(self.stage, Stage::HandingOver);
        self.clean_shutdown_epoch = Some(self.epoch);
        self.enter(Stage::Exiting);
    }

    /// Ends the process, as either stopped or crashed.
    pub(crate) fn exit(&mut self, end: Process, cause: Cause, env: &mut Env) -> LastHeartbeat {
        debug_assert!(end.is_down() && !self.process.is_down());
        let event =
            if end == Process::Stopped { BrokerEvent::Stopped } else { BrokerEvent::Crashed };
        env.record_broker(self.id, event, cause);
        let last_heartbeat = self.fall_silent(end, env);
        self.process_since = env.now();
        last_heartbeat
    }

    pub(crate) fn pause(&mut self, env: &mut Env) -> LastHeartbeat {
        env.record_broker(self.id, BrokerEvent::Paused, Cause::Operator);
        self.fall_silent(Process::Paused, env)
    }

    /// A start or shutdown that the pause interrupted goes on after a heartbeat interval.
    pub(crate) fn resume(&mut self, env: &mut Env) {
        debug_assert_eq!(self.process, Process::Paused);
        env.record_broker(self.id, BrokerEvent::Resumed, Cause::Operator);
        match self.stage {
            Stage::Serving => self.enter(Stage::Serving),
            stage => self.enter_for(stage, self.settings().heartbeat_interval, env),
        }
    }

    fn fall_silent(&mut self, process: Process, env: &mut Env) -> LastHeartbeat {
        let was_beating = self.stage.intent().is_some() && self.process != Process::Paused;
        // A clean stop ends with a heartbeat, so its session lasts the full time too.
        let since_last = match process {
            Process::Stopped => 0,
            _ => {
                let uptime = env.now().since(self.process_since);
                millis(uptime) % millis(self.settings().heartbeat_interval)
            }
        };
        env.timers.cancel(Timer::LifeCycle(self.id));
        self.process = process;
        LastHeartbeat(was_beating.then(|| env.now() - Duration::from_millis(since_last)))
    }
}
