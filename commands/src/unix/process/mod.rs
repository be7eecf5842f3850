//! Tools that run other programs, or deal with time and the terminal.

pub(super) mod clear;
pub(super) mod date;
pub(super) mod env;
pub(super) mod less;
mod screen;
pub(super) mod sleep;
pub(super) mod timeout;
pub(super) mod watch;
pub(super) mod which;
pub(super) mod xargs;
