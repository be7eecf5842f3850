//! Trying advice on a fork before it is given.

use std::cell::Cell;
use std::collections::BTreeSet;

use kdrill_commands::Context;
use kdrill_sim::throttle::REPLICATION_RATES;
use kdrill_sim::{
    ByteRate, Cluster, ConfigChange, ConfigResource, Endpoint, Finish, Forecast, PartitionView,
    Task,
};

use crate::words::span;

/// A forecast's work, in steps times tasks: what is done in no time, so that looking does not fork
/// a walkthrough, and where it gives up.
const FREE_EFFORT: u64 = 500_000;
const MOST_EFFORT: u64 = 20_000_000;

/// The forecast of the `wanted` tasks, and whether it is complete.
pub(super) async fn forecast(
    cx: &Context,
    cluster: &Cluster,
    wanted: impl Fn(&Task) -> bool,
) -> (Forecast, bool) {
    let tasks = Cell::new(0);
    let mut forecast = cluster.forecast(|task| {
        let is_wanted = wanted(task);
        tasks.update(|count| count + u64::from(is_wanted));
        is_wanted
    });
    let mut effort = 0;
    while forecast.step() {
        effort += tasks.get();
        if effort > MOST_EFFORT {
            return (forecast, false);
        } else if effort > FREE_EFFORT {
            cx.work(tasks.get()).await;
        }
    }
    (forecast, true)
}

pub(super) fn has_stalled(forecast: &Forecast) -> bool {
    forecast.finishes().any(|(_, finish)| !matches!(finish, Finish::At(_)))
}

/// Advice for moves that their throttle has stalled, and that gain only above `needed`.
pub(super) async fn higher_throttle(
    cx: &Context,
    cluster: &Cluster,
    needed: ByteRate,
    wanted: impl Fn(&Task) -> bool,
) -> String {
    let network = cluster.brokers().map(|it| it.incoming().bandwidth).min().unwrap_or_default();
    // Clients need their part of the network, so the throttle stays well below it.
    let rates =
        [2, 4].map(|factor| (needed.0 * factor).next_multiple_of(1_000_000).min(network.0 / 5 * 4));
    for rate in BTreeSet::from(rates).into_iter().filter(|rate| *rate > needed.0) {
        let (forecast, is_complete) = forecast(cx, &throttled_to(cluster, rate), |task| {
            matches!(task, Task::Reassignment(_)) && wanted(task)
        })
        .await;
        if is_complete && !has_stalled(&forecast) {
            let time = span(forecast.cluster().now().since(cluster.now()));
            return format!(
                "Execute the plan again with `--additional --throttle {rate}`. On a fork, that ends it in {time}."
            );
        }
    }
    format!(
        "No throttle that leaves clients their part of the network's {network} was seen to end it. \
         Cancel it, and move fewer partitions at a time."
    )
}

fn throttled_to(cluster: &Cluster, rate: u64) -> Cluster {
    let changes = REPLICATION_RATES
        .map(|name| ConfigChange { name: name.to_owned(), value: Some(rate.to_string()) });
    let mut fork = cluster.clone();
    for id in cluster.brokers().map(|broker| broker.id()) {
        // A broker that is down keeps its rate, as it would.
        _ = fork.admin(Endpoint::Broker(id)).alter_configs(&ConfigResource::Broker(id), &changes);
    }
    fork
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
