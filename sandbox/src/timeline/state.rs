//! The state at one place in a branch: what replaying the journal up to there gives.

use std::rc::Rc;

use kdrill_shell::Terminal;
use kdrill_sim::Timestamp;

use super::samples::Series;
use super::transcript::Transcript;
use crate::engine::{self, Engine, Happening, Setup};
use crate::journal::{Branch, Input, Place};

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
    applied: usize,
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
}

impl State {
    pub(crate) fn new(setup: Rc<Setup>) -> Self {
        let record = Record {
            transcript: Transcript::default(),
            series: Series::new(&setup.cluster),
            notes: Rc::default(),
            size: FIRST_SIZE,
            applied: 0,
        };
        let engine = Engine::new(setup, Terminal::sized(FIRST_SIZE.0, FIRST_SIZE.1), true);
        Self { engine, record, is_settled: false }
    }

    pub(crate) fn restore(setup: Rc<Setup>, snapshot: &Snapshot) -> Self {
        let engine = Engine::restore(setup, &snapshot.engine);
        Self { engine, record: snapshot.record.clone(), is_settled: true }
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

    /// Does one bounded piece of the way along `branch` to `goal`. False once it is there.
    pub(crate) fn step_towards(&mut self, branch: &Branch, goal: Place) -> bool {
        let here = self.place();
        let next = branch.entries[..goal.applied].get(here.applied);
        match next {
            _ if !self.is_settled => self.settle(),
            Some(entry) if entry.at <= here.at => self.apply(&entry.input),
            _ if here.at >= goal.at => return false,
            _ => {
                let sample_due = self.record.series.next_due();
                self.engine.advance_towards(sample_due.min(next.map_or(goal.at, |it| it.at)));
                if self.engine.now() == sample_due {
                    self.record.series.take(&self.engine.cluster());
                }
                self.observe();
            }
        }
        true
    }

    /// Hands over an input and echoes it, but runs nothing yet.
    pub(crate) fn apply(&mut self, input: &Input) {
        let (shell, transcript) = (&mut self.engine.shell, &mut self.record.transcript);
        match input {
            Input::Command(text) => {
                transcript.write_line(&(shell.prompt() + &text.replace('\n', "\n> ")));
                shell.submit(text);
            }
            Input::Line(line) => {
                transcript.write_line(line);
                shell.feed(format!("{line}\n").as_bytes());
            }
            Input::Keys(keys) => shell.feed(keys.as_bytes()),
            Input::EndOfFile => shell.end_input(),
            Input::Interrupt => {
                transcript.write_line("^C");
                shell.interrupt();
            }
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

    pub(crate) fn settle(&mut self) {
        self.engine.settle();
        self.is_settled = true;
        self.observe();
    }

    fn observe(&mut self) {
        let Record { transcript, notes, .. } = &mut self.record;
        for happening in self.engine.take_happenings() {
            match happening {
                Happening::Output(output) => transcript.write(&output.bytes),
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
        }
    }
}
