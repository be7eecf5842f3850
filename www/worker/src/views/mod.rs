//! The page's changing parts, as functions from the sandbox to HTML.

mod advice;
mod charts;
mod details;
mod dialogs;
mod drill;
mod events;
mod guide;
pub(crate) mod icons;
pub(crate) mod markdown;
mod notes;
mod notices;
mod picture;
pub(crate) mod queue;
mod rehearsal;
mod time;
pub(crate) mod widgets;
pub(crate) mod words;
pub(crate) mod work;

use kdrill::Sandbox;
use maud::Markup;

use crate::ui::Ui;

/// The contents of each region of the frame, by element id.
pub(crate) fn regions(sandbox: &Sandbox, ui: &Ui) -> [(&'static str, Markup); 13] {
    let (cluster, timeline) = (sandbox.cluster(), sandbox.timeline());
    [
        ("title", guide::title(sandbox)),
        ("guide", guide::view(sandbox, ui)),
        ("notice", notices::notice(ui.notice.as_ref().filter(|_| ui.dialog.is_none()), ui)),
        ("replay", work::replay_notice(sandbox, ui)),
        ("notes", notes::view(sandbox, &timeline, ui)),
        ("rehearsal", rehearsal::panel(sandbox, ui)),
        ("advice", advice::view(sandbox)),
        ("picture", picture::view(&cluster, ui)),
        ("details", details::view(&cluster, ui)),
        ("charts", charts::view(&cluster, &timeline)),
        ("events", events::view(&cluster, sandbox.drill().is_some_and(|drill| drill.silent))),
        ("time", time::view(sandbox, &timeline)),
        ("dialog", dialogs::view(sandbox, ui)),
    ]
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use kdrill::{Progress, Sandbox};

    /// Runs a command at the prompt, to its end.
    pub(super) fn enter(sandbox: &mut Sandbox, command: &str) {
        sandbox.press_chip(command);
        while sandbox.advance(Duration::ZERO) == Progress::Working {}
        while sandbox.is_busy() {
            sandbox.advance(Duration::from_millis(50));
        }
    }
}
