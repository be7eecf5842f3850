//! The sizes past which the shell refuses. All are far above what a runbook needs.

/// Bytes in one file, one variable or one line, and in whatever a program reads whole.
pub const FILE_SIZE: usize = 64 << 20;

/// Bytes in all the files of one host.
pub const DISK_SIZE: u64 = 256 << 20;

/// Files and directories on one host.
pub const FILES: u64 = 100_000;

/// Bytes in a path.
pub const PATH_LENGTH: usize = 1024;

/// Processes alive at once.
pub const PROCESSES: usize = 1024;

/// Units of work that one job may do in one simulated millisecond. A unit is about one line of
/// input or output.
pub const WORK_PER_MILLISECOND: u64 = 100_000;
