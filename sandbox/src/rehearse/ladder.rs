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
/// Where the estimate stands on the ladder.
const ESTIMATE: f64 = -0.5;

type Rung = i32;

/// The throttles at which a plan begins to end. Nearly always the two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Floor {
    /// No higher rate is known to stall it.
    pub(super) least: ByteRate,
    /// No lower rate is known to end it. Between the two, some do and some do not.
    pub(super) by_luck: ByteRate,
}

impl Floor {
    pub(super) const fn at(rate: ByteRate) -> Self {
        Self { least: rate, by_luck: rate }
    }

    /// That of a plan which has both batches.
    pub(super) fn with(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), by_luck: self.by_luck.max(other.by_luck) }
    }
}

/// What came of running the moves under some throttle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Ends,
    Stalls,
    /// They had done neither when the forecast gave up.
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
    pub(super) fn floor(&self) -> Floor {
        let Some(ends) = self.lowest_end() else { return Floor::at(self.estimate) };
        let stalls = self.highest_stall();
        if ends <= self.bottom && stalls.is_none() {
            return Floor::at(ByteRate(0));
        }
        let above_stalls = stalls.map_or(f64::NEG_INFINITY, |rung| f64::from(rung) + 0.5);
        let below_ends = f64::from(ends) - 0.5;
        match above_stalls <= below_ends {
            true => Floor::at(self.rate_at(ESTIMATE.clamp(above_stalls, below_ends))),
            false => Floor { least: self.rate_at(above_stalls), by_luck: self.rate_at(below_ends) },
        }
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

    const UNCHANGED: Floor = Floor::at(ByteRate(100_000));

    /// The answer for an estimate of 100,000, and how many trials it took to close in.
    fn climb(outcome_at: impl Fn(u64) -> Outcome) -> (Floor, usize) {
        let mut ladder = Ladder::around(UNCHANGED.least);
        while let Some(trial) = ladder.closing_in() {
            ladder.record(trial, outcome_at(trial.rate.0));
        }
        let trials = ladder.tried.len();
        while let Some(trial) = ladder.closing_in().or_else(|| ladder.looking_around()) {
            ladder.record(trial, outcome_at(trial.rate.0));
        }
        (ladder.floor(), trials)
    }

    fn is_near(ByteRate(rate): ByteRate, truth: u64) -> bool {
        rate.abs_diff(truth) <= truth / 50
    }

    #[test]
    fn a_single_threshold_is_found_within_a_rung() {
        assert_eq!(climb(|rate| if rate < 100_000 { Stalls } else { Ends }), (UNCHANGED, 2));
        for threshold in [150, 7_000, 93_000, 104_000, 190_000] {
            let (floor, trials) = climb(|rate| if rate < threshold { Stalls } else { Ends });
            assert!(is_near(floor.least, threshold), "{floor:?} for {threshold}");
            assert_eq!(floor.by_luck, floor.least);
            assert!(trials < 20, "{trials} for {threshold}");
        }
    }

    #[test]
    fn without_a_threshold_the_answer_is_zero_or_the_estimate() {
        assert_eq!(climb(|_| Ends).0, Floor::at(ByteRate(0)));
        assert_eq!(climb(|_| Stalls).0, UNCHANGED);
        assert_eq!(climb(|_| Unknown).0, UNCHANGED);
    }

    #[test]
    fn a_move_that_outlasts_the_horizon_does_not_contradict_the_estimate() {
        let outcome_at = |rate| match rate {
            ..95_000 => Stalls,
            95_000..120_000 => Unknown,
            _ => Ends,
        };
        assert_eq!(climb(outcome_at).0, UNCHANGED);
    }

    #[test]
    fn the_least_throttle_is_above_every_stall_and_luck_begins_at_the_lowest_end() {
        for (lucky, reliable) in [(100_000, 150_000), (88_000, 100_000)] {
            let ends = |rate| (lucky..lucky + 4_000).contains(&rate) || rate >= reliable;
            let (floor, _) = climb(|rate| if ends(rate) { Ends } else { Stalls });
            assert!(is_near(floor.by_luck, lucky) && is_near(floor.least, reliable), "{floor:?}");
        }
    }
}
