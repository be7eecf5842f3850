//! Counts that a user types.

use std::num::ParseIntError;
use std::str::FromStr;

/// Parse this in place of `usize`, which has 32 bits in wasm and so would refuse what a native build
/// takes. Nothing in the sandbox is numerous enough to tell a larger count from the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub usize);

impl FromStr for Count {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<u64>().map(|count| Self(count.min(i32::MAX as u64) as usize))
    }
}

impl Count {
    pub fn parse(text: &str) -> Option<usize> {
        text.parse().ok().map(|Self(count)| count)
    }
}
