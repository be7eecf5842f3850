//! A bash-like shell that runs on a simulated clock and filesystem.

pub mod calendar;
pub mod format;
pub mod regex;
