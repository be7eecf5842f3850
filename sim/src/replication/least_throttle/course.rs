//! Running a [`Sketch`] to its end, through the days if traffic has a daily peak.
//!
//! The day's mean traffic would not do. A throttle that the peak uses up gives the copies nothing,
//! however far it is exceeded, and a short copy may be over within one night.

use super::day::{Day, Period};
use super::sketch::Sketch;
use crate::ByteRate;

/// Whether every copy ends under this throttle.
pub(super) fn ends(mut sketch: Sketch, throttle: ByteRate, day: Option<Day>) -> bool {
    let Some(day) = day else {
        run_for(&mut sketch, throttle, Period { traffic: 1.0, seconds: f64::INFINITY });
        return sketch.has_ended();
    };
    let rest_of = |period| Period { seconds: day.seconds_to_first_change, ..period };
    if day.begins_at_peak {
        run_for(&mut sketch, throttle, rest_of(day.peak));
        run_for(&mut sketch, throttle, day.night);
    } else {
        run_for(&mut sketch, throttle, rest_of(day.night));
    }
    while !sketch.has_ended() {
        let strides =
            run_for(&mut sketch, throttle, day.peak) + run_for(&mut sketch, throttle, day.night);
        if strides == 0 {
            // The next days will be like this one, so they pass at their mean until copies end.
            let [at_peak, at_night] =
                [day.peak, day.night].map(|period| sketch.gains(throttle, period.traffic));
            let gains =
                Vec::from_iter(at_peak.into_iter().zip(at_night).map(|(a, b)| day.mean(a, b)));
            let Some(stride) = sketch.stride(&gains) else { return sketch.has_ended() };
            sketch.pass(stride, &gains);
        }
    }
    true
}

/// Returns how many whole [strides](Sketch::stride) it has made. An endless period is cut short
/// once no copy gains.
fn run_for(sketch: &mut Sketch, throttle: ByteRate, period: Period) -> usize {
    let (mut left, mut strides) = (period.seconds, 0);
    while !sketch.has_ended() {
        let gains = sketch.gains(throttle, period.traffic);
        let Some(stride) = sketch.stride(&gains).filter(|&stride| stride <= left) else {
            if left.is_finite() {
                sketch.pass(left, &gains);
            }
            break;
        };
        sketch.pass(stride, &gains);
        (left, strides) = (left - stride, strides + 1);
    }
    strides
}
