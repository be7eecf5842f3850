//! How far a walkthrough has got, and the rules for leaving it.

use std::cell::RefCell;
use std::rc::Rc;

use kdrill_commands::World;
use kdrill_shell::fs::Files;
use kdrill_shell::{Process, Program, Status};
use kdrill_sim::{Cluster, Timestamp};

use super::step_files::StepFiles;
use super::{Engine, Setup};
use crate::tool_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// The step is about to begin.
    Due,
    /// The step's actions run, and then its wait passes.
    Playing,
    /// The step is on show, and the user may look around.
    Standing,
    /// The user has taken over, or there never was a walkthrough.
    Free,
}

/// What the walkthrough wants done next.
pub(super) enum Cue {
    Step(usize),
    Run(String),
    Stand,
}

/// A call by which the step changed the cluster, and which it also offers as a chip.
#[derive(Clone)]
struct Rewind {
    call: Vec<String>,
    /// Which of the step's actions made the call.
    action: usize,
    before: Cluster,
}

#[derive(Clone)]
pub(crate) struct Tour {
    phase: Phase,
    pub(crate) step: usize,
    /// How many of the step's actions have been started, and not taken back.
    pub(crate) played: usize,
    action_is_a_chip: bool,
    rewinds: Vec<Rewind>,
    /// The cluster's revision before the user's input was run.
    revision: u64,
    /// The command that runs is known to have stayed on the walkthrough, so it does not fork.
    is_held: bool,
    files: StepFiles,
}

impl Tour {
    pub(super) fn new(setup: &Setup) -> Self {
        let phase = if setup.slots.is_empty() { Phase::Free } else { Phase::Due };
        let rewinds = Vec::new();
        Self {
            phase,
            step: 0,
            played: 0,
            action_is_a_chip: false,
            rewinds,
            revision: 0,
            is_held: false,
            files: StepFiles::default(),
        }
    }

    pub(crate) fn holds_clock(&self) -> bool {
        self.phase != Phase::Free
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.phase == Phase::Playing
    }

    pub(super) fn next_due(&self, setup: &Setup) -> Option<Timestamp> {
        match self.phase {
            Phase::Due => Some(setup.slots[self.step].begins),
            Phase::Playing => Some(setup.slots[self.step].stands),
            Phase::Standing => setup.slots.get(self.step + 1).map(|slot| slot.begins),
            Phase::Free => None,
        }
    }

    pub(super) fn cue(&mut self, setup: &Setup, now: Timestamp, is_busy: bool) -> Option<Cue> {
        let is_due = self.next_due(setup)? <= now;
        if !self.is_playing() {
            return is_due.then(|| {
                self.step += usize::from(self.phase == Phase::Standing);
                (self.phase, self.played) = (Phase::Playing, 0);
                self.rewinds.clear();
                Cue::Step(self.step)
            });
        }
        let step = &setup.steps()[self.step];
        if let Some(action) = step.actions.get(self.played).filter(|_| !is_busy) {
            self.played += 1;
            self.action_is_a_chip = step.chips.contains(action);
            return Some(Cue::Run(action.command.clone()));
        }
        is_due.then(|| {
            self.phase = Phase::Standing;
            Cue::Stand
        })
    }

    /// Looks after the steps' files, as `cue` or the lack of one calls for. Gives notes for the reader.
    pub(super) fn tend_files(
        &mut self,
        cue: Option<&Cue>,
        files: &Files,
        cwd: &str,
    ) -> Vec<String> {
        match cue {
            Some(Cue::Step(_)) => self.files.begin_step(files),
            Some(Cue::Run(_)) => {
                self.files.begin_action(files, cwd);
                Vec::new()
            }
            Some(Cue::Stand) => self.files.end_step(files, cwd),
            None if self.phase == Phase::Standing => self.files.notice_changes(files),
            None => Vec::new(),
        }
    }

    /// A note, if the action that has just ended did not end as its author meant it to.
    pub(super) fn judge_action(&self, setup: &Setup, status: Status) -> Option<String> {
        let action = &setup.steps()[self.step].actions[self.played - 1];
        (status.is_success() == action.fails).then(|| {
            format!("The step may not be as described: one of its commands exited with {status}.")
        })
    }

    pub(super) fn remember_revision(&mut self, cluster: &Cluster) {
        self.revision = cluster.revision();
    }

    /// Leaves the walkthrough if the user has spent time or changed the cluster.
    pub(super) fn fork_if(&mut self, spends_time: bool, cluster: &Cluster) {
        let has_acted = spends_time || cluster.revision() != self.revision;
        if self.phase == Phase::Standing && has_acted && !self.is_held {
            self.phase = Phase::Free;
            self.rewinds.clear();
        }
    }

    /// If the user repeats a call that the step has just made, forks from before that call, so that
    /// theirs is the one that takes effect. The clock does not go back.
    fn rewind_if_repeated(&mut self, call: &[String], cluster: &mut Cluster) {
        if let Some(rewind) = self.rewinds.iter().find(|rewind| rewind.call == call) {
            let now = cluster.now();
            *cluster = rewind.before.clone();
            cluster.advance_to(now);
            self.played = rewind.action;
            self.fork_if(true, cluster);
        }
    }
}

impl Engine {
    /// Says whether the next command stays on the walkthrough, whatever it does.
    pub(crate) fn hold_to_walkthrough(&self, is_held: bool) {
        self.tour.borrow_mut().is_held = is_held;
    }

    pub(crate) fn leave_walkthrough(&self) {
        self.tour.borrow_mut().fork_if(true, &self.cluster());
    }
}

/// Applies the walkthrough's rules to a command that is about to start.
pub(super) fn supervise(
    tour: &Rc<RefCell<Tour>>,
    world: &World,
    process: &Process,
    program: Program,
) -> Program {
    let (mut state, mut cluster) = (tour.borrow_mut(), world.cluster().borrow_mut());
    state.fork_if(false, &cluster);
    world.set_clock_stands(state.holds_clock());
    match (state.phase, call_of(process)) {
        (Phase::Standing, Some(call)) => state.rewind_if_repeated(&call, &mut cluster),
        (Phase::Playing, Some(call)) if state.action_is_a_chip => {
            let rewind = Rewind { call, action: state.played - 1, before: cluster.clone() };
            return remembering(rewind, tour.clone(), world.clone(), program);
        }
        _ => {}
    }
    program
}

/// `program`, after which `rewind` is kept if the cluster has changed.
fn remembering(rewind: Rewind, tour: Rc<RefCell<Tour>>, world: World, program: Program) -> Program {
    Rc::new(move |process| {
        let (rewind, tour, world) = (rewind.clone(), tour.clone(), world.clone());
        let running = program(process);
        Box::pin(async move {
            let status = running.await;
            if world.cluster().borrow().revision() != rewind.before.revision() {
                tour.borrow_mut().rewinds.push(rewind);
            }
            status
        })
    })
}

/// A call of a Kafka tool or of `lab`, without what differs between two ways to type it: `.sh`, the
/// bootstrap server, the order of options and white space.
fn call_of(process: &Process) -> Option<Vec<String>> {
    let name = tool_name(process.name());
    if name != "lab" && !name.starts_with("kafka-") {
        return None;
    }
    let mut words = process.args().iter().flat_map(|word| word.splitn(2, '='));
    let mut call = vec![name.to_owned()];
    while let Some(word) = words.next() {
        match word {
            "--bootstrap-server" => drop(words.next()),
            _ => call.push(word.split_whitespace().collect()),
        }
    }
    call.sort();
    Some(call)
}
