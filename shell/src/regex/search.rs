//! A backtracking search that takes no fork twice at one position, so it is never exponential.

use std::collections::BTreeSet;

use super::class::is_word;
use super::compile::{Program, Step};
use super::parse::Assertion;
use crate::limits;
use crate::meter::{self, Excess};

/// The steps allowed for each byte of a long text, beyond the fixed limit.
const STEPS_PER_BYTE: u64 = 16;
const STEPS_PER_UNIT_OF_WORK: u64 = 256;
/// What it costs to remember a fork together with the groups.
const STEPS_PER_FORK_WITH_GROUPS: u64 = 32;
/// These three keep a search's memory near 100 MB each.
const MAX_TRAIL: usize = 4_000_000;
const MAX_MARKS: u64 = 1 << 30;
const MAX_MARKS_WITH_GROUPS: usize = 500_000;

/// The start and end of each group.
type Slots = Vec<Option<usize>>;

pub(super) fn find(program: &Program, text: &str, from: usize) -> Option<Slots> {
    let goal = if program.longest { Goal::Longest } else { Goal::First };
    Search::new(program, text, from, goal).metered(Search::leftmost)
}

pub(super) fn is_match(program: &Program, text: &str) -> bool {
    Search::new(program, text, 0, Goal::First).metered(Search::leftmost).is_some()
}

pub(super) fn matches_whole(program: &Program, text: &str) -> bool {
    Search::new(program, text, 0, Goal::EndAt(text.len())).metered(|it| it.run(0, 0)).is_some()
}

#[derive(Clone, Copy)]
enum Goal {
    First,
    Longest,
    EndAt(usize),
}

enum Undo {
    /// At each character from `at` back to `earliest`, so that `.*` leaves one entry.
    Try {
        step: usize,
        at: usize,
        earliest: usize,
    },
    Restore {
        slot: usize,
        value: Option<usize>,
    },
}

struct Search<'a> {
    program: &'a Program,
    text: &'a str,
    from: usize,
    goal: Goal,
    slots: Slots,
    trail: Vec<Undo>,
    /// One bit for each fork at each position since `from`.
    taken: Vec<u64>,
    /// With back-references, what a fork leads to also depends on the groups.
    taken_with_groups: BTreeSet<(usize, usize, Slots)>,
    /// The search gives up when none are left.
    steps_left: u64,
}

impl<'a> Search<'a> {
    fn new(program: &'a Program, text: &'a str, from: usize, goal: Goal) -> Self {
        Self {
            program,
            text,
            from,
            goal,
            slots: vec![None; 2 * program.groups],
            trail: Vec::new(),
            taken: Vec::new(),
            taken_with_groups: BTreeSet::new(),
            steps_left: limits::MATCHING_STEPS + STEPS_PER_BYTE * text.len() as u64,
        }
    }

    fn metered(mut self, search: impl FnOnce(&mut Self) -> Option<Slots>) -> Option<Slots> {
        let allowed = self.steps_left;
        let found = search(&mut self);
        if self.steps_left == 0 {
            meter::give_up(Excess::Matching);
            return None;
        }
        meter::charge((allowed - self.steps_left) / STEPS_PER_UNIT_OF_WORK);
        found
    }

    fn spend(&mut self, steps: u64) -> Option<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        (self.steps_left > 0).then_some(())
    }

    fn leave_choice(&mut self, step: usize, at: usize) {
        match self.trail.last_mut() {
            Some(Undo::Try { step: same, at: last, .. })
                if *same == step && at > 0 && *last == self.text.floor_char_boundary(at - 1) =>
            {
                *last = at;
            }
            _ => self.trail.push(Undo::Try { step, at, earliest: at }),
        }
    }

    fn take_undo(&mut self) -> Option<Undo> {
        match self.trail.last_mut().filter(|_| self.steps_left > 0)? {
            Undo::Try { step, at, earliest } if *at > *earliest => {
                let latest = std::mem::replace(at, self.text.floor_char_boundary(*at - 1));
                Some(Undo::Try { step: *step, at: latest, earliest: latest })
            }
            _ => self.trail.pop(),
        }
    }

    fn leftmost(&mut self) -> Option<Slots> {
        let mut at = self.from;
        loop {
            let first = &self.program.steps[1];
            if let Step::Char(c) = first {
                at += self.text.get(at..)?.find(*c)?;
            }
            let found = self.run(0, at);
            if found.is_some()
                || self.steps_left == 0
                || matches!(first, Step::Assert(Assertion::TextStart))
            {
                return found;
            }
            at += self.text.get(at..)?.chars().next()?.len_utf8();
            self.taken_with_groups.clear();
        }
    }

    fn run(&mut self, step: usize, at: usize) -> Option<Slots> {
        let mut best: Option<(usize, Slots)> = None;
        self.leave_choice(step, at);
        while let Some(undo) = self.take_undo() {
            match undo {
                Undo::Restore { slot, value } => self.slots[slot] = value,
                Undo::Try { step, at, .. } => match (self.follow(step, at), self.goal) {
                    (None, _) => {}
                    (Some(end), Goal::EndAt(wanted)) if end != wanted => {}
                    (Some(end), Goal::Longest) if end < self.text.len() => {
                        if best.as_ref().is_none_or(|(longest, _)| end > *longest) {
                            best = Some((end, self.slots.clone()));
                        }
                    }
                    (Some(_), _) => return Some(std::mem::take(&mut self.slots)),
                },
            }
        }
        best.map(|(_, slots)| slots)
    }

    /// Follows one path to where it is accepted, leaving the other choices on the trail.
    fn follow(&mut self, mut step: usize, mut at: usize) -> Option<usize> {
        loop {
            self.spend(1)?;
            let rest = self.text.get(at..)?;
            step += 1;
            match &self.program.steps[step - 1] {
                Step::Char(c) => at += rest.starts_with(*c).then(|| c.len_utf8())?,
                Step::Class(class) => {
                    at += rest.chars().next().filter(|c| class.contains(*c))?.len_utf8();
                }
                Step::Assert(assertion) => self.holds(*assertion, at).then_some(())?,
                Step::Fork { number, first, second } => {
                    self.take(*number, at).then_some(())?;
                    self.leave_choice(*second, at);
                    step = *first;
                }
                Step::Jump(target) => step = *target,
                Step::Save(slot) => {
                    let value = self.slots[*slot].replace(at);
                    self.trail.push(Undo::Restore { slot: *slot, value });
                }
                Step::BackReference(group) => {
                    let span = self.slots[2 * group]?..self.slots[2 * group + 1]?;
                    let earlier = self.text.get(span)?;
                    self.spend(earlier.len() as u64 / 64)?;
                    at += rest.starts_with(earlier).then_some(earlier.len())?;
                }
                Step::Look { behind, negated, then } => {
                    (self.look(step, at, *behind) != *negated).then_some(())?;
                    step = *then;
                }
                Step::Accept => return Some(at),
            }
        }
    }

    /// Marks a fork as taken at a position, and tells whether it was not yet.
    fn take(&mut self, fork: usize, at: usize) -> bool {
        let bit = (at - self.from) as u64 * self.program.forks as u64 + fork as u64;
        if bit > MAX_MARKS
            || self.trail.len() > MAX_TRAIL
            || self.taken_with_groups.len() > MAX_MARKS_WITH_GROUPS
        {
            self.steps_left = 0;
            return false;
        }
        if !self.program.referenced.is_empty() {
            self.spend(STEPS_PER_FORK_WITH_GROUPS * self.program.referenced.len() as u64);
            let groups = self.program.referenced.iter().flat_map(|g| &self.slots[2 * g..][..2]);
            return self.taken_with_groups.insert((fork, at, groups.copied().collect()));
        }
        let (word, mask) = ((bit / 64) as usize, 1 << (bit % 64));
        if word >= self.taken.len() {
            self.taken.resize(word + 8, 0);
        }
        let fresh = self.taken[word] & mask == 0;
        self.taken[word] |= mask;
        fresh
    }

    fn look(&mut self, step: usize, at: usize, behind: Option<usize>) -> bool {
        let text = self.text;
        let mut succeeds = |from, goal| {
            let mut inner = Search::new(self.program, text, from, goal);
            inner.slots.clone_from(&self.slots);
            inner.steps_left = self.steps_left.saturating_sub(self.slots.len() as u64);
            let found = inner.run(step, from);
            self.steps_left = inner.steps_left;
            found.is_some()
        };
        let Some(length) = behind else { return succeeds(at, Goal::First) };
        let earlier = text[..at].char_indices().rev().map(|(from, _)| from);
        std::iter::once(at).chain(earlier.take(length)).any(|from| succeeds(from, Goal::EndAt(at)))
    }

    fn holds(&self, assertion: Assertion, at: usize) -> bool {
        let (before, after) = (self.text[..at].chars().next_back(), self.text[at..].chars().next());
        let words = (before.is_some_and(is_word), after.is_some_and(is_word));
        match assertion {
            Assertion::TextStart => before.is_none(),
            Assertion::TextEnd => after.is_none(),
            Assertion::LineStart => before.is_none_or(|c| c == '\n'),
            Assertion::LineEnd => after.is_none_or(|c| c == '\n'),
            Assertion::WordEdge => words.0 != words.1,
            Assertion::NoWordEdge => words.0 == words.1,
            Assertion::WordStart => words == (false, true),
            Assertion::WordEnd => words == (true, false),
            Assertion::NoWordBefore => !words.0,
            Assertion::NoWordAfter => !words.1,
        }
    }
}
