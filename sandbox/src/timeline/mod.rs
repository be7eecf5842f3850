//! Moving about in the journal. Every jump is a replay, from the nearest snapshot.

mod cache;
mod change;
mod compare;
mod revisit;
mod samples;
mod schedule;
mod state;
mod transcript;
mod view;

use std::rc::Rc;
use std::time::Duration;

use kdrill_shell::limits::WORK_PER_MILLISECOND;
use kdrill_sim::Timestamp;

use self::cache::Cache;
pub use self::change::ReplayChange;
pub use self::compare::{Comparison, Difference, Side};
pub use self::samples::Sample;
pub use self::state::Note;
pub(crate) use self::state::State;
pub use self::view::{BranchInfo, Mark, MarkKind, Timeline};
use crate::engine::{HORIZON, Setup};
use crate::journal::{Branch, Input, Journal, Place};
use crate::{BranchId, Error};

/// While nothing is typed, snapshots are taken this far apart.
const SNAPSHOT_SPACING: Duration = Duration::from_secs(60);
/// A jump does this much work at once, which is enough for ordinary sessions, and any more in slices.
const JUMP_EFFORT: u64 = 20 * SLICE_EFFORT;
const SLICE_EFFORT: u64 = WORK_PER_MILLISECOND;
/// A look at another place cannot be done in slices, so past this much work it is given up.
const LOOK_EFFORT: u64 = 5 * JUMP_EFFORT;

/// A journal, and the state at one place in it.
pub(crate) struct Navigator {
    pub(crate) journal: Journal,
    pub(crate) state: State,
    pub(crate) setup: Rc<Setup>,
    /// One for each branch.
    caches: Vec<Cache>,
    /// Counts the times that the state was replaced, rather than carried forward.
    pub(crate) jumps: u64,
    /// Where a long jump is still headed.
    pub(crate) destination: Option<Place>,
}

impl Navigator {
    pub(crate) fn new(journal: Journal, setup: Rc<Setup>, place: Place) -> Self {
        let caches = journal.branches.iter().map(|_| Cache::default()).collect();
        let (state, destination) = (State::new(setup.clone()), Some(place));
        let mut navigator = Self { journal, state, setup, caches, jumps: 0, destination };
        navigator.travel(JUMP_EFFORT);
        navigator
    }

    /// Does a slice of a long jump.
    pub(crate) fn travel_on(&mut self) {
        self.travel(SLICE_EFFORT);
    }

    fn travel(&mut self, effort: u64) {
        let enough = self.state.engine.effort() + effort;
        while let Some(goal) = self.destination
            && (self.state.engine.effort() < enough || !self.state.is_settled())
        {
            self.destination = self.step_towards(goal).then_some(goal);
        }
    }

    pub(crate) fn branch(&self) -> &Branch {
        self.journal.branch()
    }

    fn cache(&mut self) -> &mut Cache {
        &mut self.caches[self.journal.current.0]
    }

    /// Whether a walkthrough holds the clock.
    pub(crate) fn is_on_tour(&self) -> bool {
        self.state.engine.tour().holds_clock()
    }

    /// Whether an input now would contradict what the branch goes on to say.
    pub(crate) fn is_in_past(&self) -> bool {
        let (here, tip) = (self.state.place(), self.branch().tip());
        here.applied < tip.applied || here.at < tip.at && !self.branch().follows_walkthrough
    }

    /// How far the branch is known: a walkthrough's steps are, before they have been visited.
    pub(crate) fn end(&self) -> Timestamp {
        match self.setup.slots.last() {
            Some(last) if self.branch().follows_walkthrough => last.stands,
            _ => self.branch().end,
        }
    }

    /// How far the clock can run in this branch.
    pub(crate) fn limit(&self) -> Timestamp {
        if self.branch().follows_walkthrough { self.end() } else { HORIZON }
    }

    /// Journals an input and hands it over. It runs at the next step.
    pub(crate) fn record(&mut self, input: Input) -> Result<(), Error> {
        self.journal.check_room(&input, self.state.place().applied)?;
        self.come_to_rest();
        self.branch_if_in_past();
        // A walkthrough's later steps may have been visited already, without this input.
        self.caches[self.journal.current.0].forget_after(self.state.place());
        if input.is_undoable() {
            self.caches[self.journal.current.0].keep(&self.state);
        }
        let at = self.state.time_to_record();
        self.state.apply(self.journal.append(self.journal.current, at, input));
        Ok(())
    }

    /// Makes this place the end of a branch, so that what happens next contradicts nothing.
    pub(crate) fn branch_if_in_past(&mut self) {
        if self.is_in_past() {
            self.caches[self.journal.current.0].leave(&self.state);
            self.branch_off(self.state.place(), self.is_on_tour());
        }
        // A walkthrough may have played on from here before, and ended the command that is running.
        if self.state.engine.is_busy() {
            self.journal.branch_mut().forget_last_outcome();
        }
    }

    /// Runs the input that has been handed over, if there is one.
    pub(crate) fn settle(&mut self) {
        if !self.state.is_settled() {
            self.step_towards(self.state.place());
        }
    }

    pub(crate) fn replay_change(&self) -> Option<&ReplayChange> {
        self.state.record.change.as_ref().or(self.caches[self.journal.current.0].change.as_ref())
    }

    /// Finishes the input or the walkthrough's step that is under way, as a new input needs.
    /// A long jump ends where it has got to.
    pub(crate) fn come_to_rest(&mut self) {
        self.destination = None;
        self.settle();
        let playing = Some(self.state.engine.tour()).filter(|it| it.is_playing()).map(|it| it.step);
        if let Some(step) = playing {
            let stands = self.setup.slots[step].stands;
            let before_looks = self.branch().place_at(stands - Duration::from_millis(1));
            let applied = before_looks.applied.max(self.state.place().applied);
            while self.step_towards(Place { applied, at: stands }) {}
        }
    }

    fn branch_off(&mut self, place: Place, follows_walkthrough: bool) {
        let cache = self.cache().up_to(place);
        self.caches.push(cache);
        self.journal.branch_off(place, follows_walkthrough);
    }

    /// Does one bounded piece of the way to `goal`, which lies ahead. False once it is there.
    pub(crate) fn step_towards(&mut self, goal: Place) -> bool {
        let (branch, here) = (self.journal.branch(), self.state.place());
        let cache = &mut self.caches[self.journal.current.0];
        let next = branch.entries.get(here.applied);
        if next.is_some_and(|entry| entry.at == here.at && entry.input.is_undoable())
            || cache.latest_before(here).is_none_or(|it| it.place.at + SNAPSHOT_SPACING <= here.at)
        {
            cache.keep(&self.state);
        }
        let moved = self.state.step_towards(branch, goal);
        if cache.change.is_none() {
            cache.change.clone_from(&self.state.record.change);
        }
        if self.branch().follows_walkthrough && !self.is_on_tour() {
            self.fork();
        }
        let branch = self.journal.branch_mut();
        branch.end = branch.end.max(self.state.place().at);
        if let Some((command, outcome)) = self.state.ended.take() {
            branch.entries[command].outcome.get_or_insert(outcome);
        }
        moved
    }

    /// Moves the command that has left the walkthrough to a branch of its own.
    fn fork(&mut self) {
        let (origin, here) = (self.journal.current, self.state.place());
        let branch = self.branch();
        let command = branch.undoable_before(here.applied).unwrap_or_default();
        let was_made_for_it = branch.parent.is_some()
            && branch.undoable_from(self.journal.inherited(branch)) == Some(command);
        // A fork anywhere but at the tip is met only in a journal from elsewhere.
        if was_made_for_it || here.applied < branch.entries.len() || here.applied == 0 {
            self.journal.branch_mut().follows_walkthrough = false;
        } else {
            self.branch_off(here, false);
            self.journal.branches[origin.0].entries.truncate(command);
        }
    }

    pub(crate) fn go(&mut self, branch: BranchId, goal: Place) {
        self.settle();
        self.caches[self.journal.current.0].leave(&self.state);
        let here = self.state.place();
        let snapshot = self.caches[branch.0].latest_before(goal);
        let is_on_the_way = branch == self.journal.current && here.leads_to(goal);
        if !is_on_the_way || snapshot.is_some_and(|snapshot| snapshot.place > here) {
            self.state = self.nearest_state(branch, goal);
            self.journal.current = branch;
            self.jumps += 1;
        }
        self.destination = Some(goal);
        self.travel(JUMP_EFFORT);
    }

    fn nearest_state(&self, branch: BranchId, goal: Place) -> State {
        match self.caches[branch.0].latest_before(goal) {
            Some(snapshot) => State::restore(self.setup.clone(), snapshot),
            None => State::new(self.setup.clone()),
        }
    }

    /// The state at any place, without going there.
    fn state_at(&self, branch: BranchId, goal: Place) -> Result<State, Error> {
        let mut state = self.nearest_state(branch, goal);
        while state.step_towards(&self.journal.branches[branch.0], goal) {
            if state.engine.effort() > LOOK_EFFORT {
                return Err(Error::LongReplay);
            }
        }
        Ok(state)
    }

    pub(crate) fn go_to_step(&mut self, step: usize) -> Result<(), Error> {
        let stands = self.setup.slot(step)?.stands;
        let id = self.walkthrough_lineage(self.journal.current).next();
        let id = id.ok_or(Error::NoWalkthrough)?;
        self.keep_later_steps(id, stands)?;
        self.go(id, self.journal.branches[id.0].place_at(stands));
        Ok(())
    }

    /// Goes back to just before the last command or dropped file, and names it.
    pub(crate) fn undo(&mut self) -> Option<String> {
        let index = self.branch().undoable_before(self.state.place().applied)?;
        self.go(self.journal.current, self.branch().place_before(index));
        self.branch().entries[index].input.label()
    }

    /// Goes forward over the next command or dropped file, and names it.
    pub(crate) fn redo(&mut self) -> Option<String> {
        let (id, index) = self.next_undoable()?;
        let branch = &self.journal.branches[id.0];
        let goal = match branch.undoable_from(index + 1) {
            Some(next) => branch.place_before(next),
            None if branch.follows_walkthrough => branch.place_at(branch.entries.last()?.at),
            None => branch.tip(),
        };
        self.go(id, goal);
        self.branch().entries[index].input.label()
    }

    /// Looking around after an undo starts a branch, but should not cost the redo. So if this branch
    /// has left the cluster as it found it, the next command or dropped file may be its parent's.
    fn next_undoable(&self) -> Option<(BranchId, usize)> {
        let (branch, here) = (self.branch(), self.state.place());
        if let Some(index) = branch.undoable_from(here.applied) {
            return Some((self.journal.current, index));
        }
        let (parent, inherited) = (branch.parent?, self.journal.inherited(branch));
        let origin = &self.journal.branches[parent.0];
        let is_fork = origin.follows_walkthrough && !branch.follows_walkthrough;
        let index = origin.undoable_from(inherited).filter(|_| !is_fork)?;
        let beginning = Place { applied: inherited, at: branch.from };
        let found = self.state_at(self.journal.current, beginning).ok()?;
        let revision = |state: &State| state.engine.cluster().revision();
        (revision(&found) == revision(&self.state)).then_some((parent, index))
    }
}
