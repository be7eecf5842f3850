//! Who leads, who does not, and why.

use std::collections::BTreeMap;

use kdrill_sim::{
    BrokerId, Cause, Cluster, EventKind, PartitionEvent, PartitionState, PartitionView, Severity,
};

use super::{Finding, brokers, named, past, when};
use crate::words::brokers_named;

/// Fewer partitions than this for each broker cannot be expected to be even.
const PARTITIONS_TO_BALANCE: usize = 3;

pub(super) fn reason(cluster: &Cluster, partition: PartitionView<'_>) -> String {
    let (state, name) = (partition.state(), partition.name());
    let last_change = cluster.events().iter().rev().find_map(|event| match &event.kind {
        EventKind::Partition(of, PartitionEvent::LeaderChanged { from, unclean, .. }) => {
            (*of == name).then_some((event, *from, *unclean))
        }
        _ => None,
    });
    let story = last_change.map(|(event, from, unclean)| {
        let was_dropped = from.is_some_and(|old| !state.replicas.contains(&old));
        let cause = match event.cause {
            Cause::StartUp(id) if unclean => format!(
                "broker {id} came back with nobody in the ISR, which Kafka counts as an unclean \
                 election"
            ),
            _ if unclean => "an unclean election, from outside the ISR".to_owned(),
            Cause::CaughtUp(_) => "a move completed, and dropped the old leader".to_owned(),
            Cause::Operator if was_dropped => "a plan dropped the old leader".to_owned(),
            Cause::Operator => "an operator's election".to_owned(),
            cause => past(cause),
        };
        format!("{} ({cause})", when(cluster, event))
    });
    let Some(leader) = state.leader else {
        let story = story.map(|story| format!(" It lost the last one {story}."));
        return format!("It has no leader.{}", story.unwrap_or_default());
    };
    let story = story.map_or("has led from the start".to_owned(), |it| format!("took over {it}"));
    let preference = match state.replicas[0] {
        first if first == leader => "It is first in the list, and so the preferred leader.".into(),
        first if state.isr.contains(&first) => format!(
            "Broker {first} is preferred and in sync, but being first in the list starts no election."
        ),
        first => format!("Broker {first} is preferred, but cannot lead from outside the ISR."),
    };
    format!("Broker {leader} {story}. {preference}")
}

/// The replicas that are known to have every committed record.
fn heirs(state: &PartitionState) -> Vec<BrokerId> {
    let trusted = [state.isr.as_slice(), &state.elr].concat();
    if trusted.is_empty() { state.last_known_leader.into_iter().collect() } else { trusted }
}

pub(super) fn offline(cluster: &Cluster) -> Vec<Finding> {
    let mut by_heirs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for partition in cluster.partitions().filter(|it| it.state().leader.is_none()) {
        by_heirs.entry(heirs(partition.state())).or_default().push(partition);
    }
    let finding = |(heirs, partitions): (Vec<BrokerId>, Vec<PartitionView<'_>>)| {
        let text = format!(
            "No leader for {}. Of the replicas, only {} can be trusted to have every committed \
             record.",
            named(&partitions),
            brokers_named(&heirs).unwrap_or_else(|| "those that have left".to_owned())
        );
        let mut machines = heirs.iter().filter_map(|id| cluster.broker(*id));
        let rescue = match machines.find(|broker| !brokers::has_lost_its_data(*broker)) {
            Some(broker) => format!("Bring broker {} back: it still has them.", broker.id()),
            None => "Their disks are gone.".to_owned(),
        };
        let help = match partitions.iter().map(|it| loss(cluster, *it)).sum::<Option<u64>>() {
            Some(lost) => {
                format!("{rescue} An unclean election would lose {lost} committed records.")
            }
            None => rescue,
        };
        Finding::new(Severity::Alarm, text, help).about(&partitions).on(heirs)
    };
    by_heirs.into_iter().map(finding).collect()
}

/// What an unclean election would cost, if one could succeed.
fn loss(cluster: &Cluster, partition: PartitionView<'_>) -> Option<u64> {
    let can_lead = |id| cluster.broker(id).is_some_and(brokers::is_in_service);
    let winner = partition.replicas().find(|replica| can_lead(replica.broker))?;
    Some(partition.high_watermark().0.saturating_sub(winner.end_offset.0))
}

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    [lopsided(cluster), displaced(cluster)].into_iter().flatten().collect()
}

fn lopsided(cluster: &Cluster) -> Option<Finding> {
    let live = cluster.brokers().filter(|broker| brokers::is_in_service(*broker)).count();
    let mut preferred: BTreeMap<BrokerId, usize> = BTreeMap::new();
    for partition in cluster.partitions() {
        *preferred.entry(partition.state().replicas[0]).or_default() += 1;
    }
    let all: usize = preferred.values().sum();
    let (id, count) = preferred.into_iter().max_by_key(|(_, count)| *count)?;
    (all >= live * PARTITIONS_TO_BALANCE && count * live > all * 2).then(|| {
        let text = format!(
            "Broker {id} is the preferred leader of {count} of {all} partitions, so it serves their \
             clients, and no election changes that."
        );
        let help = "Reorder the replica lists, which copies nothing, and then hold a preferred election.";
        Finding::new(Severity::Warning, text, help).on([id])
    })
}

fn displaced(cluster: &Cluster) -> Option<Finding> {
    let is_displaced = |partition: &PartitionView<'_>| {
        let state = partition.state();
        !state.has_preferred_leader() && state.isr.contains(&state.replicas[0])
    };
    let partitions: Vec<_> = cluster.partitions().filter(is_displaced).collect();
    (!partitions.is_empty()).then(|| {
        let text = format!(
            "The preferred replica of {} is in sync but does not lead.",
            named(&partitions)
        );
        let help = "Run `kafka-leader-election --election-type preferred --all-topic-partitions`.";
        let preferred = partitions.iter().map(|it| it.state().replicas[0]);
        Finding::new(Severity::Notice, text, help).about(&partitions).on(preferred)
    })
}
