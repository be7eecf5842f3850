//! Warnings about what Kafka keeps quiet about.

use kdrill::Sandbox;
use kdrill_sim::Severity;
use maud::{Markup, html};

use super::icons::Icon;
use super::widgets::{chips, with_code};
use super::words::counted;

/// The picture needs the room more than further warnings do.
const SHOWN: usize = 2;

pub(super) fn view(sandbox: &Sandbox) -> Markup {
    let findings = sandbox.advice();
    html! {
        @if !findings.is_empty() {
            @for finding in findings.iter().take(SHOWN) {
                p.finding.bad[finding.severity == Severity::Alarm] {
                    (Icon::Alert) span { (with_code(&finding.text)) }
                }
            }
            .row.why {
                (chips(["why"]))
                span.aside {
                    "says what would help"
                    @if findings.len() > SHOWN {
                        ", and has " (counted(findings.len() - SHOWN, "more warning"))
                    }
                }
            }
        }
    }
}
