//! Saved work: its list, whether it is being saved, and how it has replayed.

use kdrill::Sandbox;
use kdrill_wire::{Control, Listed, WorkControl};
use maud::{Markup, html};

use super::icons::Icon;
use super::widgets::{button, icon_button, json, with_code};
use crate::action::Action;
use crate::ui::Ui;

fn control(label: &str, control: WorkControl) -> Markup {
    html! { button.button data-control=(json(Control::Work(control))) { (label) } }
}

/// For the header. The main thread writes in it whether work is being saved.
pub(crate) fn entrance() -> Markup {
    html! {
        button #your-work .button.quiet data-control=(json(Control::Work(WorkControl::Show))) aria-label="Your work" aria-describedby="saving" {
            span.wide { "Your work" } span.narrow { "Work" } span #saving {}
        }
    }
}

/// The main thread shows it for as long as saving fails.
pub(crate) fn unsaved_warning() -> Markup {
    html! {
        #unsaved .notice.problem role="alert" hidden {
            (Icon::Alert)
            p { span #unsaved-reason {} " Your work is not being saved, and closing this tab would lose it." }
            button.button data-control=(json(Control::Rescue)) { "Download it" }
        }
    }
}

/// It stays until it is dismissed, unlike the notice about the last thing done.
pub(super) fn replay_notice(sandbox: &Sandbox, ui: &Ui) -> Markup {
    let notices = sandbox.replay_notices();
    html! {
        @if !notices.is_empty() && notices != ui.replay_notices_read {
            .notice.replay {
                (Icon::Alert)
                div { @for notice in &notices { p { (with_code(notice)) } } }
                @if sandbox.replay_change().is_some() { (button("Go there", Action::GoToChange)) }
                @if sandbox.original().is_some() { (button("Download the original", Action::DownloadOriginal)) }
                (icon_button(Icon::Close, "Dismiss this notice", Action::DismissReplayNotice))
            }
        }
    }
}

/// `doomed` is the entry that the user has asked to delete, and has yet to confirm.
pub(super) fn list(entries: &[Listed], doomed: Option<&str>) -> Markup {
    html! {
        p {
            "Everything that you open, import or type is kept here, in this browser only. A browser \
             may clear its storage, so download what you cannot do without."
        }
        @if entries.is_empty() { p.empty { "Nothing yet. Run a command, and it will be here." } }
        ul.work {
            @for entry in entries { li data-work=(entry.id) aria-current=[entry.is_open.then_some("true")] { (row(entry, doomed)) } }
        }
        .row {
            button.button data-control=(json(Control::ChooseFiles)) { "Open a session…" }
            (button("Start over…", Action::ShowStartOver))
        }
    }
}

fn row(entry: &Listed, doomed: Option<&str>) -> Markup {
    html! {
        div {
            input value=(entry.name) data-rename=(entry.id) aria-label="Name" title="Type to rename it" maxlength="200" readonly[!entry.is_stored];
            p.aside {
                "Starts on " (entry.start) " · last used " (entry.used)
                @if entry.is_open { " · " b { "open in this tab" } }
                @if !entry.is_stored { " · " b { "not saved" } }
            }
        }
        .row {
            @if doomed == Some(&entry.id) {
                p { "Delete it for good?" }
                (control("Yes, delete", WorkControl::Delete))
                (button("Keep it", Action::AskToDelete(None)))
            } @else {
                @if entry.is_stored && !entry.is_open { a.button.primary href={ "?work=" (entry.id) } { "Open" } }
                (control("Download", WorkControl::Download))
                (control("Commands", WorkControl::DownloadCommands))
                @if entry.has_original { (control("Original", WorkControl::DownloadOriginal)) }
                @if entry.is_stored { (button("Delete", Action::AskToDelete(Some(entry.id.clone())))) }
            }
        }
    }
}
