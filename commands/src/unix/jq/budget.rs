//! The limits that values meet by themselves. jaq gives them no context, and lets only some of
//! their operations fail, so they leave word here. One filter computes at a time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::json::{Answer, Error, MAX_WEIGHT};

/// Items gone through, and kilobytes of text made, between one output and the next.
const MAX_VISITS: u64 = 32_000_000;
pub(super) const TOO_LARGE: &str = "the result is too large";
/// A shorter text weighs no more than a few values, whose number is bounded by the visits.
const SHORTEST_WATCHED: usize = 64;
/// Room for a value at its limit, and for the texts from which its last one is made.
const MAX_TEXT_ALIVE: usize = 2 * MAX_WEIGHT as usize;
const BYTES_BETWEEN_SWEEPS: usize = 8 << 20;

/// Texts that may be in no value: in variables, or as the keys of a sort.
struct Texts {
    made: Vec<Rc<str>>,
    bytes_since_sweep: usize,
}

impl Texts {
    const NONE: Self = Self { made: Vec::new(), bytes_since_sweep: 0 };
}

thread_local! {
    static TEXTS: RefCell<Texts> = const { RefCell::new(Texts::NONE) };
    static VISITS: Cell<u64> = const { Cell::new(0) };
    static IS_TOO_LARGE: Cell<bool> = const { Cell::new(false) };
}

pub(super) struct Spent {
    pub(super) visits: u64,
    /// If there is one, what was made must be thrown away.
    pub(super) overrun: Option<&'static str>,
}

/// Makes values with a fresh budget.
pub(super) fn spend<T>(make: impl FnOnce() -> T) -> (T, Spent) {
    renew();
    let made = (make(), Spent { visits: VISITS.get(), overrun: overrun() });
    renew();
    made
}

/// Makes values outside a filter.
pub(super) fn within_budget<T>(make: impl FnOnce() -> T) -> Result<T, String> {
    let (made, spent) = spend(make);
    spent.overrun.map_or(Ok(made), |reason| Err(reason.to_owned()))
}

fn renew() {
    TEXTS.set(Texts::NONE);
    VISITS.set(0);
    IS_TOO_LARGE.set(false);
}

pub(super) fn visit(count: u64) -> Answer<()> {
    VISITS.set(VISITS.get().saturating_add(count));
    overrun().map_or(Ok(()), |reason| Err(Error::str(reason)))
}

pub(super) fn note_text(text: &Rc<str>) {
    if text.len() < SHORTEST_WATCHED {
        return;
    }
    visit(text.len() as u64 / 1024).ok();
    TEXTS.with_borrow_mut(|Texts { made, bytes_since_sweep }| {
        made.push(text.clone());
        *bytes_since_sweep += text.len();
        if *bytes_since_sweep > BYTES_BETWEEN_SWEEPS {
            *bytes_since_sweep = 0;
            made.retain(|text| Rc::strong_count(text) > 1);
            if made.iter().map(|text| text.len()).sum::<usize>() > MAX_TEXT_ALIVE {
                note_too_large();
            }
        }
    });
}

pub(super) fn note_too_large() {
    IS_TOO_LARGE.set(true);
}

/// Why the filter must be halted.
pub(super) fn overrun() -> Option<&'static str> {
    if IS_TOO_LARGE.get() {
        return Some(TOO_LARGE);
    }
    (VISITS.get() > MAX_VISITS).then_some("gave up after too many items without output")
}
