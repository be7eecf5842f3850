//! Going on from an earlier step of a walkthrough, after looking around there.
//!
//! Looking around in the past starts a branch, as any input there does. But the reader has only
//! turned back a page, and expects the files and variables of the later steps to be there when they
//! return. So the inputs of those steps are given again in the new branch.

use kdrill_sim::Timestamp;

use super::Navigator;
use crate::journal::{Branch, Course, Entry, Input};
use crate::{BranchId, Error};

impl Navigator {
    /// A branch and its ancestors, of those in which the walkthrough's steps happen.
    pub(super) fn walkthrough_lineage(&self, id: BranchId) -> impl Iterator<Item = BranchId> {
        let branch = |id: &BranchId| &self.journal.branches[id.0];
        std::iter::successors(Some(id), move |id| branch(id).parent)
            .filter(move |id| branch(id).follows_walkthrough)
    }

    /// Call this before the walkthrough's clock moves to `goal` in the branch `id`.
    pub(crate) fn keep_later_steps(&mut self, id: BranchId, goal: Timestamp) -> Result<(), Error> {
        let reached = |branch: &Branch| {
            branch.entries.last().map_or(branch.from, |it| it.at.max(branch.from))
        };
        let branch = &self.journal.branches[id.0];
        // Once its clock has run on, the later steps have happened in this branch without them.
        if !branch.follows_walkthrough || branch.end > reached(branch) || goal <= branch.end {
            return Ok(());
        }
        for ancestor in Vec::from_iter(self.walkthrough_lineage(id).skip(1)) {
            let [own, theirs] = [id, ancestor].map(|it| &self.journal.branches[it.0]);
            let is_passed = |it: &&Entry| it.at <= reached(own) || it.input.needs_reader();
            let later = theirs.entries.iter().skip_while(is_passed);
            let mut inputs = Vec::from_iter(later.map(|it| (it.at, Input::clone(&it.input))));
            if !inputs.is_empty() && is_left_running(own) {
                inputs.insert(0, (reached(own), Input::Interrupt));
            }
            for (at, input) in inputs {
                self.journal.check_room(&input, self.journal.branches[id.0].entries.len())?;
                self.journal.append(id, at, input).course = Course::Stays;
                self.journal.branches[id.0].end = at;
            }
        }
        Ok(())
    }
}

/// Whether the branch ends with a command, such as `cat`, that would keep the prompt from later ones.
fn is_left_running(branch: &Branch) -> bool {
    let last_command = branch.command_before(branch.entries.len()).map(|it| &branch.entries[it]);
    last_command.is_some_and(|command| command.outcome.is_none())
        && branch.entries.last().is_some_and(|last| *last.input != Input::Interrupt)
}
