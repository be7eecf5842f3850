//! The sandbox's notes on what a command ran into.

use kdrill::{MarkKind, Sandbox, Timeline};
use kdrill_sim::Timestamp;
use maud::{Markup, html};

use super::icons::Icon;
use super::widgets::{icon_button, with_code};
use crate::action::Action;
use crate::ui::Ui;

const SHOWN: usize = 2;

pub(super) fn view(sandbox: &Sandbox, timeline: &Timeline, ui: &Ui) -> Markup {
    let notes = sandbox.notes();
    // Fewer notes than were read means another branch, whose notes are new.
    let read = if ui.notes_read > notes.len() { 0 } else { ui.notes_read };
    let since = current_since(sandbox, timeline);
    let outdated = notes.partition_point(|note| note.at < since);
    let unread = &notes[read.max(outdated).max(notes.len().saturating_sub(SHOWN))..];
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

/// A note tells how things stood. So it lasts until the walkthrough's next step or, where the clock
/// runs, until the next command.
fn current_since(sandbox: &Sandbox, timeline: &Timeline) -> Timestamp {
    let mut past = timeline.marks.iter().rev().filter(|mark| mark.at <= sandbox.now());
    let since = match sandbox.walkthrough().filter(|place| !place.forked) {
        // A step's mark is at its end, and the next step begins after that instant.
        Some(place) => past
            .find(|mark| matches!(mark.kind, MarkKind::Step(step) if step < place.step))
            .map(|mark| Timestamp(mark.at.0 + 1)),
        None => past.find(|mark| mark.kind == MarkKind::Command).map(|mark| mark.at),
    };
    since.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use kdrill::{Sandbox, Start};

    use crate::ui::Ui;
    use crate::views::tests::enter;

    fn shown(sandbox: &Sandbox) -> String {
        super::view(sandbox, &sandbox.timeline(), &Ui::default()).0
    }

    #[test]
    fn a_note_lasts_as_long_as_its_step() {
        let mut sandbox = Sandbox::new(Start::scenario("move-a-partition")).unwrap();
        sandbox.go_to_step(3).unwrap();
        let verify = sandbox.scenario().unwrap().steps[3].chips.last().unwrap().command.clone();
        enter(&mut sandbox, &verify);
        enter(&mut sandbox, "kafka-topics --list");
        assert!(shown(&sandbox).contains("exits 0"));
        sandbox.go_to_step(4).unwrap();
        assert!(!shown(&sandbox).contains("exits 0"));
        sandbox.go_to_step(3).unwrap();
        assert!(shown(&sandbox).contains("exits 0"));
    }

    #[test]
    fn where_the_clock_runs_a_note_lasts_until_the_next_command() {
        let mut sandbox = Sandbox::new(Start::cluster("playground")).unwrap();
        for _ in ["--execute", "--verify"] {
            let command = kdrill::suggestions::first_steps(&sandbox.cluster()).remove(1);
            enter(&mut sandbox, &command);
        }
        assert!(shown(&sandbox).contains("exits 0"));
        sandbox.advance(std::time::Duration::from_secs(1));
        enter(&mut sandbox, "sleep 600");
        assert_eq!(shown(&sandbox), "");
    }
}
