//! Where code with no process at hand, such as a regex search, reports its work or gives up.
//!
//! The kernel reads the meter before the running process next does anything that can be seen, so
//! the result of a computation that gave up is never used.

use std::cell::Cell;

use crate::limits;

/// Why a computation was given up.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Excess {
    #[error("the pattern takes more time or memory than the limit")]
    Matching,
    #[error("a field is wider than the limit of {} MiB", limits::FILE_SIZE >> 20)]
    Width,
    #[error("a number has more digits than the limit of {}", limits::DIGITS)]
    Digits,
    #[error("more than {} logins are open", limits::LOGINS)]
    Logins,
}

thread_local! {
    static WORK: Cell<u64> = const { Cell::new(0) };
    static EXCESS: Cell<Option<Excess>> = const { Cell::new(None) };
}

pub(crate) fn charge(units: u64) {
    WORK.set(WORK.get().saturating_add(units));
}

pub(crate) fn give_up(excess: Excess) {
    EXCESS.set(Some(excess));
}

pub(crate) fn take_work() -> u64 {
    WORK.take()
}

pub(crate) fn take_excess() -> Option<Excess> {
    EXCESS.take()
}

/// Forgets what was computed outside any process, as for a completion.
pub(crate) fn reset() {
    WORK.set(0);
    EXCESS.set(None);
}
