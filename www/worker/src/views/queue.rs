//! Input that has not run: what waits for the prompt, and what was handed back.

use maud::{Markup, html};

use super::icons::Icon;
use super::widgets::{button, chips, icon_button};
use crate::action::Action;

pub(crate) fn view(queued: &[String], withdrawn: &[String]) -> Markup {
    html! {
        @if !queued.is_empty() {
            .unrun.queued {
                div {
                    p { "Waiting for the running command to end. Ctrl-C stops it." }
                    @for line in queued { pre { (line) } }
                }
                (button("Cancel", Action::CancelQueued))
            }
        }
        @if !withdrawn.is_empty() {
            .unrun.withdrawn {
                div { p { "Not run: it was meant for another moment. Press it to run it here." } (chips(withdrawn)) }
                (icon_button(Icon::Close, "Dismiss what was not run", Action::DismissWithdrawn))
            }
        }
    }
}
