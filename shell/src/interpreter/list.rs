//! Running text, lists and pipelines.

use std::mem;
use std::rc::Rc;

use super::options::Flag;
use super::subshell::Event;
use super::{Interpreter, Run, Unwind};
use crate::os::{End, Placement};
use crate::syntax::ast::{Command, CommandKind, Connector, List, Pipeline, Statement, Timing};
use crate::syntax::{Problem, Script, SyntaxError};
use crate::{LocalFuture, Status};

impl Interpreter {
    /// Runs text a line at a time, up to any syntax error.
    pub(super) async fn run_text(&mut self, text: &str, first_line: u32) -> Run {
        let _text = self.kernel.claim(Script::weight_of(text));
        self.kernel.work(text.len() as u64 / 8).await;
        let (mut script, mut status) = (Script::new(text, first_line), Status::SUCCESS);
        while let Some(line) = script.next() {
            let _tree = self.kernel.claim(script.weight_of_line());
            status = match line {
                Ok(list) if list.is_empty() => continue,
                Ok(list) => match self.run_list(&list).await {
                    Err(Unwind::Abandon | Unwind::GiveUp) if self.at.calls == 0 => Status::FAILURE,
                    outcome => outcome?,
                },
                Err(error) => self.report_syntax(error).await,
            };
            self.session.status = status;
        }
        Ok(status)
    }

    pub(super) async fn report_syntax(&mut self, error: SyntaxError) -> Status {
        self.at.line = error.line;
        self.complain(&error.problem).await;
        if let Problem::Unexpected { source_line, .. } = error.problem
            && !self.session.is_interactive
        {
            self.complain(format!("`{source_line}'")).await;
        }
        Status::USAGE
    }

    pub(super) fn run_list<'a>(&'a mut self, list: &'a List) -> LocalFuture<'a, Run> {
        Box::pin(async move {
            let mut status = Status::SUCCESS;
            for statement in list {
                if self.is_on(Flag::NoExec) && !self.session.is_interactive {
                    break;
                }
                status = match &statement.background {
                    Some(text) => self.start_job(statement, text).await,
                    None => self.run_statement(statement).await?,
                };
                self.session.status = status;
            }
            Ok(status)
        })
    }

    /// Runs a list whose failure is no error.
    pub(super) async fn holds(&mut self, condition: &List) -> Run<bool> {
        self.at.conditions += 1;
        let outcome = self.run_list(condition).await;
        self.at.conditions -= 1;
        Ok(outcome?.is_success())
    }

    pub(super) async fn run_statement(&mut self, statement: &Statement) -> Run {
        let rest = statement.rest.iter().map(|(connector, it)| (Some(*connector), it));
        for (index, (connector, pipeline)) in
            [(None, &statement.first)].into_iter().chain(rest).enumerate()
        {
            if connector
                .is_some_and(|it| (it == Connector::And) != self.session.status.is_success())
            {
                continue;
            }
            let is_tested = pipeline.is_negated || index < statement.rest.len();
            self.at.conditions += u32::from(is_tested);
            let outcome = self.run_pipeline(pipeline).await;
            self.at.conditions -= u32::from(is_tested);
            self.session.status = outcome?;
            self.run_signal_traps().await?;
            if !is_tested && can_fail_by_itself(pipeline) {
                self.react_to_failure().await?;
            }
        }
        Ok(self.session.status)
    }

    /// The `ERR` trap and `set -e`.
    pub(super) async fn react_to_failure(&mut self) -> Run<()> {
        let status = self.session.status;
        if status.is_success() || self.at.conditions > 0 {
            return Ok(());
        }
        self.run_trap(Event::Error).await?;
        if self.is_on(Flag::ErrExit) { Err(Unwind::Exit(status)) } else { Ok(()) }
    }

    async fn run_pipeline(&mut self, pipeline: &Pipeline) -> Run {
        let started = self.kernel.executor.now();
        let statuses = match &pipeline.commands[..] {
            [] => vec![Status::SUCCESS],
            [command] => vec![self.run_command(command).await?],
            [first @ .., last] => Box::pin(self.run_stages(first, last)).await?,
        };
        let counts = |status: &&Status| !self.is_on(Flag::PipeFail) || !status.is_success();
        let status = statuses.iter().rfind(counts).copied().unwrap_or_default();
        if can_fail_by_itself(pipeline) {
            self.session.statuses = statuses;
        }
        if let Some(timing) = pipeline.timing {
            let millis = self.kernel.executor.now().since(started).as_millis();
            self.eprint(self.timing_report(timing, millis)).await;
        }
        Ok(if pipeline.is_negated { Status::success_if(!status.is_success()) } else { status })
    }

    /// Nothing here takes processor time.
    fn timing_report(&self, timing: Timing, millis: u128) -> String {
        let (seconds, millis) = (millis / 1000, millis % 1000);
        let long = format!("{}m{}.{millis:03}s", seconds / 60, seconds % 60);
        match (timing, self.session.text_of("TIMEFORMAT")) {
            (Timing::Posix, _) => {
                format!("real {seconds}.{:02}\nuser 0.00\nsys 0.00\n", millis / 10)
            }
            (Timing::Default, None) => format!("\nreal\t{long}\nuser\t0m0.000s\nsys\t0m0.000s\n"),
            (Timing::Default, Some(format)) => {
                let (short, whole) = (format!("{seconds}.{millis:03}"), seconds.to_string());
                let fields = [
                    ("%R", &*short),
                    ("%0R", &whole),
                    ("%lR", &long),
                    ("%U", "0.000"),
                    ("%S", "0.000"),
                ];
                fields.iter().fold(format!("{format}\n"), |text, (from, to)| text.replace(from, to))
            }
        }
    }

    async fn run_stages(&mut self, first: &[Rc<Command>], last: &Rc<Command>) -> Run<Vec<Status>> {
        let (mut children, mut input) = (Vec::new(), self.stream(0).end);
        for command in first {
            let (reader, writer) = End::pipe();
            let mut stage = self.subshell();
            stage.session.descriptors.extend([(0, mem::replace(&mut input, reader)), (1, writer)]);
            children.push(stage.spawn_command(command, Placement::Foreground));
        }
        let mut in_this_shell = None;
        if self.is_on(Flag::LastPipe) && !self.session.is_interactive {
            let mark = self.at.displaced.len();
            self.displace(0, Some(input));
            let outcome = self.run_command(last).await;
            self.restore_descriptors(mark);
            in_this_shell = Some(outcome?);
        } else {
            let mut stage = self.subshell();
            stage.session.descriptors.insert(0, input);
            children.push(stage.spawn_command(last, Placement::Foreground));
        }
        let mut statuses = Vec::new();
        for child in children {
            statuses.push(child.wait().await);
        }
        statuses.extend(in_this_shell);
        Ok(statuses)
    }
}

/// A compound command only passes on a failure that has been dealt with inside it.
fn can_fail_by_itself(pipeline: &Pipeline) -> bool {
    use CommandKind::{Arithmetic, Simple, Subshell, Test};
    match &pipeline.commands[..] {
        [only] => matches!(only.kind, Simple(_) | Subshell(_) | Arithmetic(_) | Test(_)),
        _ => true,
    }
}
