//! The sandbox of a first visit, which the build makes and leaves in the module's memory.
//!
//! Building a cluster takes a few milliseconds, but compiling the code that does it takes a browser
//! twenty times as long. A visit that can take this one needs none of that code for its prompt.

use std::cell::RefCell;

use kdrill::{Error, Sandbox, Start};

thread_local! {
    static PREBUILT: RefCell<Option<Sandbox>> = const { RefCell::new(None) };
}

pub(crate) fn build() -> Result<(), Error> {
    PREBUILT.set(Some(Sandbox::new(Start::default())?));
    Ok(())
}

/// The same as [`Sandbox::new`], since a sandbox depends on nothing but its start.
pub(crate) fn take_or_build(start: Start) -> Result<Sandbox, Error> {
    let prebuilt = PREBUILT.with_borrow_mut(|slot| slot.take_if(|it| *it.start() == start));
    prebuilt.map_or_else(|| Sandbox::new(start), Ok)
}
