//! What is said about saved work. `glue/work/tab.ts` reads and writes these as JSON.

use serde::{Deserialize, Serialize};

/// Comes with the body of a session that is to be stored.
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Keep {
    pub cause: Cause,
    /// What to call the work if it has no name yet.
    pub name: String,
    /// What it starts from, in a few words.
    pub start: String,
    /// What stands before the body. It is sent once for each sandbox.
    pub head: Option<String>,
    /// The text that the work was opened from. It is sent once, if it must be kept.
    pub original: Option<String>,
    /// Set if this is not the work that the tab had, which it must not replace.
    pub other_work: Option<OtherWork>,
}

impl Keep {
    pub fn new(cause: Cause, name: String, start: String) -> Self {
        Self { cause, name, start, head: None, original: None, other_work: None }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// Only time has passed.
    Clock,
    /// The user went to another moment, or set the clock.
    Move,
    /// There is something in it that the user could lose.
    Input,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OtherWork {
    pub home: Home,
    /// It came from someone else with commands in it.
    pub is_guest: bool,
}

impl OtherWork {
    pub fn at(home: Home, is_guest: bool) -> Self {
        Self { home, is_guest }
    }
}

/// The address at which a new tab goes on with some work.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Home {
    Here,
    Imported,
    Nowhere,
}

/// A row of "Your work".
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listed {
    pub id: String,
    pub name: String,
    pub start: String,
    /// The last use, as the user's locale writes it.
    pub used: String,
    /// This tab has it open.
    pub is_open: bool,
    /// Unset for work that storage refused, which only this tab has.
    pub is_stored: bool,
    pub has_original: bool,
}

/// A button of "Your work". The entry's id is in `data-work`, on the button or around it.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WorkControl {
    Show,
    Download,
    DownloadOriginal,
    DownloadCommands,
    Delete,
}
