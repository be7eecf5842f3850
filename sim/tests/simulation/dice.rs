//! A run's only source of chance.

use std::ops::RangeInclusive;

use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg64;

use crate::seeds::Seed;

pub(crate) struct Dice(Pcg64);

impl Dice {
    pub(crate) fn new(Seed(seed): Seed) -> Self {
        Self(Pcg64::seed_from_u64(seed))
    }

    pub(crate) fn roll(&mut self, range: RangeInclusive<u64>) -> u64 {
        range.start() + self.0.next_u64() % (range.end() - range.start() + 1)
    }

    pub(crate) fn count(&mut self, range: RangeInclusive<usize>) -> usize {
        self.roll(*range.start() as u64..=*range.end() as u64) as usize
    }

    pub(crate) fn one_in(&mut self, odds: u64) -> bool {
        self.roll(1..=odds) == 1
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.count(0..=choices.len() - 1)].clone()
    }

    /// `None` if there is nothing to choose from.
    pub(crate) fn any<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.into_iter().collect();
        let last = choices.len().checked_sub(1)?;
        Some(choices.swap_remove(self.count(0..=last)))
    }

    /// Up to `count` different choices, in random order.
    pub(crate) fn several<T>(&mut self, count: usize, mut choices: Vec<T>) -> Vec<T> {
        let count = count.min(choices.len());
        (0..count).map(|_| choices.swap_remove(self.count(0..=choices.len() - 1))).collect()
    }
}
