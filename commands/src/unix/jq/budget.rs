//! The limits that values meet by themselves. jaq gives them no context, and lets only some of
//! their operations fail, so they leave word here. One filter computes at a time.

use std::cell::Cell;

use super::json::{Answer, Error};

/// Items gone through, and kilobytes of text made, between one output and the next.
const MAX_VISITS: u64 = 32_000_000;
pub(super) const TOO_LARGE: &str = "the result is too large";

thread_local! {
    static VISITS: Cell<u64> = const { Cell::new(0) };
    static IS_TOO_LARGE: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn renew() {
    VISITS.set(0);
    IS_TOO_LARGE.set(false);
}

/// Makes values outside a filter.
pub(super) fn within_budget<T>(make: impl FnOnce() -> T) -> Result<T, String> {
    renew();
    let made = make();
    overrun().map_or(Ok(made), |reason| Err(reason.to_owned()))
}

pub(super) fn visits() -> u64 {
    VISITS.get()
}

pub(super) fn visit(count: u64) -> Answer<()> {
    VISITS.set(visits().saturating_add(count));
    overrun().map_or(Ok(()), |reason| Err(Error::str(reason)))
}

pub(super) fn note_too_large() {
    IS_TOO_LARGE.set(true);
}

/// Why the filter must be halted, and whatever it has made since its last output thrown away.
pub(super) fn overrun() -> Option<&'static str> {
    if IS_TOO_LARGE.get() {
        return Some(TOO_LARGE);
    }
    (visits() > MAX_VISITS).then_some("gave up after too many items without output")
}
