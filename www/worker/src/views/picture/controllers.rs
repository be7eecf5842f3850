//! The controller quorum, in one line under the picture's heading.

use kdrill_sim::{Cluster, NodeView, QuorumRole};
use maud::{Markup, html};

use super::broker::{self, State};
use crate::action::Action;
use crate::ui::Selection;
use crate::views::icons::Icon;
use crate::views::widgets::json;

pub(crate) fn state(controller: NodeView) -> State {
    let (word, tone, icon) = match controller.quorum_role() {
        Some(QuorumRole::Leader) => ("active", "good", Icon::Check),
        Some(QuorumRole::Follower) => ("voter", "plain", Icon::Dot),
        Some(QuorumRole::Candidate) => ("no leader", "warn", Icon::Alert),
        Some(QuorumRole::Observer) => ("observer", "accent", Icon::Dot),
        _ => {
            return broker::process_state(controller.process()).unwrap_or(State {
                word: "shut out",
                tone: "bad",
                icon: Icon::Alert,
            });
        }
    };
    State { word, tone, icon }
}

/// A cluster's one controller takes no room for as long as it works.
pub(super) fn view(cluster: &Cluster, selection: Option<&Selection>) -> Markup {
    let is_shown =
        cluster.controllers().count() > 1 || cluster.controller_quorum().leader().is_none();
    html! {
        @if is_shown {
            #controllers role="group" aria-label="Controllers" {
                span.aside aria-hidden="true" { "Controllers" }
                @for controller in cluster.controllers() { (button(controller, selection)) }
            }
        }
    }
}

fn button(controller: NodeView, selection: Option<&Selection>) -> Markup {
    let (id, State { word, tone, icon }) = (controller.id(), state(controller));
    html! {
        button.badge.(tone) data-controller=(id) data-action=(json(Action::SelectController(id.0)))
            aria-pressed=(selection == Some(&Selection::Controller(id))) title=(controller.host()) {
            (icon) b { (id) } " " (word)
        }
    }
}
