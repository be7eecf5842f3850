//! Messages from the page, and the sandbox's notes on what a command ran into.

use kdrill::Sandbox;
use maud::{Markup, html};

use super::icons::Icon;
use super::widgets::{button, icon_button, with_code};
use crate::action::Action;
use crate::ui::{Notice, Ui};

const NOTES_SHOWN: usize = 2;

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

pub(super) fn notes(sandbox: &Sandbox, ui: &Ui) -> Markup {
    let notes = sandbox.notes();
    // Fewer notes than were read means another branch, whose notes are new.
    let read = if ui.notes_read > notes.len() { 0 } else { ui.notes_read };
    let unread = &notes[read.max(notes.len().saturating_sub(NOTES_SHOWN))..];
    html! {
        @if !unread.is_empty() {
            .notice.note {
                (Icon::Alert)
                div { @for note in unread { p { (with_code(&note.text)) } } }
                (icon_button(Icon::Close, "Dismiss the notes", Action::DismissNotes))
            }
        }
    }
}
