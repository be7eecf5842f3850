//! The controls for time: steps, the clock, the timeline and branches.

use std::time::Duration;

use kdrill_sim::{Severity, Timestamp};

use super::Sandbox;
use super::pace::{MAX_SPEED, Motion};
use crate::journal::Input;
use crate::undo::Direction;
use crate::{BranchId, BranchInfo, Comparison, Error, Scenario, Timeline};

/// How far ahead a skip looks for an event.
const SKIP_RANGE: Duration = Duration::from_secs(24 * 3600);
const SKIP_TIMERS: usize = 200_000;
/// A skip ends early if commands keep waking on the way.
const SKIP_WAKES: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walkthrough {
    /// The step on show or, after a fork, the one that was left.
    pub step: usize,
    pub forked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    pub playing: bool,
    /// A multiple of real time.
    pub speed: u32,
    /// A command is only waiting, so time passes faster than `speed`.
    pub fast_forwarding: bool,
}

impl Sandbox {
    pub fn scenario(&self) -> Option<&Scenario> {
        self.navigator.setup.scenario.as_ref()
    }

    pub fn walkthrough(&self) -> Option<Walkthrough> {
        let tour = self.navigator.state.engine.tour();
        self.navigator
            .setup
            .slots
            .first()
            .map(|_| Walkthrough { step: tour.step, forked: !tour.holds_clock() })
    }

    /// Shows a step. From a fork, which stays as a branch, this is the way back.
    pub fn go_to_step(&mut self, step: usize) -> Result<(), Error> {
        self.navigator.setup.slot(step)?;
        self.withdraw_queued();
        self.navigator.come_to_rest();
        if self.navigator.is_on_tour() && self.is_busy() && !self.navigator.is_in_past() {
            self.record(Input::Interrupt)?;
        }
        self.navigator.go_to_step(step)?;
        self.arrive();
        Ok(())
    }

    /// When the next step is on show, if this branch has one.
    pub(super) fn next_step(&self) -> Option<Timestamp> {
        let stands = self.navigator.setup.slots.iter().map(|slot| slot.stands);
        stands.filter(|_| self.navigator.branch().follows_walkthrough).find(|&at| at > self.now())
    }

    /// Call this after a jump.
    pub(super) fn arrive(&mut self) {
        self.set_clock_after_jump();
        self.revision += 1;
        if self.navigator.destination.is_some() {
            self.remark("This takes a while to replay. Ctrl-C stops where it has got to.");
        }
    }

    /// The clock runs on only where nothing is known to come.
    pub(super) fn set_clock_after_jump(&mut self) {
        let is_live = !self.navigator.is_in_past() && !self.navigator.is_on_tour();
        self.pace.stop(match self.pace.motion {
            Motion::Paused => Motion::Paused,
            _ if is_live => Motion::Playing,
            _ => Motion::Parked,
        });
    }

    /// Call this before the clock is moved by hand towards `goal`.
    fn leave_for(&mut self, goal: Timestamp) {
        self.withdraw_queued();
        if let Err(error) = self.navigator.keep_later_steps(self.navigator.journal.current, goal) {
            self.remark(&error.to_string());
        }
    }

    /// What waits for the prompt may stay through mere passing time, but not into another step.
    fn leave_step(&mut self) {
        // A command that has only just been given may yet fork.
        self.navigator.settle();
        if let Some(next) = self.next_step() {
            self.leave_for(next);
        }
    }

    pub fn clock(&self) -> Clock {
        Clock {
            playing: self.pace.motion == Motion::Playing,
            speed: self.pace.speed,
            fast_forwarding: self.pace.is_fast_forwarding(),
        }
    }

    /// A walkthrough runs to its next step. In the past, the branch's commands happen again.
    pub fn play(&mut self) {
        self.leave_step();
        self.pace.motion = Motion::Playing;
        self.revision += 1;
    }

    /// Commands typed during a pause still take their time.
    pub fn pause(&mut self) {
        self.pace.stop(if self.navigator.is_on_tour() { Motion::Parked } else { Motion::Paused });
        self.revision += 1;
    }

    pub fn set_speed(&mut self, speed: u32) {
        self.pace.speed = speed.clamp(1, MAX_SPEED);
        self.revision += 1;
    }

    /// Moves to the next event, command or step. False if none is due within a day.
    pub fn skip_to_next_event(&mut self) -> bool {
        self.navigator.destination = None;
        self.leave_step();
        let (branch, now) = (self.navigator.branch(), self.now());
        let command = branch.entries.iter().map(|entry| entry.at).find(|&at| at > now);
        let due = [self.next_event(), command, self.next_step(), self.command_waits_for()];
        let reachable = due.into_iter().flatten().filter(|&at| at <= self.navigator.limit());
        let Some(goal) = reachable.min().map(|at| branch.place_at(at)) else { return false };
        let mut wakes = 0;
        while wakes < SKIP_WAKES {
            let wake = self.navigator.state.engine.next_wake();
            if !self.navigator.step_towards(goal) {
                break;
            }
            wakes += u32::from(wake == Some(self.now()));
        }
        self.arrive();
        true
    }

    /// When the cluster, left alone, next does something worth telling.
    fn next_event(&self) -> Option<Timestamp> {
        let mut cluster = self.cluster().clone();
        for _ in 0..SKIP_TIMERS {
            let at = cluster.next_timer().filter(|&at| at <= self.now() + SKIP_RANGE)?;
            let seen = cluster.events().count();
            cluster.advance_to(at);
            if cluster.events().newer_than(seen).any(|event| event.severity() > Severity::Detail) {
                return Some(at);
            }
        }
        // A long copy is still under way: this much is progress too.
        Some(cluster.now())
    }

    pub fn timeline(&self) -> Timeline {
        self.navigator.timeline()
    }

    /// Goes to a moment of this branch, after all that happened at it.
    pub fn seek(&mut self, to: Timestamp) {
        self.navigator.come_to_rest();
        self.leave_for(to);
        let goal =
            self.navigator.branch().place_at(to.clamp(Timestamp::START, self.navigator.end()));
        self.navigator.go(self.navigator.journal.current, goal);
        self.arrive();
    }

    /// Goes back to just before the last command. False if there is none.
    pub fn undo(&mut self) -> bool {
        self.withdraw_queued();
        self.undo_or_redo(Direction::Undo)
    }

    /// Goes forward over the next command. False if there is none.
    pub fn redo(&mut self) -> bool {
        self.withdraw_queued();
        self.undo_or_redo(Direction::Redo)
    }

    /// This leaves queued input alone, because what was typed after `undo` is meant for after it.
    pub(super) fn undo_or_redo(&mut self, direction: Direction) -> bool {
        self.navigator.come_to_rest();
        let (command, verb) = match direction {
            Direction::Undo => (self.navigator.undo(), "Undid"),
            Direction::Redo => (self.navigator.redo(), "Redid"),
        };
        match &command {
            Some(command) => {
                self.arrive();
                self.remark(&format!("{verb}: {command}"));
            }
            None => self.remark(&format!("Nothing to {}.", direction.command())),
        }
        command.is_some()
    }

    pub fn branches(&self) -> Vec<BranchInfo> {
        self.navigator.branches()
    }

    /// Goes to the end of a branch.
    pub fn switch_to(&mut self, branch: BranchId) -> Result<(), Error> {
        self.withdraw_queued();
        self.navigator.come_to_rest();
        self.navigator.go(branch, self.navigator.journal.get(branch)?.tip());
        self.arrive();
        Ok(())
    }

    pub fn compare(&self, left: BranchId, right: BranchId) -> Result<Comparison, Error> {
        self.navigator.compare(left, right)
    }
}
