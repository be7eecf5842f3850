//! The latest events, in plain words.

use kdrill_sim::{Cluster, Severity, Timestamp};
use maud::{Markup, html};

use super::icons::Icon;
use super::words::clock;

const SHOWN: usize = 60;

/// A drill that is silent keeps back what happened before its start, which is the answer.
pub(super) fn view(cluster: &Cluster, is_silent: bool) -> Markup {
    let history = cluster.events();
    let events = history.iter().rev().zip((0..history.count()).rev());
    let events = events.take_while(|(event, _)| !is_silent || event.at >= Timestamp::START);
    let mut events =
        events.filter(|(event, _)| event.severity() > Severity::Detail).take(SHOWN).peekable();
    html! {
        @if events.peek().is_none() { li.empty { "Nothing has happened since the start." } }
        @for (event, number) in events {
            @let severity = event.severity();
            li.warn[severity == Severity::Warning].bad[severity == Severity::Alarm] id={ "event-" (number) } {
                time { (clock(event.at)) }
                @if severity > Severity::Notice { (Icon::Alert) } @else { (Icon::Dot) }
                span { (event) }
            }
        }
    }
}
