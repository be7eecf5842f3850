//! Trying advice on a fork before it is given.

use std::collections::BTreeSet;

use kdrill_commands::Context;
use kdrill_sim::{
    BrokerId, ByteRate, Cluster, Endpoint, Forecast, PartitionView, Resource, Task, Timestamp,
};

use super::disks;
use crate::forks::{advance, has_stalled, throttled_to, work_out};
use crate::words::span;

/// So much of a forecast's effort is made in no time, so that looking does not fork a walkthrough.
const FREE_EFFORT: u64 = 500_000;
/// The throttles that are tried, as multiples of the least that would let the copies gain.
const FACTORS: [u64; 4] = [2, 4, 16, u64::MAX];

/// The forecast of the `wanted` tasks, and whether it is complete.
pub(super) async fn forecast(
    cx: &Context,
    cluster: &Cluster,
    wanted: impl Fn(&Task) -> bool,
) -> (Forecast, bool) {
    let mut forecast = cluster.forecast(wanted);
    let is_complete = work_out(cx, &mut forecast, FREE_EFFORT).await;
    (forecast, is_complete)
}

/// The highest of the throttles that are what limits some move.
pub(super) fn binding_throttle(cluster: &Cluster) -> Option<ByteRate> {
    let bottlenecks = cluster.partitions().flat_map(|partition| {
        partition.state().adding.iter().filter_map(move |&id| partition.bottleneck(id))
    });
    bottlenecks.filter(|it| it.resource == Resource::Throttle).map(|it| it.budget).max()
}

/// Advice for moves that their throttle holds up, if one above `needed` is seen to end them.
pub(super) async fn higher_throttle(
    cx: &Context,
    cluster: &Cluster,
    needed: ByteRate,
    wanted: impl Fn(&Task) -> bool,
) -> Option<String> {
    let mut search = cluster.search_least_throttle();
    while search.step() {}
    let needed = needed.max(search.least());
    let network = cluster.brokers().map(|it| it.incoming().bandwidth).min().unwrap_or_default();
    // Clients need their part of the network, so the throttle stays well below it.
    let most = network.0 / 5 * 4;
    let rates = FACTORS.map(|factor| {
        needed.0.saturating_mul(factor).min(most).next_multiple_of(1_000_000).min(most)
    });
    for rate in BTreeSet::from(rates).into_iter().filter(|rate| *rate > needed.0) {
        let (forecast, is_complete) =
            forecast(cx, &throttled_to(cluster, ByteRate(rate)), |task| {
                matches!(task, Task::Reassignment(_)) && wanted(task)
            })
            .await;
        if is_complete && !has_stalled(&forecast) {
            let time = span(forecast.cluster().now().since(cluster.now()));
            return Some(format!(
                "Execute the plan again with `--additional --throttle {rate}`. On a fork, that ends it in {time}."
            ));
        }
    }
    None
}

/// Whether a broker's disks still have room at `time`, if the `wanted` moves are cancelled now.
pub(super) async fn cancelling_spares(
    cx: &Context,
    cluster: &Cluster,
    (broker, time): (BrokerId, Timestamp),
    wanted: impl Fn(&Task) -> bool,
) -> bool {
    let mut fork = cluster.clone();
    let moves = cluster.partitions().filter(|it| it.state().is_moving()).map(|it| it.name());
    let is_accepted = moves
        .filter(|name| wanted(&Task::Reassignment(name.clone())))
        .all(|name| fork.admin(Endpoint::Broker(broker)).cancel_reassignment(&name).is_ok());
    is_accepted
        && advance(cx, &mut fork, time, FREE_EFFORT).await
        && disks::filled_on(&fork, cluster).iter().all(|&(id, _)| id != broker)
}

/// Whether cancelling these moves and starting them again leaves no replica in both lists.
pub(super) fn restart_frees(cluster: &Cluster, stuck: &[PartitionView<'_>]) -> bool {
    let mut fork = cluster.clone();
    stuck.iter().all(|partition| {
        let (name, target) = (partition.name(), partition.state().target());
        let mut admin = fork.admin(Endpoint::Broker(target[0]));
        let is_accepted = admin
            .cancel_reassignment(&name)
            .and_then(|()| admin.reassign_partition(&name, &target, true))
            .is_ok();
        is_accepted
            && fork
                .partition(&name)
                .is_some_and(|it| it.state().adding.iter().all(|id| target.contains(id)))
    })
}
