//! Replays a branch, and keeps what really ran.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use kdrill_commands::World;
use kdrill_shell::{Process, Program, Status};
use kdrill_sim::Cluster;

use super::call::{Before, Call, Ending, Inputs};
use super::situation::{self, Situation};
use super::{change, omissions};
use crate::engine::{Observer, Setup};
use crate::journal::{Branch, Input, Place};
use crate::timeline::State;

#[derive(Default)]
pub(super) struct Trace {
    pub(super) commands: Vec<Command>,
    /// The calls that a runbook repeats or accounts for, in the order in which they were started.
    pub(super) calls: Vec<Call>,
    turns_taken: usize,
}

/// What the user submitted at the prompt, or one action of a walkthrough.
pub(super) struct Command {
    pub(super) text: String,
    /// The title of the walkthrough's step, if it is an action.
    pub(super) step: Option<String>,
    /// `None` for an action, and while it runs.
    pub(super) status: Option<Status>,
}

/// Gives the trace, and the cluster at the end.
pub(super) fn replay(setup: &Rc<Setup>, branch: &Branch, end: Place) -> (Trace, Cluster) {
    let mut state = State::new(setup.clone());
    let recorder = Recorder::default();
    state.engine.observe_with(Rc::new(recorder.clone()));
    let mut running: Option<usize> = None;
    let mut applied = 0;
    while state.step_towards(branch, end) {
        let commands = &mut recorder.0.borrow_mut().commands;
        // An input has been handed over, but nothing of it has run yet.
        if let Some(entry) = branch.entries[applied..state.place().applied].last()
            && let Input::Command(text) = &*entry.input
        {
            running = Some(commands.len());
            commands.push(Command { text: text.clone(), step: None, status: None });
        }
        applied = state.place().applied;
        if let Some(index) = running.take_if(|_| state.is_settled() && !state.engine.is_busy()) {
            commands[index].status = Some(state.engine.shell.status());
        }
    }
    (recorder.0.take(), state.engine.cluster().clone())
}

#[derive(Clone, Default)]
struct Recorder(Rc<RefCell<Trace>>);

impl Observer for Recorder {
    fn action_begins(&self, title: &str, command: &str) {
        let (text, step) = (command.to_owned(), Some(title.to_owned()));
        self.0.borrow_mut().commands.push(Command { text, step, status: None });
    }

    fn may_have_rewound(&self, cluster: &Cluster) {
        for call in self.0.borrow_mut().calls.iter_mut().rev() {
            match &call.effect {
                Some(effect) if effect.is_part_of(cluster) => break,
                Some(_) => {
                    (call.ending, call.effect, call.before) = (Ending::TakenBack, None, None)
                }
                None => {}
            }
        }
    }

    fn program_starts(&self, world: &World, _: &Process, program: Program) -> Program {
        let (recorder, world) = (self.clone(), world.clone());
        Rc::new(move |process| {
            let mut watched = Watched::new(&recorder, &world, &process);
            let mut running = program(process);
            Box::pin(poll_fn(move |cx| watched.around(|| running.as_mut().poll(cx))))
        })
    }
}

/// A running program. Processes run one at a time and the cluster's timers fire between them, so
/// whatever changes during one poll of a program is that program's doing.
struct Watched {
    recorder: Recorder,
    world: World,
    /// Its call, until that is in the trace. That of a program such as `cat` gets there only if it
    /// changes the cluster.
    unlisted: Option<Call>,
    /// Its call's place in the trace.
    index: Option<usize>,
}

impl Watched {
    fn new(recorder: &Recorder, world: &World, process: &Process) -> Self {
        let call = Call::new(recorder.0.borrow().commands.len().saturating_sub(1), process);
        let is_accounted_for = omissions::is_accounted_for(&call.program);
        let (recorder, world) = (recorder.clone(), world.clone());
        let mut watched = Self { recorder, world, unlisted: Some(call), index: None };
        if is_accounted_for {
            watched.enter_in_trace();
        }
        watched
    }

    fn enter_in_trace(&mut self) {
        if let Some(call) = self.unlisted.take() {
            let calls = &mut self.recorder.0.borrow_mut().calls;
            self.index = Some(calls.len());
            calls.push(call);
        }
    }

    fn around(&mut self, poll: impl FnOnce() -> Poll<Status>) -> Poll<Status> {
        let fork = self.fork_if_it_may_act();
        let counts = |cluster: &Cluster| (cluster.revision(), cluster.events().count());
        let (revision, events) = counts(&self.world.cluster().borrow());
        let outcome = poll();
        let has_changed = self.world.cluster().borrow().revision() != revision;
        if has_changed {
            self.enter_in_trace();
        }
        let Some(index) = self.index else { return outcome };

        let Trace { calls, turns_taken, .. } = &mut *self.recorder.0.borrow_mut();
        let (call, cluster) = (&mut calls[index], self.world.cluster().borrow());
        self.world.take_readings().into_iter().for_each(|reading| call.inputs.add(reading));
        call.ended = cluster.now();
        if let Poll::Ready(status) = outcome {
            call.ending = Ending::Exit(status);
        }
        if has_changed {
            call.note_effect(&cluster, events);
        }
        if let Some(fork) = fork.filter(|_| has_changed || change::counts_without_effect(call)) {
            let assignment = situation::targets(&fork, call.inputs.plan.keys());
            let situation = Situation::of(&fork);
            call.before = Some(Before { turn: *turns_taken, situation, assignment });
            *turns_taken += 1;
        }
        if outcome.is_ready() && call.before.is_none() {
            // A loop around `--verify` would otherwise keep its plan a thousand times.
            call.inputs =
                Inputs { options: std::mem::take(&mut call.inputs.options), ..Inputs::default() };
        }
        outcome
    }

    /// The cluster as it is, if this could be the poll in which the program first acts.
    fn fork_if_it_may_act(&self) -> Option<Cluster> {
        let call = &self.recorder.0.borrow().calls[self.index?];
        let may_act = call.before.is_none() && change::may_act(&call.program);
        may_act.then(|| self.world.cluster().borrow().clone())
    }
}
