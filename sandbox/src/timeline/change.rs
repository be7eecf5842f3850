//! A command that does not replay as it first ran, because the model has changed since.

use std::fmt;

use kdrill_sim::Timestamp;

use crate::journal::Outcome;

/// The first command of a branch that ends differently than when it was given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplayChange {
    /// When the command began.
    pub at: Timestamp,
    /// The command, on one line.
    pub command: String,
    pub(super) kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ChangeKind {
    Status {
        then: u8,
        now: u8,
    },
    Output,
    /// It kept the next input waiting, and the replay interrupted it.
    Stopped,
    /// It ended before it had taken all that was typed to it.
    UnreadInput,
}

impl ChangeKind {
    pub(super) fn between(then: Outcome, now: Outcome) -> Option<Self> {
        if then.status != now.status {
            return Some(Self::Status { then: then.status.0, now: now.status.0 });
        }
        (then.digest != now.digest).then_some(Self::Output)
    }
}

impl fmt::Display for ReplayChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ends differently than when it was first run: ", self.command)?;
        match self.kind {
            ChangeKind::Status { then, now } => write!(f, "it exits with {now} instead of {then}"),
            ChangeKind::Output => f.write_str("it prints something else"),
            ChangeKind::Stopped => f.write_str("it did not end, and was stopped with Ctrl-C"),
            ChangeKind::UnreadInput => f.write_str("it no longer reads what was given to it"),
        }?;
        f.write_str(". The commands after it still run, and may differ too.")
    }
}
