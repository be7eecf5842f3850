//! The sizes past which the shell refuses. All are far above what a runbook needs.

/// Bytes in one file or one line, and in whatever a program reads whole.
pub const FILE_SIZE: usize = 64 << 20;

/// Bytes in the files of all hosts together.
pub(crate) const DISK_SIZE: u64 = 256 << 20;

/// Files and directories on all hosts together, beyond those that they start with.
pub const FILES: u64 = 100_000;

/// Bytes in a path.
pub(crate) const PATH_LENGTH: usize = 1024;

/// Processes alive at once.
pub const PROCESSES: usize = 1024;

/// Bytes that all running commands hold together.
pub(crate) const MEMORY: u64 = 256 << 20;

/// Bytes that programs leave in the system outside its files, over the life of a shell.
pub(crate) const KEPT: u64 = 128 << 20;

/// Bytes that one statement prints to the driver's streams.
pub(crate) const OUTPUT: u64 = 128 << 20;

/// Interactive logins inside one another.
pub(crate) const LOGINS: usize = 64;

/// Units of work that one command line may do in one simulated millisecond. A unit is about one line of
/// input or output.
pub const WORK_PER_MILLISECOND: u64 = 100_000;

/// Constructs inside one another in the source text, and operators in one arithmetic expression.
pub const NESTING: u32 = 48;

/// Calls of functions, `eval`, `source` and aliases inside one another.
pub(crate) const CALL_DEPTH: u32 = 1000;

/// Words that one word expands to, and elements of one array.
pub(crate) const WORDS: usize = 1_000_000;

/// Bytes that one command's words expand to, and bytes in one variable.
pub(crate) const VALUE_SIZE: usize = 16 << 20;

/// Bytes that the variables of one shell take together.
pub(crate) const VARIABLES: u64 = 128 << 20;

/// Bytes in the text of all functions, and of all aliases.
pub(crate) const DEFINITIONS: usize = 1 << 20;

/// Bytes that the syntax tree of one command takes.
pub(crate) const SYNTAX_TREE: u64 = 128 << 20;

/// Bytes in a regular expression or a pattern.
pub(crate) const PATTERN_SIZE: usize = 1 << 20;

/// Steps in one search with a regular expression or a pattern.
pub(crate) const MATCHING_STEPS: u64 = 100_000_000;

/// The precision with which a number can be formatted.
pub(crate) const DIGITS: usize = 65_000;

/// Commands that the history keeps.
pub(crate) const HISTORY: usize = 10_000;
