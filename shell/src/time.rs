//! The simulated clock's unit.

use std::ops::Add;
use std::time::Duration;

/// A moment of simulated time, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u64);

impl Time {
    /// Later than any wake-up: where a sleep too long to count ends.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// The time from `earlier` to this moment, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

/// Rounds up to a whole millisecond, so that any sleep lets time pass.
impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        let millis = u64::try_from(duration.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX);
        Self(self.0.saturating_add(millis))
    }
}
