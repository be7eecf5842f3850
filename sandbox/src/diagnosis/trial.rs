//! Trying advice on a fork before it is given.

use std::collections::BTreeSet;
use std::time::Duration;

use kdrill_commands::Context;
use kdrill_sim::{
    BrokerId, ByteRate, Cluster, Endpoint, Forecast, PartitionView, Resource, Task, Timestamp,
};

use super::disks;
use crate::forks::{advance, has_stalled, throttled_to, work_out};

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

/// Whether a forecast has found a stall, or was given up on its way to one. Under a daily peak a
/// stall never comes to rest, so following it may take more effort than there is.
pub(super) fn leads_to_stall(forecast: &Forecast, is_complete: bool) -> bool {
    let fork = forecast.cluster();
    let is_too_low = |throttle| !fork.search_least_throttle().ends_at(throttle);
    has_stalled(forecast) || !is_complete && binding_throttle(fork).is_some_and(is_too_low)
}

/// The highest of the throttles that are what limits some move.
pub(super) fn binding_throttle(cluster: &Cluster) -> Option<ByteRate> {
    let bottlenecks = cluster.partitions().flat_map(|partition| {
        partition.state().adding.iter().filter_map(move |&id| partition.bottleneck(id))
    });
    bottlenecks.filter(|it| it.resource == Resource::Throttle).map(|it| it.budget).max()
}

/// What came of trying higher throttles on moves that theirs holds up.
pub(super) enum Raising {
    Ends {
        rate: ByteRate,
        after: Duration,
    },
    /// None ends them, and under the highest this broker's disk fills.
    Fills(BrokerId, Timestamp),
    Fails,
}

/// Tries higher throttles, until one ends the `wanted` moves. Above `needed`, all their copies gain.
pub(super) async fn higher_throttle(
    cx: &Context,
    cluster: &Cluster,
    needed: ByteRate,
    wanted: impl Fn(&Task) -> bool,
) -> Raising {
    let mut search = cluster.search_least_throttle();
    while search.step() {}
    let network = cluster.brokers().map(|it| it.incoming().bandwidth).min().unwrap_or_default();
    // Clients need their part of the network, so the throttle stays well below it.
    let most = network.0 / 5 * 4;
    // With hundreds of copies, no network lets a busy one gain at once. It gains when others have ended.
    let needed = if needed.0 <= most / 2 { Some(needed) } else { binding_throttle(cluster) };
    let needed = needed.unwrap_or_default().max(search.least());
    let rates = FACTORS.map(|factor| {
        needed.0.saturating_mul(factor).min(most).next_multiple_of(1_000_000).min(most)
    });
    let mut outcome = Raising::Fails;
    for rate in BTreeSet::from(rates).into_iter().filter(|rate| *rate > needed.0) {
        let (forecast, is_complete) =
            forecast(cx, &throttled_to(cluster, ByteRate(rate)), |task| {
                matches!(task, Task::Reassignment(_)) && wanted(task)
            })
            .await;
        if is_complete && !has_stalled(&forecast) {
            let after = forecast.cluster().now().since(cluster.now());
            return Raising::Ends { rate: ByteRate(rate), after };
        }
        let filled = disks::filled_on(forecast.cluster(), cluster);
        outcome = filled.first().map_or(Raising::Fails, |&(id, at)| Raising::Fills(id, at));
    }
    outcome
}

/// How long the disks last on a fork.
pub(super) enum Room {
    /// None had filled by the end of the trial.
    Beyond(Timestamp),
    /// This broker's is the first to fill.
    Until(BrokerId, Timestamp),
}

/// How long the disks last if the `wanted` moves are cancelled now. It looks no further than
/// `horizon`, and gives `None` if Kafka refuses.
pub(super) async fn room_after_cancelling(
    cx: &Context,
    cluster: &Cluster,
    (asked, horizon): (BrokerId, Timestamp),
    wanted: impl Fn(&Task) -> bool,
) -> Option<Room> {
    let mut fork = cluster.clone();
    let moves = cluster.partitions().filter(|it| it.state().is_moving()).map(|it| it.name());
    for name in moves.filter(|name| wanted(&Task::Reassignment(name.clone()))) {
        fork.admin(Endpoint::Broker(asked)).cancel_reassignment(&name).ok()?;
    }
    let is_complete = advance(cx, &mut fork, horizon, FREE_EFFORT).await;
    Some(match disks::filled_on(&fork, cluster).first() {
        Some(&(id, at)) => Room::Until(id, at),
        None => Room::Beyond(if is_complete { horizon } else { fork.now() }),
    })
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
