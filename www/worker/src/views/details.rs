//! The selected partition, broker or controller, with commands that concern it.

use kdrill_sim::{BrokerView, Cluster, NetworkUse, NodeView, PartitionView};
use maud::{Markup, html};

use super::icons::Icon;
use super::picture::{Load, broker_state, controller_state, replica_words};
use super::widgets::{chips, icon_button};
use super::words::ids;
use crate::action::Action;
use crate::ui::{Selection, Ui};
use kdrill::suggestions;

pub(super) fn view(cluster: &Cluster, ui: &Ui) -> Markup {
    let details = ui.selection.as_ref().and_then(|selection| match selection {
        Selection::Broker(id) => cluster.broker(*id).map(|found| broker(cluster, found)),
        Selection::Controller(id) => cluster.machine(*id).map(|found| controller(cluster, found)),
        Selection::Partition(name) => {
            cluster.partition(name).map(|found| partition(cluster, found))
        }
    });
    details.unwrap_or_default()
}

/// `opener` selects the button in the picture that gets the focus back when the details close.
fn heading(title: Markup, opener: String) -> Markup {
    html! {
        .panel-head data-reveal=(opener) data-focus-after=(opener) {
            h2 { (title) } (icon_button(Icon::Close, "Close the details", Action::Deselect))
        }
    }
}

fn fact(name: &str, value: impl maud::Render) -> Markup {
    html! { div { dt { (name) } dd { (value) } } }
}

fn partition(cluster: &Cluster, partition: PartitionView) -> Markup {
    let state = partition.state();
    html! {
        (heading(html! { (partition.name()) }, format!("#picture [data-partition='{}'] button", partition.name())))
        dl.facts {
            (fact("Leader", state.leader.map_or("none".into(), |leader| leader.to_string())))
            (fact("Replicas", ids(&state.replicas)))
            (fact("ISR", ids(&state.isr)))
            (fact("Min ISR", partition.min_isr()))
            (fact("High watermark", partition.high_watermark().to_string()))
            (fact("Writes", partition.write_rate().to_string()))
        }
        table.list {
            thead { tr { th { "Broker" } th { "State" } th.number { "End offset" } th.number { "Size" } } }
            tbody {
                @for replica in partition.replicas() {
                    tr {
                        td { (replica.broker) }
                        td { (replica_words(partition, &replica)) }
                        td.number { (replica.end_offset) }
                        td.number { (replica.size) }
                    }
                }
            }
        }
        (chips(suggestions::for_partition(cluster, partition)))
    }
}

fn broker(cluster: &Cluster, broker: BrokerView) -> Markup {
    let disk = cluster.disk_use().remove(&broker.id()).unwrap_or_default();
    let load = Load::of_each(cluster.partitions()).remove(&broker.id()).unwrap_or_default();
    html! {
        (heading(html! { "Broker " (broker.id()) span.aside { (broker.host()) } }, format!("#picture .broker[data-broker='{}']", broker.id())))
        dl.facts {
            (fact("State", broker_state(broker).word))
            (fact("Rack", broker.rack().unwrap_or("none")))
            (fact("Replicas", load.replicas))
            (fact("Leaders", load.leaders))
            (fact("Disk", format!("{} of {}", disk, broker.disk_capacity())))
            (fact("Network in", network(broker.incoming())))
            (fact("Network out", network(broker.outgoing())))
        }
        (chips(suggestions::for_broker(broker)))
    }
}

fn controller(cluster: &Cluster, controller: NodeView) -> Markup {
    let (id, quorum) = (controller.id(), cluster.controller_quorum());
    html! {
        (heading(html! { "Controller " (id) span.aside { (controller.host()) } }, format!("#picture [data-controller='{id}']")))
        dl.facts {
            (fact("State", controller_state(controller).word))
            (fact("Voters up", format!("{} of {}", quorum.present_voters().count(), quorum.voters().len())))
            (fact("Epoch", quorum.epoch().to_string()))
            (fact("Metadata version", cluster.features().metadata_version().to_string()))
        }
        (chips(suggestions::for_controller(controller)))
    }
}

fn network(link: NetworkUse) -> Markup {
    html! {
        (link.steady + link.copies) " of " (link.bandwidth)
        @if let Some(throttle) = link.throttle { ", throttle " (throttle) }
    }
}
