//! The list of branches, and two of them side by side.

use std::collections::BTreeSet;

use kdrill::{BranchId, Comparison, Sandbox, Side};
use maud::{Markup, html};

use crate::action::Action;
use crate::views::picture;
use crate::views::widgets::{button, json};
use crate::views::words::{clock, counted};

const DIFFERENCES_SHOWN: usize = 100;
const COMMANDS_SHOWN: usize = 20;

pub(super) fn view(sandbox: &Sandbox, compared: Option<&(BranchId, Box<Comparison>)>) -> Markup {
    html! {
        p { "Drag the timeline back and do something else: that starts a new branch, and the old one stays." }
        table.list.branches {
            thead { tr { th { "Branch" } th { "From" } th.number { "Commands" } td {} } }
            tbody {
                @for branch in sandbox.branches() {
                    tr {
                        th scope="row" { (branch.label) }
                        td.from { (clock(branch.from)) }
                        td.number.count { (branch.commands) }
                        td.number.choices {
                            @if branch.current { span.badge.accent { "You are here" } } @else {
                                (button("Switch", Action::SwitchTo(branch.id.0))) " "
                                button.button data-action=(json(Action::CompareWith(branch.id.0)))
                                    aria-pressed=(compared.is_some_and(|(id, _)| *id == branch.id)) { "Compare" }
                            }
                        }
                    }
                }
            }
        }
        @if let Some((_, both)) = compared { (comparison(both)) }
    }
}

fn comparison(Comparison { sides, differences, .. }: &Comparison) -> Markup {
    let subjects: BTreeSet<&str> =
        differences.iter().map(|difference| difference.subject.as_str()).collect();
    html! {
        .comparison { @for one in sides { (side(one, &subjects)) } }
        @if differences.is_empty() { p.empty { "Both end with the same brokers and partitions, and clients fared the same." } } @else {
            table.list.differences {
                thead {
                    tr { th { (counted(differences.len(), "difference")) } @for one in sides { th { (one.label) } } }
                }
                tbody {
                    @for difference in differences.iter().take(DIFFERENCES_SHOWN) {
                        tr { th scope="row" { (difference.subject) } @for text in &difference.sides { td { (text) } } }
                    }
                }
            }
            @if differences.len() > DIFFERENCES_SHOWN { p.aside { "The first " (DIFFERENCES_SHOWN) " are shown." } }
        }
    }
}

fn side(side: &Side, subjects: &BTreeSet<&str>) -> Markup {
    let Side { label, cluster, sample, commands, .. } = side;
    let skipped = commands.len().saturating_sub(COMMANDS_SHOWN);
    html! {
        section {
            h3 { (label) }
            p.aside {
                "At " (clock(sample.at)) ": " (sample.under_replicated) " under-replicated, "
                (sample.offline) " offline, " (counted(sample.failed_writes, "failed write")) ", "
                (counted(sample.consumer_lag, "record")) " of lag, " (cluster.bytes_copied()) " copied"
            }
            (picture::excerpt(cluster, |name| subjects.contains(name)))
            @if skipped > 0 { p.aside { "After " (counted(skipped, "earlier command")) ":" } }
            @for command in &commands[skipped..] { pre { (command) } }
        }
    }
}
