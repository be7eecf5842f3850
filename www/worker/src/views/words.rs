//! Numbers and times as people read them.

pub(crate) use kdrill::words::{clock, counted, ids, span};

/// How far `part` reaches into `whole`, from 0 to `scale`.
pub(crate) fn share(part: u64, whole: u64, scale: u64) -> u64 {
    (u128::from(part.min(whole)) * u128::from(scale) / u128::from(whole.max(1))) as u64
}

/// That share as an SVG length.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    let tenths = share(part, whole, 1000);
    format!("{}.{}%", tenths / 10, tenths % 10)
}
