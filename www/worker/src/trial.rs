//! The start of a visit, which the build plays to learn what code the prompt and the picture need.

use kdrill_wire::{Request, Size, Visit};

/// Whatever these do not run is downloaded after the prompt.
pub(crate) fn requests() -> impl Iterator<Item = Request> {
    let size = Size { columns: 80, rows: 24 };
    let opening = [
        Request::Open(Box::new(Visit { size, ..Visit::default() })),
        Request::Resize(Size { columns: 120, rows: 40 }),
        Request::Keys("kafka".to_owned()),
    ];
    // The clock runs on while the common part downloads.
    let ticks = (0..20).map(|_| Request::Tick { milliseconds: 500 });
    opening.into_iter().chain(ticks)
}
