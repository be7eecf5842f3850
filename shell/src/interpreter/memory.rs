//! Keeping what a shell remembers within the limits.

use std::rc::Rc;

use super::variables::Variable;
use super::{Interpreter, Run, Unwind};
use crate::limits;
use crate::os::Claim;

/// What a copy of a shell holds beyond what it still shares with the original.
pub(super) struct Divergence {
    claim: Claim,
    /// What counts whether or not anything is written.
    fixed: u64,
    weight_before: u64,
    written_before: u64,
}

impl Interpreter {
    /// From here on, what this copy writes to its variables counts as memory in use.
    pub(super) fn diverge(&mut self, fixed: u64) {
        let variables = &self.session.variables;
        let (weight_before, written_before) = (variables.weight(), variables.written());
        let claim = self.kernel.claim(fixed);
        self.divergence = Some(Rc::new(Divergence { claim, fixed, weight_before, written_before }));
    }

    pub(super) fn claim_written_variables(&self) {
        let Some(divergence) = &self.divergence else { return };
        let variables = &self.session.variables;
        let written = variables.written() - divergence.written_before;
        let most = variables.weight().max(divergence.weight_before);
        self.kernel.resize(&divergence.claim, divergence.fixed + written.min(most));
    }

    pub(super) fn check_room_to_declare(&self, name: &str) -> Run<()> {
        let weight = Variable::weight_of(name, "");
        self.check_room(name, weight, || self.session.variables.get(name).map_or(weight, |_| 0))
    }

    /// `growth` is asked only near the limit, where a change that takes no room must still pass.
    pub(super) fn check_room(&self, name: &str, most: u64, growth: impl Fn() -> u64) -> Run<()> {
        let room = limits::VARIABLES.saturating_sub(self.session.variables.weight());
        if most <= room || growth() <= room {
            return Ok(());
        }
        let mebibytes = limits::VARIABLES >> 20;
        Err(Unwind::Excess(format!("{name}: the variables would take more than {mebibytes} MiB")))
    }
}

/// Refuses functions or aliases, given as names and texts, that are too much together.
pub(super) fn check_definitions<'a>(
    kind: &str,
    definitions: impl Iterator<Item = (&'a str, &'a str)>,
) -> Run<()> {
    const OVERHEAD: usize = 128;
    let bytes: usize = definitions.map(|(name, text)| OVERHEAD + name.len() + text.len()).sum();
    if bytes <= limits::DEFINITIONS {
        return Ok(());
    }
    let mebibytes = limits::DEFINITIONS >> 20;
    Err(Unwind::Excess(format!("the {kind} would take more than {mebibytes} MiB")))
}
