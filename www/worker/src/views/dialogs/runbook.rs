//! The runbook before it is downloaded: its warnings, what it leaves out, and its text.

use kdrill::{Omission, Runbook};
use maud::{Markup, html};

use crate::action::Action;
use crate::views::widgets::{json, with_code};
use crate::views::words::counted;

/// The plans for a large cluster are megabytes, on one line or on thousands.
const LINES_SHOWN: usize = 1500;
const LINE_LENGTH_SHOWN: usize = 1000;
const COMMANDS_SHOWN: usize = 50;

pub(super) fn view(runbook: &Runbook) -> Markup {
    let Runbook { script, steps, warnings, omissions, .. } = runbook;
    let shown = clipped(script);
    html! {
        .runbook {
            section {
                p {
                    "The script repeats what changed the cluster, in " (counted(steps.len(), "step"))
                    ". It checks your cluster as it goes, and stops at the first step that fails. Set "
                    code { "BOOTSTRAP" } " to your brokers when you run it."
                }
                button.button.primary data-action=(json(Action::DownloadRunbook)) { "Download the runbook" }
                @if !warnings.is_empty() {
                    h3 { "Before you run it" }
                    @for warning in warnings { p.warn { (with_code(warning)) } }
                }
                h3 { "Left out" }
                @if omissions.is_empty() { p.aside { "Nothing." } }
                @for group in omissions.chunk_by(|one, next| one.reason == next.reason) { (left_out(group)) }
            }
            section {
                h3 { "runbook.sh" }
                pre.script tabindex="0" role="region" aria-label="The script" { (shown) }
                @if shown != *script { p.aside { "Long parts are cut short at “…” here. The file is whole." } }
            }
        }
    }
}

/// `group` has one reason, and is not empty.
fn left_out(group: &[Omission]) -> Markup {
    let hidden = group.len().saturating_sub(COMMANDS_SHOWN);
    html! {
        .omissions {
            p { (group[0].reason) }
            @for omission in group.iter().take(COMMANDS_SHOWN) { pre { (clipped(&omission.command)) } }
            @if hidden > 0 { p.aside { "And " (hidden) " more, which the script lists." } }
        }
    }
}

fn clipped(text: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let mut shown = String::new();
    for line in lines.by_ref().take(LINES_SHOWN) {
        match line.char_indices().nth(LINE_LENGTH_SHOWN) {
            Some((end, _)) => shown.extend([&line[..end], "…\n"]),
            None => shown += line,
        }
    }
    shown.extend(lines.next().map(|_| '…'));
    shown
}
