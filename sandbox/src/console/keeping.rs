//! Keeping work and sharing it: saved sessions and links.

use kdrill_commands::KAFKA_RELEASE;

use super::Sandbox;
use super::pace::Motion;
use crate::engine::{Setup, set_up_saved};
use crate::journal::{Bookmark, Journal, Opened, link, listing};
use crate::timeline::Navigator;
use crate::{Error, ReplayChange, Start};

/// The saved work that a sandbox was opened from.
pub(super) struct Origin {
    text: String,
    is_of_older_format: bool,
    /// What was left out of a start that this release refuses.
    start_notice: Option<String>,
}

impl Sandbox {
    /// Rises when an input is journaled, at each jump in time, and when the clock is set.
    pub fn journal_revision(&self) -> u64 {
        self.revision
    }

    /// How many inputs have been journaled since this sandbox was made or opened.
    pub fn inputs_taken(&self) -> u64 {
        self.inputs_taken
    }

    /// The start, every branch and the present moment, as JSON.
    pub fn save(&self) -> String {
        let (head, body) = self.save_in_parts();
        format!("{head}{body}")
    }

    /// What [`save`](Self::save) gives, cut after the start. The first part never changes, and is
    /// megabytes for a large import, so a front end that saves at every command stores it once.
    pub fn save_in_parts(&self) -> (&str, String) {
        let journal = &self.navigator.journal;
        (journal.saved_head(), journal.saved_body(self.bookmark()))
    }

    fn bookmark(&self) -> Bookmark {
        let Navigator { destination, state, .. } = &self.navigator;
        let (is_paused, speed) = (self.pace.motion == Motion::Paused, self.pace.speed);
        Bookmark { place: destination.unwrap_or(state.place()), is_paused, speed }
    }

    /// A session that is long to replay goes on opening in [`advance`](Self::advance).
    pub fn open(saved: &str) -> Result<Self, Error> {
        Self::replay(Journal::open(saved)?, saved)
    }

    /// Whether the work is still opening, or a long jump is under way.
    pub fn is_replaying(&self) -> bool {
        self.navigator.destination.is_some()
    }

    fn replay(opened: Opened, text: &str) -> Result<Self, Error> {
        let Opened { journal, bookmark, is_of_older_format } = opened;
        let (setup, start_notice) = set_up_saved(&journal.start)?;
        let mut sandbox =
            Self::at_bookmark(Navigator::new(journal, setup, bookmark.place), bookmark);
        sandbox.origin = Some(Origin { text: text.to_owned(), is_of_older_format, start_notice });
        Ok(sandbox)
    }

    fn at_bookmark(navigator: Navigator, bookmark: Bookmark) -> Self {
        let mut sandbox = Self::around(navigator);
        sandbox.set_speed(bookmark.speed);
        if bookmark.is_paused {
            sandbox.pace.stop(Motion::Paused);
        }
        sandbox
    }

    /// Opens a session whose last command crashed or hung the sandbox, without that command.
    pub fn recover(saved: &str) -> Result<Self, Error> {
        let mut opened = Journal::open(saved)?;
        let branch = opened.journal.branch_mut();
        let Some(last) = branch.command_before(opened.bookmark.place.applied) else {
            return Self::replay(opened, saved);
        };
        let place = branch.place_before(last);
        let command = branch.entries[last].input.label().unwrap_or_default();
        // A command that has run to its end before stays in the branch's future, with all after it.
        let is_dropped = branch.command_before(branch.entries.len()) == Some(last)
            && branch.entries[last].outcome.is_none();
        if is_dropped {
            branch.entries.truncate(last);
            (branch.from, branch.end) = (branch.from.min(place.at), place.at);
        }
        opened.bookmark.place = place;
        let mut sandbox = Self::replay(opened, saved)?;
        let navigator = &mut sandbox.navigator;
        if is_dropped && navigator.destination.is_none() {
            navigator.journal.branch_mut().follows_walkthrough = navigator.is_on_tour();
            sandbox.set_clock_after_jump();
        }
        sandbox.remark(&format!("kdrill restarted, with everything as it was before: {command}"));
        Ok(sandbox)
    }

    /// The same inputs, given again on another start, such as this import with other assumptions.
    pub fn repeat_on(&self, start: Start) -> Result<Self, Error> {
        let (setup, bookmark) = (Setup::new(&start)?, self.bookmark());
        let journal = self.navigator.journal.moved_to(start);
        Ok(Self::at_bookmark(Navigator::new(journal, setup, bookmark.place), bookmark))
    }

    /// The first command of this branch that has replayed differently than it first ran.
    pub fn replay_change(&self) -> Option<&ReplayChange> {
        self.navigator.replay_change()
    }

    /// How this work is not what it was when it was saved, in plain words.
    pub fn replay_notices(&self) -> Vec<String> {
        let start = self.origin.as_ref().and_then(|origin| origin.start_notice.clone());
        let change = self.replay_change().map(|change| match &*self.navigator.journal.kafka {
            KAFKA_RELEASE => change.to_string(),
            earlier => format!("{change} It was run on Kafka {earlier}; this is {KAFKA_RELEASE}."),
        });
        start.into_iter().chain(change).collect()
    }

    /// The text that this work was opened from, if [`save`](Self::save) may not stand in for it:
    /// it is of an older format, or did not replay as it was recorded.
    pub fn original(&self) -> Option<&str> {
        let is_worth_keeping = |origin: &&Origin| {
            origin.is_of_older_format
                || origin.start_notice.is_some()
                || self.replay_change().is_some()
        };
        self.origin.as_ref().filter(is_worth_keeping).map(|origin| origin.text.as_str())
    }

    /// The commands and files of a saved session as shell text. Nothing is replayed.
    pub fn list_commands(saved: &str) -> Result<String, Error> {
        listing::export(saved)
    }

    /// What [`save`](Self::save) gives, as text that is safe in a URL's fragment.
    pub fn link(&self) -> Result<String, Error> {
        link::pack(&self.save())
    }

    /// The saved session that a link holds. It takes the whole address, or its fragment.
    pub fn unpack_link(link: &str) -> Result<String, Error> {
        link::unpack(link)
    }

    pub fn open_link(fragment: &str) -> Result<Self, Error> {
        Self::open(&link::unpack(fragment)?)
    }
}
