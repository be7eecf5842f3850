//! A bash-like shell that runs on a simulated clock and filesystem.
//!
//! A driver owns a [`Shell`] and gives it input and time. A program is an async function of a
//! [`Process`]. The programs and hosts that exist are up to the [`System`].

pub mod calendar;
mod count;
mod editor;
pub mod format;
pub mod fs;
mod interpreter;
pub mod limits;
mod meter;
mod os;
mod pattern;
pub mod regex;
mod shell;
mod syntax;

pub use count::Count;
pub use editor::{Assist, Completion, Edited, Key, LineEditor};
pub use interpreter::builtin_names;
pub use os::{
    Channel, Child, EditRequest, Launch, LocalFuture, Output, Process, Program, Signal, SpawnError,
    Status, Stream, System, Terminal, Time, either,
};
pub use pattern::Pattern;
pub use shell::{Activity, Settings, Shell, Snapshot};
pub use syntax::{command_words, is_valid};
