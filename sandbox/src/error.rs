//! What can go wrong outside the simulation. Each message is written for the user.

use crate::Mistake;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("There is no cluster named `{name}`. The built-in ones are {known}.")]
    UnknownCluster { name: String, known: String },
    #[error("There is no scenario named `{name}`. The built-in ones are {known}.")]
    UnknownScenario { name: String, known: String },
    #[error("The cluster file cannot be used: {0}")]
    ClusterFile(Mistake),
    #[error("The scenario file cannot be used: {0}")]
    ScenarioFile(Mistake),
    #[error("The exports cannot be used: {0}")]
    Import(String),
    #[error("The assumption `{name}` cannot be used: {reason}")]
    Assumption { name: &'static str, reason: String },
    #[error("There is no step {step}: the steps are 0 to {last}.")]
    UnknownStep { step: usize, last: usize },
    #[error("Only a walkthrough has steps.")]
    NoWalkthrough,
    #[error("There is no branch {0}.")]
    UnknownBranch(usize),
    #[error(
        "A branch takes too long to replay. Switch to it, end its commands, and compare again."
    )]
    LongReplay,
    #[error("{path}: {reason}")]
    File { path: String, reason: String },
    #[error("No file is open in the editor.")]
    NotEditing,
    #[error("The journal is full: it holds at most {0}. Export your work, and start again.")]
    JournalFull(&'static str),
    #[error("This work is too large for a link. Share it as a file.")]
    LinkTooLong,
    #[error("This link is cut off: {found} of its {expected} characters arrived. Copy all of it.")]
    LinkCutOff { found: usize, expected: usize },
    #[error("This link is damaged, and cannot be opened. Ask for it again.")]
    LinkDamaged,
    #[error("This is larger than any session that kdrill saves, and was not opened.")]
    TooLarge,
    #[error("This was made by a newer kdrill (format {0}). Update kdrill to open it.")]
    Newer(u32),
    #[error("This is not a whole kdrill session: {0}.")]
    SessionDamaged(String),
}
