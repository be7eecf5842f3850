//! Finding the throttle below which the copies in progress never end.
//!
//! Just above that rate a move takes almost for ever, so trying rates on the simulator would be
//! slow. They are tried on a [sketch] of it instead, which has only the throttles and the writes.
//! [`course`] runs that to its end, through each [`day`] if traffic has a peak.

mod course;
mod day;
mod sketch;

use day::Day;
use sketch::Sketch;

use super::Replication;
use crate::controller::Metadata;
use crate::node::Nodes;
use crate::spec::Peak;
use crate::topic::PartitionSet;
use crate::{ByteRate, Timestamp};

/// The search ends when its bounds are within one part in this many of each other.
const PRECISION: u64 = 100;
/// The first bound is seldom more than four times too high, unless any throttle will do.
const FIRST_HALVINGS: u32 = 3;

/// A search for the least rate which, set on every broker, lets all copies end. It is made in
/// steps, so that a caller can stay responsive.
#[derive(Clone, Debug)]
pub struct ThrottleSearch {
    sketch: Sketch,
    /// The highest rate that is known to stall, and the lowest that is taken to be enough.
    stalls: Option<ByteRate>,
    ends: ByteRate,
    tries: u32,
    day: Option<Day>,
}

impl ThrottleSearch {
    /// The lowest rate that is tried. Any throttle that an operator would set is above it, and it is
    /// above what a leader's empty answers use up.
    pub const LEAST_WORKING: ByteRate = ByteRate(100);

    /// Takes the partitions that lack their preferred leader, if the controller rebalances them.
    pub(crate) fn new(
        replication: &Replication,
        (metadata, nodes): (&Metadata, &Nodes),
        imbalanced: Option<&PartitionSet>,
        peak: Option<Peak>,
        now: Timestamp,
    ) -> Self {
        let day = peak.map(|peak| Day::of(peak, now));
        let sketch = Sketch::of(replication, metadata, nodes, imbalanced, day, now);
        let ends = sketch.ample_rate(day.map_or(1.0, |day| day.peak.traffic));
        Self { ends, stalls: None, tries: 0, sketch, day }
    }

    /// Tries one rate. Returns `false` once the search is complete.
    pub fn step(&mut self) -> bool {
        let ByteRate(ends) = self.ends;
        let rate = match self.stalls {
            None if ends > 0 && self.tries < FIRST_HALVINGS => {
                ByteRate(ends / 2).max(Self::LEAST_WORKING)
            }
            None if ends > 0 => Self::LEAST_WORKING,
            Some(ByteRate(stalls)) if ends - stalls > (ends / PRECISION).max(1) => {
                // The bounds may be orders of magnitude apart.
                ByteRate(((stalls as f64 * ends as f64).sqrt() as u64).max(stalls + 1))
            }
            _ => return false,
        };
        self.tries += 1;
        match self.ends_at(rate) {
            true if rate == Self::LEAST_WORKING => self.ends = ByteRate(0),
            true => self.ends = rate,
            false => self.stalls = Some(rate),
        }
        true
    }

    /// Whether the sketch's copies all end under one rate.
    pub fn ends_at(&self, rate: ByteRate) -> bool {
        course::ends(self.sketch.clone(), rate, self.day)
    }

    /// The least rate found so far that is enough; zero if traffic holds no copy back.
    pub fn least(&self) -> ByteRate {
        self.ends
    }
}
