//! Turns a pattern's tree into steps for the search.

use super::RegexError;
use super::class::Class;
use super::parse::{Assertion, Node, TOO_BIG};

const MAX_NODES: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) groups: usize,
    pub(super) forks: usize,
    /// The groups that back-references read.
    pub(super) referenced: Vec<usize>,
    /// POSIX's rule: of the leftmost matches, the longest wins.
    pub(super) longest: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Char(char),
    Class(Class),
    Assert(Assertion),
    /// Tries `first`, then `second`. Forks are numbered so that the search can mark them.
    Fork {
        number: usize,
        first: usize,
        second: usize,
    },
    Jump(usize),
    Save(usize),
    BackReference(usize),
    /// Runs the following steps as a search of their own, up to `behind` characters back.
    Look {
        behind: Option<usize>,
        negated: bool,
        then: usize,
    },
    Accept,
}

pub(super) fn compile(node: &Node, groups: usize, longest: bool) -> Result<Program, RegexError> {
    let mut compiler =
        Compiler { program: Program { groups, longest, ..Program::default() }, nodes: 0 };
    compiler.group(0, node)?;
    compiler.push(Step::Accept);
    Ok(compiler.program)
}

struct Compiler {
    program: Program,
    nodes: usize,
}

impl Compiler {
    fn here(&self) -> usize {
        self.program.steps.len()
    }

    fn push(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    /// Holds the place of a step whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.push(Step::Accept);
        self.here() - 1
    }

    /// Fills `place` with a choice between the step after it and the next to be emitted.
    fn fork(&mut self, place: usize, lazy: bool) {
        let (enter, skip) = (place + 1, self.here());
        let (first, second) = if lazy { (skip, enter) } else { (enter, skip) };
        self.program.steps[place] = Step::Fork { number: self.program.forks, first, second };
        self.program.forks += 1;
    }

    fn group(&mut self, number: usize, node: &Node) -> Result<(), RegexError> {
        self.push(Step::Save(2 * number));
        self.emit(node)?;
        self.push(Step::Save(2 * number + 1));
        Ok(())
    }

    fn emit(&mut self, node: &Node) -> Result<(), RegexError> {
        self.nodes += if let Node::Class(class) = node { 1 + class.size() / 8 } else { 1 };
        if self.nodes > MAX_NODES {
            return Err(TOO_BIG);
        }
        match node {
            Node::Char(c) => self.push(Step::Char(*c)),
            Node::Class(class) => self.push(Step::Class(class.clone())),
            Node::Assert(assertion) => self.push(Step::Assert(*assertion)),
            Node::Keep => self.push(Step::Save(0)),
            Node::BackReference(group) => {
                self.program.referenced.push(*group);
                self.push(Step::BackReference(*group));
            }
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.emit(node))?,
            Node::Group(number, node) => self.group(*number, node)?,
            Node::Either(branches) => self.either(branches)?,
            Node::Repeat { node, min, max, lazy } => self.repeat(node, *min, *max, *lazy)?,
            Node::Look { node, behind, negated } => {
                let unbounded = RegexError("lookbehind assertion is not fixed length");
                let behind = behind.then(|| max_length(node).ok_or(unbounded)).transpose()?;
                let place = self.reserve();
                self.emit(node)?;
                self.push(Step::Accept);
                let then = self.here();
                self.program.steps[place] = Step::Look { behind, negated: *negated, then };
            }
        }
        Ok(())
    }

    fn either(&mut self, branches: &[Node]) -> Result<(), RegexError> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in others {
            let place = self.reserve();
            self.emit(branch)?;
            exits.push(self.reserve());
            self.fork(place, false);
        }
        self.emit(last)?;
        for exit in exits {
            self.program.steps[exit] = Step::Jump(self.here());
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        node: &Node,
        min: usize,
        max: Option<usize>,
        lazy: bool,
    ) -> Result<(), RegexError> {
        (0..min).try_for_each(|_| self.emit(node))?;
        let mut places = Vec::new();
        for _ in 0..max.map_or(1, |max| max - min) {
            places.push(self.reserve());
            self.emit(node)?;
        }
        if max.is_none() {
            self.push(Step::Jump(places[0]));
        }
        places.into_iter().for_each(|place| self.fork(place, lazy));
        Ok(())
    }
}

fn max_length(node: &Node) -> Option<usize> {
    match node {
        Node::Char(_) | Node::Class(_) => Some(1),
        Node::Assert(_) | Node::Keep | Node::Look { .. } => Some(0),
        Node::BackReference(_) => None,
        Node::Group(_, node) => max_length(node),
        Node::Repeat { node, max, .. } => max_length(node)?.checked_mul((*max)?),
        Node::Sequence(nodes) => {
            nodes.iter().try_fold(0, |sum: usize, node| sum.checked_add(max_length(node)?))
        }
        Node::Either(nodes) => nodes.iter().try_fold(0, |max, n| Some(max_length(n)?.max(max))),
    }
}
