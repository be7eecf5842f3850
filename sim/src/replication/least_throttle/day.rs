//! How traffic rises and falls, as seen from the moment of a sketch.

use std::time::Duration;

use crate::Timestamp;
use crate::spec::Peak;

/// The peak, or the rest of the day.
#[derive(Clone, Copy, Debug)]
pub(super) struct Period {
    /// As a multiple of the traffic in the sketch.
    pub(super) traffic: f64,
    pub(super) seconds: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Day {
    pub(super) peak: Period,
    pub(super) night: Period,
    pub(super) begins_at_peak: bool,
    pub(super) seconds_to_first_change: f64,
}

impl Day {
    pub(super) fn of(peak: Peak, now: Timestamp) -> Self {
        let (begins_at_peak, first) = peak.at(now);
        let (_, second) = peak.at(first);
        let (_, third) = peak.at(second);
        let period = |traffic, from, to: Timestamp| Period {
            traffic,
            seconds: to.since(from).as_secs_f64(),
        };
        let factor = f64::from(peak.factor());
        let (peak, night) = match begins_at_peak {
            true => (period(1.0, second, third), period(factor.recip(), first, second)),
            false => (period(factor, first, second), period(1.0, second, third)),
        };
        let seconds_to_first_change = first.since(now).as_secs_f64();
        Self { peak, night, begins_at_peak, seconds_to_first_change }
    }

    pub(super) fn mean(&self, at_peak: f64, at_night: f64) -> f64 {
        (at_peak * self.peak.seconds + at_night * self.night.seconds) / self.seconds()
    }

    /// The mean traffic of the busiest stretch of this length. A log that is kept for so long is at
    /// its largest when such a stretch ends.
    pub(super) fn busiest_traffic_over(&self, span: Duration) -> f64 {
        let span = span.as_secs_f64().max(1.0);
        let days = (span / self.seconds()).floor();
        let at_peak =
            days * self.peak.seconds + self.peak.seconds.min(span - days * self.seconds());
        (at_peak * self.peak.traffic + (span - at_peak) * self.night.traffic) / span
    }

    fn seconds(&self) -> f64 {
        self.peak.seconds + self.night.seconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_busiest_stretch_holds_as_much_of_the_peak_as_it_can() {
        let hours = |count: u64| Duration::from_secs(count * 3600);
        // The clock starts at 09:00, so the first is seen at night and the second at the peak.
        for (peak, present) in [("3x 12:00-18:00", 1.0), ("3x 06:00-12:00", 3.0)] {
            let day = Day::of(peak.parse().unwrap(), Timestamp::START);
            assert_eq!(day.seconds_to_first_change, 3.0 * 3600.0);
            for (span, traffic) in [(2, 3.0), (12, 2.0), (24, 1.5), (30, 1.8)] {
                let found = day.busiest_traffic_over(hours(span)) * present;
                assert!((found - traffic).abs() < 1e-9, "{found} over {span} h of {peak}");
            }
        }
    }
}
