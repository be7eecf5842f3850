//! Every replica in a table, with an arrow for each copy in flight.

use kdrill_sim::{BrokerId, Cluster, PartitionView, ReplicaStatus, ReplicaView, TopicPartition};
use maud::{Markup, html};

use super::{FEW_ROWS, broker, replica};
use crate::action::Action;
use crate::ui::Selection;
use crate::views::widgets::json;
use crate::views::words::percent;

pub(super) fn view(
    cluster: &Cluster,
    partitions: &[PartitionView],
    selection: Option<&Selection>,
) -> Markup {
    let brokers = broker::by_rack(cluster);
    let columns: Vec<BrokerId> = brokers.iter().map(|(broker, _)| broker.id()).collect();
    let is_selected =
        |partition: &&PartitionView| selection == Some(&Selection::Partition(partition.name()));
    let moving = || partitions.iter().find(|partition| partition.state().is_moving());
    let in_view =
        partitions.iter().find(is_selected).or_else(moving).map(|partition| partition.name());
    html! {
        table.grid.roomy[partitions.len() <= FEW_ROWS] aria-label="Replicas of each partition on each broker" {
            thead {
                @if brokers.iter().any(|(broker, _)| broker.rack().is_some()) {
                    tr.racks {
                        td {}
                        @for rack in brokers.chunk_by(|(a, _), (b, _)| a.rack() == b.rack()) {
                            th scope="colgroup" colspan=(rack.len()) { span { (rack[0].0.rack().unwrap_or("no rack")) } }
                        }
                    }
                }
                tr.brokers {
                    td.key aria-hidden="true" { span { "broker" } span { "state" } span { "disk" } span { "network" } }
                    @for &(broker, disk) in &brokers { th scope="col" { (broker::card(broker, disk, selection)) } }
                }
            }
            @for topic in partitions.chunk_by(|a, b| a.topic() == b.topic()) {
                tbody { @for &partition in topic { (rows(partition, &columns, is_selected(&&partition), in_view.as_ref())) } }
            }
        }
    }
}

fn rows(
    partition: PartitionView,
    columns: &[BrokerId],
    selected: bool,
    in_view: Option<&TopicPartition>,
) -> Markup {
    let name = partition.name();
    let replicas: Vec<_> = partition.replicas().collect();
    // The panel scrolls to the row when the reason changes: not each time that one move of many ends.
    let reason = if selected { name.to_string() } else { "moving".into() };
    let select = Action::SelectPartition(name.topic.clone(), name.partition.0);
    html! {
        tr.partition.selected[selected] data-partition=(name) data-action=(json(select))
            data-reveal=[(in_view == Some(&name)).then_some(reason)] {
            th scope="row" {
                button aria-pressed=(selected) title=(name) { span.topic { (name.topic) } "-" (name.partition) }
            }
            @for &column in columns {
                td {
                    @if let Some(replica) = replicas.iter().find(|replica| replica.broker == column) {
                        (replica::tile(partition, replica))
                    }
                }
            }
        }
        @if let Some(leader) = partition.state().leader {
            @for replica in replicas.iter().filter(|replica| replica.status == ReplicaStatus::CatchingUp) {
                tr.copy { td {} td colspan=(columns.len()) { (arrow(columns, leader, replica)) } }
            }
        }
    }
}

fn arrow(columns: &[BrokerId], leader: BrokerId, replica: &ReplicaView) -> Markup {
    // In quarters of a column, so that the middles of columns, and between them, are whole numbers.
    let middle =
        |broker| columns.iter().position(|&column| column == broker).unwrap_or(0) as u64 * 4 + 2;
    let x = |quarters| percent(quarters, columns.len() as u64 * 4);
    let (from, to) = (middle(leader), middle(replica.broker));
    html! {
        svg.arrow role="img" aria-label={ "Copying from broker " (leader) " to " (replica.broker) " at " (replica.copy_rate) } {
            line x1=(x(from)) x2=(x(from)) y1="0" y2="11" {}
            line.flow x1=(x(from)) x2=(x(to)) y1="11" y2="11" {}
            svg x=(x(to)) { path d="M0 11V1m-3.5 3.5L0 1l3.5 3.5" {} }
            text x=(x(from.midpoint(to))) y="24" { (replica.copy_rate) }
        }
    }
}
