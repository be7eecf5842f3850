//! Replicas that are catching up: what limits them, and when they will be done.

use std::collections::BTreeMap;

use kdrill_sim::{
    Bottleneck, BrokerId, ByteRate, Bytes, Cluster, Limit, PartitionView, ReplicaStatus, Resource,
    Severity, throttle,
};

use super::{Finding, named, trial};

/// A throttle lets a whole fetch through every eleven seconds, however low it is.
const LEAST_THROTTLED_PACE: ByteRate = ByteRate(100_000);

fn is_losing(bottleneck: Bottleneck, partition: PartitionView<'_>) -> bool {
    let is_shut =
        bottleneck.resource == Resource::Throttle && bottleneck.steady > bottleneck.budget;
    is_shut || bottleneck.share().max(LEAST_THROTTLED_PACE) <= partition.write_rate()
}

pub(super) fn limit(bottleneck: Bottleneck, partition: PartitionView<'_>) -> String {
    let Bottleneck { broker, budget, steady, copies, .. } = bottleneck;
    let (name, first_call) = match bottleneck.limit {
        _ if bottleneck.resource == Resource::Disks => ("disk speed", "live traffic uses"),
        _ if bottleneck.resource == Resource::Fetcher => {
            ("speed for one fetcher", "live traffic uses")
        }
        Limit::LeaderThrottle => (throttle::LEADER_RATE, "in-sync replicas use"),
        Limit::FollowerThrottle => (throttle::FOLLOWER_RATE, "in-sync replicas use"),
        Limit::LeaderNetwork => ("outgoing network", "live traffic uses"),
        Limit::FollowerNetwork => ("incoming network", "live traffic uses"),
    };
    let mut text = format!("The limit is broker {broker}'s {name}, {budget}");
    if steady > ByteRate(0) {
        text += &format!(", of which {first_call} {steady}");
    }
    if copies > 1 || steady > ByteRate(0) {
        let takers =
            if copies > 1 { format!("each of {copies} copies") } else { "the copy".into() };
        text += &format!("; that leaves {takers} {}", bottleneck.share());
    }
    if is_losing(bottleneck, partition) {
        let (name, written) = (partition.name(), partition.write_rate());
        text += &format!(". Producers write {written} to {name}, so the copy is not gaining");
    }
    text + "."
}

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    let mut by_follower: BTreeMap<BrokerId, (Bytes, Vec<_>)> = BTreeMap::new();
    for partition in
        cluster.partitions().filter(|it| it.state().isr.len() < it.state().replicas.len())
    {
        for replica in partition.replicas().filter(|it| it.status == ReplicaStatus::CatchingUp) {
            let (missing, partitions) = by_follower.entry(replica.broker).or_default();
            *missing += partition.size() - replica.size;
            partitions.push(partition);
        }
    }
    let finding = |(id, (missing, partitions)): (_, (_, Vec<_>))| copying(id, missing, &partitions);
    by_follower.into_iter().filter_map(finding).collect()
}

/// The busiest partition stands for all, since it is the one that needs the most.
fn copying(id: BrokerId, missing: Bytes, partitions: &[PartitionView<'_>]) -> Option<Finding> {
    let busiest = partitions.iter().max_by_key(|it| it.write_rate())?;
    let bottleneck = busiest.bottleneck(id)?;
    let text = format!(
        "Broker {id} is copying {}, with {missing} to go. {}",
        named(partitions),
        limit(bottleneck, *busiest)
    );
    let is_throttled = bottleneck.resource == Resource::Throttle;
    let is_losing = is_losing(bottleneck, *busiest);
    let is_move = partitions.iter().any(|it| it.state().adding.contains(&id));
    let needed = bottleneck.steady + ByteRate(busiest.write_rate().0 * bottleneck.copies);
    let is_crawling = is_throttled && bottleneck.budget < LEAST_THROTTLED_PACE;
    let help = match (is_throttled, is_move) {
        (true, false) => {
            "A throttle also holds back a replica that is only recovering. Raise or remove it."
                .into()
        }
        (true, true) if is_losing => "`why` finds out on a fork whether it will end all the same, or which throttle would end it.".into(),
        (true, true) => "To go faster, execute the plan again with `--additional` and a higher \
                         `--throttle`, in bytes per second."
            .into(),
        (false, _) if is_losing => {
            "Move fewer partitions at a time, or to a quieter broker.".into()
        }
        (false, _) => String::new(),
    };
    let severity = if is_losing || is_crawling { Severity::Warning } else { Severity::Notice };
    let finding = Finding::new(severity, text, help).about(partitions).on([id, bottleneck.broker]);
    let is_throttled_move = is_throttled && is_move;
    let needed_throttle = (is_throttled_move && is_losing).then_some(needed);
    Some(Finding { is_summary: true, is_throttled_move, needed_throttle, ..finding })
}

/// A second plan that drops a replica which the first was still adding leaves it in both lists.
/// The move then waits for it in an ISR that cannot have it
/// (`PartitionReassignmentReplicas.maybeCompleteReassignment`).
pub(super) fn deadlocks(cluster: &Cluster) -> Vec<Finding> {
    let both = |it: &PartitionView<'_>| {
        it.state().adding.iter().copied().find(|id| it.state().removing.contains(id))
    };
    let stuck: Vec<_> = cluster.partitions().filter(|it| both(it).is_some()).collect();
    let Some(id) = stuck.first().and_then(both) else { return Vec::new() };
    let text = format!(
        "The move of {} cannot end: broker {id} is listed as both adding and removing, because a \
         second plan dropped it while the first was still adding it.",
        named(&stuck)
    );
    let help = match trial::restart_frees(cluster, &stuck) {
        true => {
            "Run `--cancel --preserve-throttles` with the second plan, and then execute that plan again."
        }
        false => {
            "Cancelling is refused while too few of the old replicas are in sync. Bring those back first."
        }
    };
    vec![
        Finding::new(Severity::Warning, text, help).about(&stuck).on(stuck.iter().filter_map(both)),
    ]
}
