//! When a replay hands over the next input.
//!
//! On the model that a journal was recorded on, every input comes at its recorded time. On a later
//! one a command may take longer, and no input may be dropped for that. So a command waits for the
//! prompt, and any other input keeps its distance from the input before it and waits for its reader.
//! Time in which the user did nothing absorbs the delay.

use std::time::Duration;

use kdrill_shell::Activity;
use kdrill_sim::Timestamp;

use crate::engine::{Engine, HORIZON};
use crate::journal::{Entry, Input};

/// A command that keeps an input waiting gets as long again as it has had, and this much more.
/// That covers the time-outs of Kafka's tools.
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) enum Turn {
    Apply,
    /// Ask again at this time, or whenever the shell has done something.
    WaitUntil(Timestamp),
    /// The running command will not make way by itself.
    Interrupt,
}

/// The timing of the command that is running.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub(super) began: Timestamp,
    /// How much later than recorded it was given its latest input, or was itself started.
    pub(super) delay: Duration,
}

pub(super) fn turn_of(entry: &Entry, engine: &Engine, running: Option<Timing>) -> Turn {
    let delay = running.filter(|_| !entry.input.needs_prompt()).map(|timing| timing.delay);
    let due = (entry.at + delay.unwrap_or_default()).min(HORIZON);
    if engine.now() < due {
        return Turn::WaitUntil(due);
    }
    let Some(Timing { began, .. }) = running else {
        let waits_for_step = entry.input.needs_prompt() && engine.tour().is_playing();
        return if waits_for_step { Turn::WaitUntil(HORIZON) } else { Turn::Apply };
    };
    let deadline = (due.max(began) + due.since(began) + PATIENCE).min(HORIZON);
    match (&*entry.input, engine.shell.activity()) {
        (Input::Interrupt | Input::File { .. }, _)
        | (Input::Edit(_), Activity::Editing(_))
        | (
            Input::Line(_) | Input::Keys(_) | Input::EndOfFile,
            Activity::ReadingLine | Activity::ReadingKey,
        ) => Turn::Apply,
        _ if engine.next_wake().is_some() && engine.now() < deadline => Turn::WaitUntil(deadline),
        _ => Turn::Interrupt,
    }
}
