//! The commands `undo` and `redo`, which a script and the prompt must recognise alike.
//!
//! They go back by different means. The prompt replays its journal. A script has no journal, so
//! that its length and its input have no limit, and keeps snapshots instead.

/// Which way a command moves among the commands that have run.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Undo,
    Redo,
}

impl Direction {
    /// The direction of a line that holds only `undo` or `redo`. Such a line never reaches the
    /// shell, whose state it replaces.
    pub(crate) fn of_line(line: &str) -> Option<Self> {
        [Self::Undo, Self::Redo].into_iter().find(|it| it.command() == line.trim())
    }

    pub(crate) fn command(self) -> &'static str {
        match self {
            Self::Undo => "undo",
            Self::Redo => "redo",
        }
    }
}
