//! The process table: starting processes, signalling them and waiting for them.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::future::pending;
use std::rc::Rc;
use std::time::Duration;

use super::executor::{OnDrop, TaskId, Waiters};
use super::{Channel, Kernel, LocalFuture, Signal, Status, Time};
use crate::limits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pid(pub(crate) u32);

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How a new process relates to the running one.
#[derive(Clone, Copy)]
pub(crate) enum Placement {
    /// It runs a line from the driver.
    CommandLine,
    /// It gets the signals that its parent gets.
    Foreground,
    Background,
}

/// The work that all processes of one command line have done in one millisecond.
#[derive(Clone, Copy, Default)]
struct Effort {
    at: Time,
    units: u64,
    /// How many times in a row before that they used up their allowance.
    streak: u32,
}

impl Effort {
    fn is_spent(self) -> bool {
        self.units > limits::WORK_PER_MILLISECOND
    }

    /// A busy loop rests ever longer, up to about what bash would take for the work. Otherwise
    /// one simulated second of it would cost many real ones.
    fn rested(self) -> Time {
        self.at + Duration::from_millis((1 + self.streak / 2).min(50).into())
    }
}

pub(super) struct Entry {
    name: String,
    task: TaskId,
    parent: Option<Pid>,
    /// The process of the command line from which this one stems.
    origin: Pid,
    effort: Rc<Cell<Effort>>,
    fate: Rc<Fate>,
}

#[derive(Default)]
struct Fate {
    status: Cell<Option<Status>>,
    catchers: Cell<u32>,
    caught: RefCell<Vec<Signal>>,
    waiters: Waiters,
}

/// A process that was started. Dropping the handle lets it run on.
#[derive(Clone)]
pub struct Child {
    pub(crate) pid: Pid,
    fate: Rc<Fate>,
}

impl Child {
    pub async fn wait(&self) -> Status {
        self.fate.waiters.until(|| self.status()).await
    }

    /// `None` while it runs.
    pub fn status(&self) -> Option<Status> {
        self.fate.status.get()
    }

    /// Leaves a signal for the process to catch.
    pub(crate) fn deliver(&self, signal: Signal) {
        let mut caught = self.fate.caught.borrow_mut();
        if !caught.contains(&signal) {
            caught.push(signal);
        }
        self.fate.waiters.wake_all();
    }

    /// Takes the oldest caught signal of those that `wanted` accepts.
    pub(crate) fn take_signal(&self, wanted: impl Fn(Signal) -> bool) -> Option<Signal> {
        let mut caught = self.fate.caught.borrow_mut();
        caught.iter().position(|&signal| wanted(signal)).map(|index| caught.remove(index))
    }

    /// Waits for a signal that `wanted` accepts. Until then no signal but KILL ends the process.
    pub(crate) async fn catch(&self, wanted: impl Fn(Signal) -> bool) -> Signal {
        self.fate.catchers.update(|count| count + 1);
        let _done = OnDrop(|| self.fate.catchers.update(|count| count - 1));
        self.fate.waiters.until(|| self.take_signal(&wanted)).await
    }
}

impl Kernel {
    /// Starts a process. Past the limit, it and all else from its command line are killed, which
    /// is the only thing that stops a fork bomb.
    pub(crate) fn spawn(
        self: &Rc<Self>,
        name: &str,
        placement: Placement,
        body: LocalFuture<'static, Status>,
    ) -> Child {
        let pid = self.machine.borrow_mut().fresh_pid();
        let kernel = self.clone();
        let task =
            self.executor.spawn(pid, Box::pin(async move { kernel.finish(pid, body.await) }));
        let running = self.executor.running();
        let mut table = self.processes.borrow_mut();
        let (parent, origin, effort) = match (placement, table.get(&running)) {
            (Placement::Foreground, Some(it)) => (Some(running), it.origin, it.effort.clone()),
            (Placement::Background, Some(it)) => (None, it.origin, it.effort.clone()),
            (Placement::CommandLine, _) => (None, pid, Rc::default()),
            (_, None) => {
                // The running process has been killed and only has yet to notice.
                self.executor.cancel(task);
                let status = Some(Signal::Kill.status()).into();
                return Child { pid, fate: Rc::new(Fate { status, ..Fate::default() }) };
            }
        };
        let fate = Rc::<Fate>::default();
        let name = name.to_owned();
        table.insert(pid, Entry { name, task, parent, origin, effort, fate: fate.clone() });
        let is_over_limit = table.len() > limits::PROCESSES && origin != pid;
        drop(table);
        if is_over_limit {
            let limit = limits::PROCESSES;
            let message =
                format!("bash: fork: more than {limit} processes; the command is killed\n");
            self.console.write(Channel::Stderr, message.as_bytes());
            for doomed in self.pids_where(|entry| entry.origin == origin) {
                self.finish(doomed, Signal::Kill.status());
            }
        }
        Child { pid, fate }
    }

    fn pids_where(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<Pid> {
        let table = self.processes.borrow();
        table.iter().filter(|(_, entry)| wanted(entry)).map(|(&pid, _)| pid).collect()
    }

    fn finish(&self, pid: Pid, status: Status) {
        if let Some(entry) = self.processes.borrow_mut().remove(&pid) {
            self.executor.cancel(entry.task);
            entry.fate.status.set(Some(status));
            entry.fate.waiters.wake_all();
        }
    }

    pub(crate) fn process(&self, pid: Pid) -> Option<Child> {
        self.processes.borrow().get(&pid).map(|entry| Child { pid, fate: entry.fate.clone() })
    }

    /// The running process, unless it has just been killed.
    pub(crate) fn myself(&self) -> Option<Child> {
        self.process(self.executor.running())
    }

    /// Signals a process and whatever it runs in the foreground.
    pub(crate) fn signal(&self, pid: Pid, signal: Signal) {
        let mut targets = vec![pid];
        while let Some(pid) = targets.pop() {
            targets.extend(self.pids_where(|entry| entry.parent == Some(pid)));
            let Some(process) = self.process(pid) else { continue };
            if signal == Signal::Kill || process.fate.catchers.get() == 0 {
                self.finish(pid, signal.status());
            } else {
                process.deliver(signal);
            }
        }
    }

    pub(crate) fn kill_all(&self) {
        for pid in self.pids_where(|_| true) {
            self.finish(pid, Signal::Kill.status());
        }
    }

    /// Waits until nothing that the running process started in the foreground is left.
    pub(crate) async fn wait_for_children(&self) {
        let me = Some(self.executor.running());
        for pid in self.pids_where(|entry| entry.parent == me) {
            if let Some(child) = self.process(pid) {
                child.wait().await;
            }
        }
    }

    /// Ends the running process.
    pub(crate) async fn exit<T>(&self, status: Status) -> T {
        self.finish(self.executor.running(), status);
        pending().await
    }

    /// Ends the running process with a message that no redirection hides.
    pub(crate) async fn abort<T>(&self, reason: &str) -> T {
        if let Some(entry) = self.processes.borrow().get(&self.executor.running()) {
            self.console.write(Channel::Stderr, format!("{}: {reason}\n", entry.name).as_bytes());
        }
        self.exit(Status::FAILURE).await
    }

    /// Accounts for work where sleeping is not possible. The next [`Self::work`] makes up for it.
    pub(crate) fn charge(&self, units: u64) {
        self.add_effort(units);
    }

    fn add_effort(&self, units: u64) -> Option<Effort> {
        let table = self.processes.borrow();
        let shared = &table.get(&self.executor.running())?.effort;
        let (now, mut effort) = (self.executor.now(), shared.get());
        if effort.at != now {
            let streak = if effort.is_spent() { effort.streak.saturating_add(1) } else { 0 };
            effort = Effort { at: now, units: 0, streak };
        }
        effort.units = effort.units.saturating_add(units);
        shared.set(effort);
        Some(effort)
    }

    pub(crate) async fn work(&self, units: u64) {
        self.work_done.update(|done| done.saturating_add(units));
        match self.add_effort(units) {
            Some(effort) if effort.is_spent() => self.executor.sleep_until(effort.rested()).await,
            Some(_) => {}
            // The process has been killed.
            None => pending().await,
        }
    }

    /// Runs `future` as part of the running process, but polled from the executor itself, so that
    /// deep recursion does not deepen the stack.
    pub(crate) async fn on_fresh_stack<T: 'static>(&self, future: LocalFuture<'static, T>) -> T {
        let outcome = Rc::new((Cell::new(None), Waiters::default()));
        let sender = outcome.clone();
        let relay = async move {
            sender.0.set(Some(future.await));
            sender.1.wake_all();
        };
        let task = self.executor.spawn(self.executor.running(), Box::pin(relay));
        let _cancel = OnDrop(|| self.executor.cancel(task));
        outcome.1.until(|| outcome.0.take()).await
    }
}
