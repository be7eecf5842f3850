//! The state at one place in a branch: what replaying the journal up to there gives.

use std::rc::Rc;

use kdrill_shell::Terminal;
use kdrill_sim::Timestamp;

use super::change::{ChangeKind, ReplayChange};
use super::samples::Series;
use super::schedule::{Timing, Turn, turn_of};
use super::transcript::Transcript;
use super::view::shorten;
use crate::engine::{self, Engine, Happening, Setup};
use crate::journal::{Branch, Course, Digester, Entry, Input, Outcome, Place};

const FIRST_SIZE: (u16, u16) = (80, 24);
const NOTES_KEPT: usize = 200;

/// Something for the side panel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub at: Timestamp,
    pub text: String,
}

/// What has been seen of the engine on the way here.
#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) transcript: Transcript,
    pub(crate) series: Series,
    pub(crate) notes: Rc<Vec<Note>>,
    pub(crate) size: (u16, u16),
    /// The first command on the way here that did not end as its entry says.
    pub(super) change: Option<ReplayChange>,
    applied: usize,
}

/// The command from the prompt that has not ended yet.
struct Running {
    /// Its place among the branch's entries.
    index: usize,
    timing: Timing,
    output: Digester,
}

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) place: Place,
    engine: engine::Snapshot,
    record: Record,
}

pub(crate) struct State {
    pub(crate) engine: Engine,
    pub(crate) record: Record,
    /// Whether the last input has been run.
    is_settled: bool,
    /// While the state is settled, this is set exactly when the shell is busy.
    running: Option<Running>,
    /// The place among the entries and the outcome of the command that ended last.
    pub(super) ended: Option<(usize, Outcome)>,
}

impl State {
    pub(crate) fn new(setup: Rc<Setup>) -> Self {
        let record = Record {
            transcript: Transcript::default(),
            series: Series::new(&setup.cluster),
            notes: Rc::default(),
            size: FIRST_SIZE,
            change: None,
            applied: 0,
        };
        let engine = Engine::new(setup, Terminal::sized(FIRST_SIZE.0, FIRST_SIZE.1), true);
        Self { engine, record, is_settled: false, running: None, ended: None }
    }

    pub(crate) fn restore(setup: Rc<Setup>, snapshot: &Snapshot) -> Self {
        let engine = Engine::restore(setup, &snapshot.engine);
        Self {
            engine,
            record: snapshot.record.clone(),
            is_settled: true,
            running: None,
            ended: None,
        }
    }

    pub(crate) fn snapshot(&self) -> Option<Snapshot> {
        let engine = self.is_settled.then(|| self.engine.snapshot())??;
        Some(Snapshot { place: self.place(), engine, record: self.record.clone() })
    }

    pub(crate) fn place(&self) -> Place {
        Place { applied: self.record.applied, at: self.engine.now() }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// The time to journal an input with, so that a replay gives it at this moment.
    pub(super) fn time_to_record(&self) -> Timestamp {
        let delay = self.running.as_ref().map(|it| it.timing.delay).unwrap_or_default();
        Timestamp(self.engine.now().0 - delay.as_millis() as u64)
    }

    fn turn_of(&self, entry: &Entry) -> Turn {
        turn_of(entry, &self.engine, self.running.as_ref().map(|running| running.timing))
    }

    /// Does one bounded piece of the way along `branch` to `goal`. False once it is there.
    ///
    /// A replay that runs late passes the goal's time, as far as it must to apply the goal's
    /// entries. A goal just before a command is where that command can start.
    pub(crate) fn step_towards(&mut self, branch: &Branch, goal: Place) -> bool {
        let here = self.place();
        let has_entries_left = here.applied < goal.applied;
        let next = (branch.entries.get(here.applied))
            .filter(|entry| has_entries_left || entry.at <= goal.at && entry.input.needs_prompt());
        if !self.is_settled {
            self.engine.settle();
            self.is_settled = true;
            self.observe(branch);
            return true;
        }
        match next.map(|entry| (entry, self.turn_of(entry))) {
            Some((entry, Turn::Apply)) if has_entries_left => {
                if self.running.is_none() && entry.input.needs_reader() {
                    let command = branch.command_before(here.applied);
                    self.note_change(branch, command, here.at, ChangeKind::UnreadInput);
                }
                self.apply(entry);
            }
            Some((_, Turn::WaitUntil(time))) => self.pass_time(branch, time),
            Some((_, Turn::Interrupt)) => {
                self.interrupt();
                if let Some(Running { index, timing, .. }) = self.running {
                    self.note_change(branch, Some(index), timing.began, ChangeKind::Stopped);
                }
            }
            _ if here.at >= goal.at => return false,
            _ => self.pass_time(branch, goal.at),
        }
        true
    }

    fn pass_time(&mut self, branch: &Branch, until: Timestamp) {
        let sample_due = self.record.series.next_due();
        self.engine.advance_towards(sample_due.min(until));
        if self.engine.now() == sample_due {
            self.record.series.take(&self.engine.cluster());
        }
        self.observe(branch);
    }

    fn interrupt(&mut self) {
        self.record.transcript.write_line("^C");
        self.engine.shell.interrupt();
        self.is_settled = false;
    }

    /// Hands over an input and echoes it, but runs nothing yet.
    pub(super) fn apply(&mut self, entry: &Entry) {
        let now = self.engine.now();
        let delay = now.since(entry.at);
        if entry.input.is_command() {
            let (index, timing) = (self.record.applied, Timing { began: now, delay });
            self.running = Some(Running { index, timing, output: Digester::default() });
            self.engine.hold_to_walkthrough(entry.course == Course::Stays);
        } else if let Some(running) = &mut self.running {
            running.timing.delay = delay;
        }
        let (shell, transcript) = (&mut self.engine.shell, &mut self.record.transcript);
        match &*entry.input {
            Input::Command(text) => {
                transcript.write_line(&(shell.prompt() + &text.replace('\n', "\n> ")));
                shell.submit(text);
            }
            // Its command has ended sooner than it did. It is shown, but kept from the next one.
            Input::Line(text) | Input::Edit(Some(text)) if self.running.is_none() => {
                transcript.write_line(text);
            }
            Input::Keys(_) | Input::EndOfFile | Input::Edit(_) if self.running.is_none() => {}
            Input::Line(line) => {
                transcript.write_line(line);
                shell.feed(format!("{line}\n").as_bytes());
            }
            Input::Keys(keys) => shell.feed(keys.as_bytes()),
            Input::EndOfFile => shell.end_input(),
            Input::Interrupt => self.interrupt(),
            &Input::Resize { columns, rows } => {
                self.record.size = (columns, rows);
                shell.set_terminal(Terminal::sized(columns.max(1), rows.max(1)));
            }
            Input::Edit(saved) => shell.finish_edit(saved.clone()),
            Input::File { path, bytes } => {
                if let Err(error) = shell.files().write(path, bytes) {
                    transcript.write_line(&format!("kdrill: {}: {error}", path.escape_debug()));
                }
            }
        }
        self.record.applied += 1;
        self.is_settled = false;
    }

    fn observe(&mut self, branch: &Branch) {
        let Record { transcript, notes, .. } = &mut self.record;
        for happening in self.engine.take_happenings() {
            match happening {
                Happening::Output(output) => {
                    transcript.write(&output.bytes);
                    if let Some(running) = &mut self.running {
                        running.output.write(&output.bytes);
                    }
                }
                Happening::Note(text) => {
                    let notes = Rc::make_mut(notes);
                    notes.retain(|note| note.text != text);
                    notes.push(Note { at: self.engine.now(), text });
                    notes.drain(..notes.len().saturating_sub(NOTES_KEPT));
                }
                Happening::Step(step) => {
                    let title = &self.engine.setup.steps()[step].title;
                    transcript.end_line();
                    transcript.write_line(&format!("\x1b[1m# {title}\x1b[0m"));
                }
                Happening::Action(command) => {
                    transcript.end_line();
                    transcript.write_line(&format!("\x1b[36mwalkthrough$\x1b[0m {command}"));
                }
            }
        }
        if !self.engine.is_busy() {
            transcript.end_line();
            self.conclude_command(branch);
        }
    }

    fn conclude_command(&mut self, branch: &Branch) {
        let Some(Running { index, timing, output }) = self.running.take() else { return };
        let outcome = Outcome { status: self.engine.shell.status(), digest: output.digest() };
        self.ended = Some((index, outcome));
        let entry = &branch.entries[index];
        if let Some(kind) = entry.outcome.and_then(|first| ChangeKind::between(first, outcome)) {
            self.note_change(branch, Some(index), timing.began, kind);
        }
        if entry.course == Course::Leaves {
            self.engine.leave_walkthrough();
        }
    }

    /// Only the first change is told: the later ones may merely follow from it.
    fn note_change(
        &mut self,
        branch: &Branch,
        command: Option<usize>,
        at: Timestamp,
        kind: ChangeKind,
    ) {
        let command = command.and_then(|index| branch.entries[index].input.label());
        if let Some(command) = command.filter(|_| self.record.change.is_none()) {
            let change =
                self.record.change.insert(ReplayChange { at, command: shorten(command), kind });
            self.record.transcript.write_line(&format!("\x1b[33mkdrill: {change}\x1b[0m"));
        }
    }
}
