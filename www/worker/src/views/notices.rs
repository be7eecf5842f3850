//! Messages from the page.

use maud::{Markup, html};

use super::icons::Icon;
use super::widgets::{button, icon_button};
use crate::action::Action;
use crate::ui::{Notice, Ui};

pub(super) fn notice(notice: Option<&Notice>, ui: &Ui) -> Markup {
    html! {
        @if let Some(notice) = notice {
            .notice.problem[matches!(notice, Notice::Problem(_))] {
                @match notice {
                    Notice::Done(text) => p { (text) },
                    Notice::Problem(text) => { (Icon::Alert) p { (text) } },
                    Notice::Resumed => {
                        p { "This is where you left off." }
                        @if ui.link.is_some() { (button("Open the link as it was sent", Action::ReopenLink)) }
                        @else { (button("Start over", Action::ShowStartOver)) }
                    },
                }
                (icon_button(Icon::Close, "Dismiss", Action::DismissNotice))
            }
        }
    }
}
