//! Turning real time into simulated time. Nothing here is journaled: it decides only when the next
//! input will come, never what an input does.

use std::time::Duration;

use kdrill_sim::Timestamp;

/// The fastest that the clock can be asked to run, as a multiple of real time.
pub(super) const MAX_SPEED: u32 = 1000;

/// What a command may spend with no real wait, so that a tool's start is not felt.
const FREE: Duration = Duration::from_secs(5);
/// A command's waiting passes at least this many times faster than real time, and ever faster.
const LEAST_FAST_FORWARD: u32 = 20;
/// The most real time that one sleep takes.
const LONGEST_SLEEP: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Motion {
    Playing,
    /// By the user, until they play again.
    Paused,
    /// By a jump or a step, until the user acts.
    Parked,
}

/// A command that is only waiting for time to pass.
#[derive(Clone, Copy)]
struct FastForward {
    real_time: Duration,
    wake: Timestamp,
    sleep: Duration,
}

pub(super) struct Pace {
    pub(super) motion: Motion,
    pub(super) speed: u32,
    /// A command was given since the clock was stopped, so its own time passes regardless.
    pub(super) owes_command: bool,
    /// How far the clock should have got.
    goal: Timestamp,
    /// Simulated time of less than a millisecond, not yet counted in `goal`.
    remainder: Duration,
    fast_forward: Option<FastForward>,
}

impl Pace {
    pub(super) fn new(motion: Motion) -> Self {
        let (goal, remainder) = Default::default();
        Self { motion, speed: 1, owes_command: false, goal, remainder, fast_forward: None }
    }

    pub(super) fn is_fast_forwarding(&self) -> bool {
        self.fast_forward.is_some()
    }

    pub(super) fn stop(&mut self, motion: Motion) {
        *self = Self { speed: self.speed, ..Self::new(motion) };
    }

    /// Where the clock should be after `elapsed`. `waiting_for` is when a command that only waits
    /// next wakes. Time that could not be computed in its slice is not owed later.
    pub(super) fn goal(
        &mut self,
        now: Timestamp,
        elapsed: Duration,
        waiting_for: Option<Timestamp>,
    ) -> Timestamp {
        let is_playing = self.motion == Motion::Playing;
        let mut rate = if is_playing { self.speed } else { 0 };
        match (waiting_for.filter(|_| is_playing || self.owes_command), &mut self.fast_forward) {
            (None, fast_forward) => {
                if fast_forward.take().is_some() {
                    self.goal = now;
                }
            }
            (Some(wake), fast_forward @ None) => {
                *fast_forward =
                    Some(FastForward { real_time: Duration::ZERO, wake, sleep: wake.since(now) });
                self.goal = now + FREE;
            }
            (Some(wake), Some(fast_forward)) => {
                if fast_forward.wake != wake {
                    (fast_forward.wake, fast_forward.sleep) = (wake, wake.since(now));
                }
                fast_forward.real_time += elapsed;
                rate = rate.max(fast_forward.rate());
            }
        }
        let passed = elapsed.saturating_mul(rate).saturating_add(self.remainder);
        self.remainder = Duration::from_nanos((passed.subsec_nanos() % 1_000_000).into());
        self.goal = self.goal.max(now + passed);
        self.goal
    }
}

impl FastForward {
    fn rate(self) -> u32 {
        let seconds = u32::try_from(self.real_time.as_secs()).unwrap_or(u32::MAX);
        let growing =
            LEAST_FAST_FORWARD.saturating_mul(2_u32.saturating_pow(seconds)).min(MAX_SPEED);
        let for_sleep = self.sleep.as_millis() / LONGEST_SLEEP.as_millis();
        growing.max(u32::try_from(for_sleep).unwrap_or(u32::MAX))
    }
}
