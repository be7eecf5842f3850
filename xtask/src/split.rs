//! Cuts the worker's module into parts, so that a visitor downloads and compiles only what they use.
//!
//! The first part owns the memory, most of the data and the function table, and the others import them.
//! Every call from one part to another goes through the table. Until a part is loaded, its slots
//! hold stubs, which have `www/glue/parts.ts` load it; loading fills the slots with the real
//! functions. So any cut is correct, and [`plan`] only has to make a good one.

mod data;
mod emit;
mod module;
mod plan;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;

pub(crate) use self::data::LateFile;
use self::emit::Linker;
use self::module::{Function, Module};
use self::plan::{Part, Plan, Ran};

pub(crate) struct Parts {
    pub(crate) first: Vec<u8>,
    /// With their names, in the order by which the stubs number them.
    pub(crate) later: Vec<(String, Vec<u8>)>,
    /// Tells this build from others. Parts of different builds do not link.
    pub(crate) build: String,
    /// A line for each function: its part, its bytes and its name, with tabs between.
    pub(crate) map: String,
}

/// A copy of the module in which each function, when it runs, sets a byte of memory: its mark.
pub(crate) struct Trial {
    pub(crate) wasm: Vec<u8>,
    /// The address of the first function's mark, and the number of functions.
    pub(crate) marks: (u32, usize),
}

/// `wasm` must have its functions' names; the parts have none. They start with `memory`, which an
/// instance of it has left. `run_trial` plays the start of a visit and then builds a sandbox, and
/// gives the marks as they stood after each.
pub(crate) fn split(
    wasm: &[u8],
    memory: &[u8],
    late_files: &[LateFile],
    run_trial: impl FnOnce(Trial) -> Result<Vec<u8>>,
) -> Result<Parts> {
    let module = Module::parse(wasm)?.starting_with(memory)?;
    let marks = run_trial(emit::trial(&module))?;
    let marked = |marks: &[u8]| BTreeSet::from_iter((0..marks.len()).filter(|&id| marks[id] != 0));
    let (after_visit, after_building) = marks.split_at(module.functions.len());
    let in_first_visit = marked(after_visit);
    let ran = Ran { in_building: &marked(after_building) - &in_first_visit, in_first_visit };
    let plan = Plan::new(&module.functions, &module.entry_points()?, &ran);

    let mut hasher = DefaultHasher::new();
    (wasm, memory, &plan).hash(&mut hasher);
    let build = format!("{:016x}", hasher.finish());
    let data = data::distribute(&module, &plan, late_files)?;
    let linker = Linker::new(&module, &plan, &data, &build);
    let later = plan.later_parts().map(|(part, name)| (name.to_owned(), linker.later_part(part)));
    let line = |(function, part): (&Function, &Part)| {
        let name = plan.later_parts().find(|(it, _)| it == part).map_or("first", |(_, name)| name);
        format!("{name}\t{}\t{}\n", function.body.len(), function.name)
    };
    let map = module.functions.iter().zip(&plan.parts).map(line).collect();
    Ok(Parts { first: linker.first_part()?, later: later.collect(), build, map })
}
