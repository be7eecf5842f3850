//! How one broker is shown, in the grid's heading and in the summary.

use std::collections::BTreeMap;

use kdrill_sim::{
    BrokerId, BrokerView, Bytes, Cluster, PartitionView, Process, RegistrationState, ReplicaStatus,
};
use maud::{Markup, html};

use crate::action::Action;
use crate::ui::Selection;
use crate::views::icons::Icon;
use crate::views::widgets::{json, meter};

pub(crate) struct State {
    pub(crate) word: &'static str,
    pub(super) tone: &'static str,
    pub(super) icon: Icon,
}

/// Nothing, for a process that simply runs.
pub(super) fn process_state(process: Process) -> Option<State> {
    let (word, tone, icon) = match process {
        Process::Stopped => ("stopped", "bad", Icon::Close),
        Process::Crashed => ("crashed", "bad", Icon::Close),
        Process::Paused => ("paused", "warn", Icon::Pause),
        Process::Starting => ("starting", "warn", Icon::Play),
        Process::Stopping => ("stopping", "warn", Icon::Leaving),
        Process::Running => return None,
    };
    Some(State { word, tone, icon })
}

pub(crate) fn state(broker: BrokerView) -> State {
    let is_gone = broker.process().is_down() && !broker.roles().has_controller();
    let (word, tone, icon) = match (process_state(broker.process()), broker.standing()) {
        (_, RegistrationState::Unregistered) if is_gone => ("gone", "plain", Icon::Close),
        (Some(state), _) => return state,
        (None, RegistrationState::Unregistered) => ("unlisted", "warn", Icon::Alert),
        (None, RegistrationState::Fenced) => ("fenced", "warn", Icon::Alert),
        (None, _) => ("up", "good", Icon::Dot),
    };
    State { word, tone, icon }
}

/// What a broker holds.
#[derive(Default)]
pub(crate) struct Load {
    pub(crate) replicas: u64,
    pub(crate) leaders: u64,
    pub(super) out_of_sync: u64,
    pub(super) arriving: u64,
    pub(super) leaving: u64,
}

impl Load {
    pub(crate) fn of_each<'a>(
        partitions: impl Iterator<Item = PartitionView<'a>>,
    ) -> BTreeMap<BrokerId, Self> {
        let mut loads = BTreeMap::<_, Self>::new();
        for replica in partitions.flat_map(PartitionView::replicas) {
            let load = loads.entry(replica.broker).or_default();
            load.replicas += 1;
            load.leaders += u64::from(replica.status == ReplicaStatus::Leader);
            load.out_of_sync += u64::from(!replica.in_isr);
            load.arriving += u64::from(replica.adding);
            load.leaving += u64::from(replica.removing);
        }
        loads
    }
}

/// Every broker with the bytes on its disks, rack by rack.
pub(super) fn by_rack(cluster: &Cluster) -> Vec<(BrokerView<'_>, Bytes)> {
    let disks = cluster.disk_use();
    let with_disk = |broker: BrokerView| disks.get(&broker.id()).copied().unwrap_or_default();
    let mut brokers: Vec<_> = cluster.brokers().map(|broker| (broker, with_disk(broker))).collect();
    brokers.sort_by_key(|(broker, _)| broker.rack());
    brokers
}

/// A button that selects the broker.
pub(super) fn card(broker: BrokerView, disk: Bytes, selection: Option<&Selection>) -> Markup {
    let State { word, tone, icon } = state(broker);
    let links = [broker.incoming(), broker.outgoing()];
    let throttled = links.iter().any(|link| link.throttle.is_some());
    let [incoming, outgoing] = links.map(|link| link.steady + link.copies);
    let (network, bandwidth) = (incoming.max(outgoing), links[0].bandwidth);
    html! {
        button.broker.(tone) data-broker=(broker.id()) data-action=(json(Action::SelectBroker(broker.id().0)))
            aria-pressed=(selection == Some(&Selection::Broker(broker.id()))) title=(broker.host()) {
            span.name {
                span.unseen { "Broker " } (broker.id())
                @if throttled { span.throttled title="A throttle is set" { (Icon::Gauge) span.unseen { " throttled" } } }
            }
            " " span.state { (icon) (word) }
            " " span.gauge.disk title={ "Disk: " (disk) " of " (broker.disk_capacity()) } {
                span.unseen { "disk " } (disk) (meter(disk.0, broker.disk_capacity().0))
            }
            " " span.gauge.network title={ "Network: " (incoming) " in, " (outgoing) " out, of " (bandwidth) } {
                span.unseen { "network " } (network) (meter(network.0, bandwidth.0))
            }
        }
    }
}
