//! What a running filter can reach, and the guards that keep it from running away.
//!
//! jaq cannot be paused and recurses on the stack. So every loop counts its steps, every call of a
//! user's function counts its depth, and past a limit the filter is halted.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use jaq_core::box_iter::box_once;
use jaq_core::data::HasLut;
use jaq_core::native::{Fun, v};
use jaq_core::{Bind, DataT, Exn, Lut, Native, ValXs};
use kdrill_shell::limits;

use super::budget;
use super::json::{Error, Json};
use super::read::Document;

const MAX_CALL_DEPTH: u32 = 256;
/// Between one output and the next.
const MAX_STEPS: u64 = 4_000_000;

#[derive(Default)]
pub(super) struct Runtime {
    pub(super) inputs: RefCell<VecDeque<Document>>,
    pub(super) stderr: RefCell<String>,
    pub(super) steps: Cell<u64>,
    pub(super) now: Cell<f64>,
    pub(super) file: RefCell<Json>,
    depth: Cell<u32>,
}

impl Runtime {
    fn give_up<'a>(&self, reason: String) -> Exn<'a, Json> {
        self.stderr.borrow_mut().push_str(&format!("jq: error: {reason}\n"));
        Exn::halt(5)
    }

    fn step<'a>(&self) -> Result<(), Exn<'a, Json>> {
        self.steps.update(|steps| steps + 1);
        match self.steps.get() {
            _ if budget::overrun().is_some() => Err(Exn::halt(5)),
            ..=MAX_STEPS => Ok(()),
            _ => Err(self.give_up(format!("gave up after {MAX_STEPS} steps without output"))),
        }
    }

    /// The outputs of `start`, each computed one level deeper.
    fn nested<'a, T: 'a>(
        &'a self,
        start: impl FnOnce() -> ValXs<'a, T, Json> + 'a,
    ) -> ValXs<'a, T, Json> {
        let mut outputs = std::iter::once_with(start).flatten();
        Box::new(std::iter::from_fn(move || {
            if self.depth.get() == MAX_CALL_DEPTH {
                return Some(Err(self.give_up(format!("calls nest deeper than {MAX_CALL_DEPTH}"))));
            } else if let Err(halt) = self.step() {
                return Some(Err(halt));
            }
            self.depth.update(|depth| depth + 1);
            let output = outputs.next();
            self.depth.update(|depth| depth - 1);
            output
        }))
    }
}

/// Tells jaq the types of our values and data.
pub(super) struct Jq;

#[derive(Clone)]
pub(super) struct Data<'a> {
    pub(super) lut: &'a Lut<Jq>,
    pub(super) runtime: &'a Runtime,
}

impl DataT for Jq {
    type V<'a> = Json;
    type Data<'a> = Data<'a>;
}

impl<'a> HasLut<'a, Jq> for Data<'a> {
    fn lut(&self) -> &'a Lut<Jq> {
        self.lut
    }
}

/// The built-in functions that need the runtime.
pub(super) fn natives() -> Vec<Fun<Jq>> {
    let nested = Native::<Jq>::new(|(mut context, input)| {
        let (body, scope) = context.pop_fun();
        context.data().runtime.nested(move || body.run((scope, input)))
    })
    .with_paths(|(mut context, input)| {
        let (body, scope) = context.pop_fun();
        context.data().runtime.nested(move || body.paths((scope, input)))
    })
    .with_update(|(mut context, input), update| {
        let (body, scope) = context.pop_fun();
        context.data().runtime.nested(move || body.update((scope, input), update))
    });
    let step = Native::<Jq>::new(|(context, input)| {
        box_once(context.data().runtime.step().map(|()| input))
    })
    .with_paths(|(context, input)| box_once(context.data().runtime.step().map(|()| input)))
    .with_update(|(context, input), update| context.data().runtime.nested(move || update(input)));
    let inputs = Native::<Jq>::new(|(context, _)| {
        let runtime = context.data().runtime;
        let documents = std::iter::from_fn(|| runtime.inputs.borrow_mut().pop_front());
        Box::new(documents.map(|document| Ok(document.value.map_err(Error::str)?)))
    });
    let report = Native::<Jq>::new(|(context, input)| {
        match &mut *context.data().runtime.stderr.borrow_mut() {
            stderr if stderr.len() > limits::FILE_SIZE => budget::note_too_large(),
            stderr => stderr.push_str(&input.raw()),
        }
        Box::new(std::iter::empty())
    });
    vec![
        ("_nested", [Bind::Fun(())].into(), nested),
        ("_step", v(0), step),
        ("_report", v(0), report),
        ("inputs", v(0), inputs),
        (
            "now",
            v(0),
            Native::<Jq>::new(|(context, _)| box_once(Ok(context.data().runtime.now.get().into()))),
        ),
        (
            "input_filename",
            v(0),
            Native::<Jq>::new(|(context, _)| {
                box_once(Ok(context.data().runtime.file.borrow().clone()))
            }),
        ),
    ]
}
