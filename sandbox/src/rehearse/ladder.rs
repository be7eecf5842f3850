//! Which throttles to try around an estimate of the least, and what to conclude from them.
//!
//! The rates stand on a ladder, with the estimate between two rungs. First a rung that stalls the
//! moves and one that ends them are found, in ever longer strides, and brought together. A good
//! estimate takes two trials for that. But a higher rate changes the order in which copies end, and
//! may stall where a lower one did not. So the rungs around those two are tried as well.

use std::collections::BTreeMap;

use kdrill_sim::{ByteRate, ThrottleSearch};

/// Each rung's rate is this many times that of the one below.
const STEP: f64 = 1.02;
/// Moves that stall even at twice the estimate are held up by something else than the throttle.
const TOP: Rung = 35;
/// So many rungs are tried above the highest that stalls, and below the lowest that ends.
const SURROUNDINGS: Rung = 8;
/// Too low an answer does harm, so it is never more than this many rungs below one that stalls.
const MOST_BELOW_STALL: f64 = 3.5;
/// Where the estimate stands on the ladder.
const ESTIMATE: f64 = -0.5;

type Rung = i32;

/// What came of running the moves under some throttle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Ends,
    Stalls,
    /// They had done neither by the forecast's horizon.
    Unknown,
}

/// A rate that is yet to be tried.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    rung: Rung,
    pub(super) rate: ByteRate,
}

pub(super) struct Ladder {
    estimate: ByteRate,
    /// Moves that end on this rung end under any throttle that an operator would set.
    bottom: Rung,
    tried: BTreeMap<Rung, Outcome>,
}

impl Ladder {
    pub(super) fn around(estimate: ByteRate) -> Self {
        let mut ladder = Self { estimate, bottom: 0, tried: BTreeMap::new() };
        while ladder.rate_at(f64::from(ladder.bottom - 1)) > ThrottleSearch::LEAST_WORKING {
            ladder.bottom -= 1;
        }
        ladder
    }

    pub(super) fn record(&mut self, trial: Trial, outcome: Outcome) {
        self.tried.insert(trial.rung, outcome);
    }

    /// The next trial on the way to two neighbouring rungs, of which one stalls and one ends.
    pub(super) fn closing_in(&self) -> Option<Trial> {
        let Some((&lowest, &highest)) = self.tried.keys().min().zip(self.tried.keys().max()) else {
            return self.untried(0);
        };
        let stride = highest - lowest + 1;
        self.untried(match (self.highest_stall(), self.lowest_end()) {
            (_, None) => (highest + stride).min(TOP),
            (None, _) => (lowest - stride).max(self.bottom),
            (Some(stalls), Some(ends)) => (stalls < ends).then(|| stalls.midpoint(ends))?,
        })
    }

    /// The next trial for an exception, nearest first.
    pub(super) fn looking_around(&self) -> Option<Trial> {
        let (stalls, ends) = (self.highest_stall()?, self.lowest_end()?);
        let rungs = (1..=SURROUNDINGS).flat_map(|distance| [stalls + distance, ends - distance]);
        rungs.filter(|rung| (self.bottom..=TOP).contains(rung)).find_map(|it| self.untried(it))
    }

    /// The estimate, moved as far as the trials demand.
    pub(super) fn least(&self) -> ByteRate {
        let Some(ends) = self.lowest_end() else { return self.estimate };
        let stalls = self.highest_stall();
        if ends <= self.bottom && stalls.is_none() {
            return ByteRate(0);
        }
        let (stalls, ends) = (stalls.map_or(f64::NEG_INFINITY, f64::from), f64::from(ends));
        self.rate_at(match stalls < ends {
            true => ESTIMATE.clamp(stalls + 0.5, ends - 0.5),
            false => stalls.midpoint(ends).max(stalls - MOST_BELOW_STALL),
        })
    }

    fn highest_stall(&self) -> Option<Rung> {
        self.rungs_with(Outcome::Stalls).max()
    }

    fn lowest_end(&self) -> Option<Rung> {
        self.rungs_with(Outcome::Ends).min()
    }

    fn rungs_with(&self, outcome: Outcome) -> impl Iterator<Item = Rung> {
        self.tried.iter().filter(move |(_, it)| **it == outcome).map(|(rung, _)| *rung)
    }

    fn untried(&self, rung: Rung) -> Option<Trial> {
        (!self.tried.contains_key(&rung)).then(|| Trial { rung, rate: self.rate_at(rung.into()) })
    }

    /// The rate on a rung, or halfway between two. Products round alike in the page and natively,
    /// which `powf` does not promise.
    fn rate_at(&self, height: f64) -> ByteRate {
        let halves = (2.0 * (height - ESTIMATE).abs()) as usize;
        let half_step = if height < ESTIMATE { STEP.sqrt().recip() } else { STEP.sqrt() };
        let factor: f64 = std::iter::repeat_n(half_step, halves).product();
        ByteRate((self.estimate.0 as f64 * factor).round() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Ends, Stalls, Unknown};
    use super::*;

    /// The answer for an estimate of 100,000, and how many trials it took to close in.
    fn climb(outcome_at: impl Fn(u64) -> Outcome) -> (u64, usize) {
        let mut ladder = Ladder::around(ByteRate(100_000));
        while let Some(trial) = ladder.closing_in() {
            ladder.record(trial, outcome_at(trial.rate.0));
        }
        let trials = ladder.tried.len();
        while let Some(trial) = ladder.closing_in().or_else(|| ladder.looking_around()) {
            ladder.record(trial, outcome_at(trial.rate.0));
        }
        (ladder.least().0, trials)
    }

    #[test]
    fn a_single_threshold_is_found_within_a_rung() {
        assert_eq!(climb(|rate| if rate < 100_000 { Stalls } else { Ends }), (100_000, 2));
        for threshold in [150, 7_000, 93_000, 104_000, 190_000] {
            let (least, trials) = climb(|rate| if rate < threshold { Stalls } else { Ends });
            assert!(least.abs_diff(threshold) <= threshold / 50, "{least} for {threshold}");
            assert!(trials < 20, "{trials} for {threshold}");
        }
    }

    #[test]
    fn without_a_threshold_the_answer_is_zero_or_the_estimate() {
        assert_eq!(climb(|_| Ends).0, 0);
        assert_eq!(climb(|_| Stalls).0, 100_000);
        assert_eq!(climb(|_| Unknown).0, 100_000);
    }

    #[test]
    fn a_move_that_outlasts_the_horizon_does_not_contradict_the_estimate() {
        let outcome_at = |rate| match rate {
            ..95_000 => Stalls,
            95_000..120_000 => Unknown,
            _ => Ends,
        };
        assert_eq!(climb(outcome_at).0, 100_000);
    }

    #[test]
    fn a_stall_above_an_end_raises_the_answer() {
        let lucky_until = |stall_ends| {
            let stalls = move |rate| rate < 100_000 || (104_000..stall_ends).contains(&rate);
            climb(|rate| if stalls(rate) { Stalls } else { Ends }).0
        };
        assert!((104_000..106_000).contains(&lucky_until(110_000)));
        assert!((137_000..150_000).contains(&lucky_until(150_000)));
    }
}
