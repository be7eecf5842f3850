//! The journal as a front end draws it.

use std::time::Duration;

use kdrill_sim::{Event, Severity, Timestamp};

use super::{Navigator, Sample};
use crate::BranchId;
use crate::journal::Branch;

/// Events closer together than this fraction of the timeline share a mark.
const EVENT_MARKS: u32 = 200;
const EVENTS_READ: usize = 10_000;
const LABEL_CHARACTERS: usize = 80;

/// The present branch, from its start to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    pub start: Timestamp,
    pub end: Timestamp,
    /// In order of time.
    pub marks: Vec<Mark>,
    /// Evenly spaced, as far as the branch has been visited.
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub at: Timestamp,
    pub kind: MarkKind,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    Step(usize),
    Command,
    Event,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchInfo {
    pub id: BranchId,
    /// What it is, or the command with which it left its parent.
    pub label: String,
    pub parent: Option<BranchId>,
    /// When it left its parent.
    pub from: Timestamp,
    pub end: Timestamp,
    /// How many commands it holds, from the start.
    pub commands: usize,
    pub current: bool,
}

impl Navigator {
    pub(crate) fn timeline(&self) -> Timeline {
        let (start, end) = (Timestamp::START, self.end());
        let overview = self.caches[self.journal.current.0].overview(&self.state);
        let last_step = if self.branch().follows_walkthrough { end } else { self.left_tour_at() };
        let steps = (self.setup.steps().iter().zip(&self.setup.slots).enumerate())
            .filter(|(_, (_, slot))| slot.stands <= last_step)
            .map(|(index, (step, slot))| (slot.stands, MarkKind::Step(index), step.title.clone()));
        let commands = (self.branch().entries.iter())
            .filter_map(|entry| Some((entry.at, MarkKind::Command, shorten(entry.input.label()?))));
        let events = notable(overview.events.iter().rev(), end.since(start) / EVENT_MARKS)
            .map(|event| (event.at, MarkKind::Event, event.to_string()));
        let marks = steps.chain(commands).chain(events);
        let mut marks: Vec<_> = marks.map(|(at, kind, label)| Mark { at, kind, label }).collect();
        marks.sort_by_key(|mark| mark.at);
        Timeline { start, end, marks, samples: overview.series.samples().to_vec() }
    }

    /// When the present branch, or the ancestor that did so, left the walkthrough.
    fn left_tour_at(&self) -> Timestamp {
        let parent = |branch: &&Branch| Some(&self.journal.branches[branch.parent?.0]);
        let forks = std::iter::successors(Some(self.branch()), parent);
        let forks = forks.take_while(|branch| !branch.follows_walkthrough);
        forks.map(|branch| branch.from).min().unwrap_or(Timestamp::START)
    }

    pub(crate) fn branches(&self) -> Vec<BranchInfo> {
        let describe = |(index, branch): (usize, &Branch)| BranchInfo {
            id: BranchId(index),
            label: self.label(branch),
            parent: branch.parent,
            from: branch.from,
            end: branch.end,
            commands: branch.entries.iter().filter(|entry| entry.input.is_undoable()).count(),
            current: BranchId(index) == self.journal.current,
        };
        self.journal.branches.iter().enumerate().map(describe).collect()
    }

    pub(super) fn label(&self, branch: &Branch) -> String {
        let first_own = command_labels(branch, self.journal.inherited(branch)).next();
        match (branch.parent, branch.follows_walkthrough) {
            (None, true) => "Walkthrough".to_owned(),
            (None, false) => "Main".to_owned(),
            (Some(_), true) => "Walkthrough, revisited".to_owned(),
            (Some(_), false) => first_own.map_or_else(|| "Interrupted".to_owned(), shorten),
        }
    }
}

pub(super) fn command_labels(branch: &Branch, first: usize) -> impl Iterator<Item = String> {
    branch.entries[first..].iter().filter_map(|entry| entry.input.label())
}

/// The gravest event of each cluster of events.
fn notable<'a>(
    newest_first: impl Iterator<Item = &'a Event>,
    spacing: Duration,
) -> impl Iterator<Item = &'a Event> {
    let mut chosen: Vec<&Event> = Vec::new();
    for event in newest_first.take(EVENTS_READ).filter(|it| it.severity() > Severity::Detail) {
        match chosen.last_mut() {
            Some(last) if last.at.since(event.at) <= spacing => {
                if event.severity() > last.severity()
                    || event.at == last.at && event.severity() == last.severity()
                {
                    *last = event;
                }
            }
            _ => chosen.push(event),
        }
    }
    chosen.into_iter()
}

pub(super) fn shorten(mut label: String) -> String {
    if let Some((end, _)) = label.char_indices().nth(LABEL_CHARACTERS) {
        label.replace_range(end.., "…");
    }
    label
}
