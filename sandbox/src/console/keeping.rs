//! Keeping work and sharing it: saved sessions, links and runbooks.

use super::Sandbox;
use crate::journal::{Input, Journal, link};
use crate::timeline::Traveller;
use crate::{Error, runbook};

impl Sandbox {
    /// Rises when an input is journaled, and at each jump in time.
    pub fn journal_revision(&self) -> u64 {
        self.revision
    }

    /// The start, every branch and the present moment, as JSON.
    pub fn save(&self) -> String {
        let Traveller { journal, destination, state, .. } = &self.traveller;
        journal.save(destination.unwrap_or(state.place()))
    }

    /// A session that is long to replay goes on opening in [`advance`](Self::advance).
    pub fn open(saved: &str) -> Result<Self, Error> {
        let (journal, place) = Journal::open(saved)?;
        Traveller::new(journal, place).map(Self::around)
    }

    /// Opens a session whose last command crashed or hung the sandbox, without that command.
    pub fn recover(saved: &str) -> Result<Self, Error> {
        let (mut journal, place) = Journal::open(saved)?;
        let branch = journal.branch_mut();
        let is_command = |index: &usize| matches!(*branch.entries[*index].input, Input::Command(_));
        let Some(last) = (0..place.applied).rfind(is_command) else { return Self::open(saved) };
        let place = branch.place_before(last);
        let command = branch.entries[last].input.label().unwrap_or_default();
        // A command that others follow has run to its end before, and stays in the branch's future.
        let is_dropped = !(last + 1..branch.entries.len()).any(|index| is_command(&index));
        if is_dropped {
            branch.entries.truncate(last);
            (branch.from, branch.end) = (branch.from.min(place.at), place.at);
        }
        let mut traveller = Traveller::new(journal, place)?;
        if is_dropped && traveller.destination.is_none() {
            traveller.journal.branch_mut().follows_walkthrough = traveller.is_on_tour();
        }
        let mut sandbox = Self::around(traveller);
        sandbox.remark(&format!("kdrill restarted, with everything as it was before: {command}"));
        Ok(sandbox)
    }

    /// What [`save`](Self::save) gives, as text that is safe in a URL's fragment.
    pub fn link(&self) -> Result<String, Error> {
        link::pack(&self.save())
    }

    pub fn open_link(fragment: &str) -> Result<Self, Error> {
        Self::open(&link::unpack(fragment)?)
    }

    /// This branch's commands up to the present moment, as a bash script for a real cluster.
    pub fn runbook(&self) -> String {
        runbook::export(
            &self.traveller.setup,
            self.traveller.branch(),
            self.traveller.state.place(),
        )
    }
}
