//! A bash-like shell that runs on a simulated clock and filesystem.
