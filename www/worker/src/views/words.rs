//! Numbers and times as people read them.

pub(crate) use kdrill::words::{clock, counted, ids, share, span};

/// A share as an SVG length.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    let tenths = share(part, whole, 1000);
    format!("{}.{}%", tenths / 10, tenths % 10)
}
