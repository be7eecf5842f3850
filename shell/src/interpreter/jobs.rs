//! Background jobs.

use std::rc::Rc;

use super::Interpreter;
use crate::os::{Child, End, Pid, Placement};
use crate::syntax::ast::Statement;
use crate::{Channel, Signal, Status, limits};

#[derive(Clone)]
pub(super) struct Job {
    number: u32,
    pub(super) child: Child,
    text: Rc<str>,
}

#[derive(Clone, Default)]
pub(super) struct Jobs {
    listed: Vec<Job>,
    /// The latest processes, listed or not, for `wait PID`.
    started: Rc<Vec<Child>>,
}

impl Jobs {
    /// `$!`
    pub(super) fn latest_pid(&self) -> Option<Pid> {
        self.started.last().map(|child| child.pid)
    }

    pub(super) fn listed(&self) -> &[Job] {
        &self.listed
    }

    pub(super) fn remember(&mut self, child: &Child) {
        let started = Rc::make_mut(&mut self.started);
        if started.len() >= limits::PROCESSES
            && let Some(oldest) = started.iter().position(|it| it.status().is_some())
        {
            let pid = started.remove(oldest).pid;
            self.listed.retain(|job| job.child.pid != pid);
        }
        started.push(child.clone());
    }

    pub(super) fn unlist(&mut self, pid: Pid) {
        self.listed.retain(|job| job.child.pid != pid);
    }

    /// Finds a process by its number, or by `%1`, `%%`, `%-`, `%name` or `%?text`.
    pub(super) fn find(&self, name: &str) -> Option<&Child> {
        let mut newest_first = self.listed.iter().rev();
        let job = match name.strip_prefix('%') {
            None => return self.started.iter().find(|child| name.parse() == Ok(child.pid.0)),
            Some("" | "%" | "+") => newest_first.next(),
            Some("-") => newest_first.nth(1),
            Some(name) => newest_first.find(|job| match (name.parse(), name.strip_prefix('?')) {
                (Ok(number), _) => job.number == number,
                (_, Some(part)) => job.text.contains(part),
                _ => job.text.starts_with(name),
            }),
        };
        job.map(|job| &job.child)
    }

    pub(super) fn text_of(&self, pid: Pid) -> Option<&str> {
        self.listed.iter().find(|job| job.child.pid == pid).map(|job| &*job.text)
    }

    /// A line for each wanted job. One that has ended is reported only once.
    pub(super) fn report(&mut self, wanted: impl Fn(&Job) -> bool, with_pids: bool) -> String {
        let mut report = String::new();
        for (index, job) in self.listed.iter().enumerate().filter(|(_, job)| wanted(job)) {
            let mark = ['+', '-'].get(self.listed.len() - 1 - index).unwrap_or(&' ');
            let pid = if with_pids { job.child.pid.to_string() } else { String::new() };
            let (state, suffix) = match job.child.status() {
                None => ("Running".to_owned(), " &"),
                Some(status) => (describe_end(status), ""),
            };
            report += &format!("[{}]{mark} {pid} {state:<24}{}{suffix}\n", job.number, job.text);
        }
        self.listed.retain(|job| !wanted(job) || job.child.status().is_none());
        report
    }
}

fn describe_end(status: Status) -> String {
    match Signal::ALL.into_iter().find(|signal| signal.status() == status) {
        Some(Signal::Terminate) => "Terminated".to_owned(),
        Some(Signal::Kill) => "Killed".to_owned(),
        Some(Signal::Interrupt) => "Interrupt".to_owned(),
        Some(Signal::Hangup) => "Hangup".to_owned(),
        _ if status.is_success() => "Done".to_owned(),
        _ => format!("Exit {status}"),
    }
}

impl Interpreter {
    pub(super) async fn start_job(&mut self, statement: &Rc<Statement>, text: &Rc<str>) -> Status {
        let mut job = self.subshell();
        // This shell goes on, and may leave the job as the only one with the present values.
        job.diverge(self.session.variables.weight());
        if matches!(self.stream(0).end, End::Console(Channel::Stdin)) {
            job.session.descriptors.insert(0, End::Null);
        }
        let child = match &statement.first.commands[..] {
            [command] if statement.rest.is_empty() && statement.first.is_plain() => {
                job.spawn_command(command, Placement::Background)
            }
            _ => {
                let statement = statement.clone();
                job.spawn(Placement::Background, false, |shell| {
                    Box::pin(async move { shell.run_statement(&statement).await })
                })
            }
        };
        let jobs = &mut self.session.jobs;
        let (number, pid) = (jobs.listed.last().map_or(1, |job| job.number + 1), child.pid);
        jobs.remember(&child);
        jobs.listed.push(Job { number, child, text: text.clone() });
        if self.session.is_interactive && self.at.subshells == 0 {
            self.eprint(format!("[{number}] {pid}\n")).await;
        }
        Status::SUCCESS
    }
}
