//! What the page's main thread and its worker say to each other.
//!
//! Each [`Request`] travels as JSON and gets one [`Reply`], beside the bytes for the terminal.

mod work;

use serde::{Deserialize, Serialize};

pub use self::work::{Cause, Home, Keep, Listed, OtherWork, WorkControl};

/// The largest file that the page reads, in bytes.
pub const MAX_FILE_SIZE: u32 = 16_000_000;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Open(Box<Visit>),
    Keys(String),
    Chip(String),
    Resize(Size),
    /// Real time has passed.
    Tick {
        milliseconds: u32,
    },
    /// A control of a view was used: its `data-action`, and its value if it has one.
    Act {
        action: String,
        value: String,
    },
    File {
        name: String,
        bytes: Vec<u8>,
    },
    /// The editor has closed, with the text to save, if any.
    Edited(Option<String>),
    /// Something went wrong on the main thread, and the user should know.
    Notice(String),
    /// The same for something that is no fault.
    Remark(String),
    /// Show "Your work": a list of [`Listed`], as JSON.
    ShowWork(String),
    /// Download the commands and files of this saved session.
    ListCommands(String),
}

/// All that a new worker needs to know.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Visit {
    /// The address of the site's top, ending in a slash.
    pub site: String,
    pub address: Address,
    pub embedded: bool,
    pub arrival: Arrival,
    /// The work that the page has kept for this address.
    pub saved: Option<String>,
    /// That work came from someone else with commands in it.
    pub is_guest: bool,
    /// The last [`Effect::Unrun`] of the worker before this one.
    pub unrun: Option<String>,
    pub size: Size,
}

/// The parts of the page's address, as they were written.
#[derive(Default, Serialize, Deserialize)]
pub struct Address {
    pub scenario: Option<String>,
    pub step: Option<String>,
    pub cluster: Option<String>,
    pub seed: Option<String>,
    /// The fragment of a share link.
    pub link: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Arrival {
    /// The user came to this address, so it says where to begin.
    #[default]
    Fresh,
    /// The saved work says where to go on.
    Reload,
    /// The last worker trapped or hung in the saved work's last command.
    Recovery,
    /// The address names saved work that is not there.
    Missing,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// The new markup of each region that changed, by element id.
    pub regions: Vec<(String, String)>,
    pub effects: Vec<Effect>,
    /// The body of work to keep. It is JSON already and may be large, so it travels beside the reply.
    #[serde(skip)]
    pub saved: Option<String>,
    /// Set with that body.
    pub keep: Option<Keep>,
    /// Milliseconds until the next tick is wanted, if one is.
    pub tick_in: Option<u32>,
}

/// What only the main thread can do.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// The input that has not run has changed. This is what to give the next worker of this tab.
    Unrun(String),
    /// Put the walkthrough's step in the address.
    Step(usize),
    /// Remember that this built-in drill has been solved.
    Solved(String),
    /// Other work takes over the terminal.
    ClearTerminal,
    /// Open the editor. If it opens again after a refused save, `problem` says why.
    Edit {
        path: String,
        text: String,
        problem: String,
    },
    Download {
        name: String,
        bytes: Vec<u8>,
    },
}

/// A button that the main thread handles itself; its `data-control` holds one of these.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Control {
    /// Run the button's text as a command.
    Chip,
    /// Send a key that phones lack.
    Key(Key),
    ToggleTerminal,
    FocusTerminal,
    ToggleTheme,
    ToggleScreenReader,
    /// Copy the field before the button.
    Copy,
    /// Ask for files to put in the sandbox.
    ChooseFiles,
    Work(WorkControl),
    /// After a failure: download the kept work.
    Rescue,
    /// After a failure: leave the kept work on its shelf, and load again without it.
    Forget,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Key {
    Tab,
    Interrupt,
    Escape,
    Left,
    Down,
    Up,
    Right,
}

/// The name under which work is downloaded. A dropped file with its extension is opened as work.
pub const SESSION_FILE: &str = "session.kdrill";
/// The same for the text that work was opened from, before any replay.
pub const ORIGINAL_FILE: &str = "original.kdrill";
