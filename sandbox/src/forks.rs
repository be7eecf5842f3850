//! Trying something on a fork of the cluster, while the shell stays responsive.

use kdrill_commands::Context;
use kdrill_sim::throttle::REPLICATION_RATES;
use kdrill_sim::{
    ByteRate, Cluster, ConfigChange, ConfigResource, Endpoint, Finish, Forecast, Timestamp,
};

/// A trial is given up after this much effort.
pub(crate) const MOST_EFFORT: u64 = 20_000_000;

/// Works a forecast out, and returns whether it is complete. The `free` part of its effort takes no
/// simulated time.
pub(crate) async fn work_out(cx: &Context, forecast: &mut Forecast, free: u64) -> bool {
    pay_for(cx, free, || forecast.step().then(|| forecast.effort())).await
}

/// Goes on with a forecast until its fork has passed some time, or it is complete. Returns `false`
/// if it is given up before either.
pub(crate) async fn work_out_until(
    cx: &Context,
    forecast: &mut Forecast,
    until: Timestamp,
) -> bool {
    let paid = forecast.effort();
    let step = || (forecast.cluster().now() < until && forecast.step()).then(|| forecast.effort());
    pay_for(cx, paid, step).await
}

/// Lets a fork run until some time, and returns whether it got there. `free` is as in [`work_out`].
pub(crate) async fn advance(cx: &Context, fork: &mut Cluster, until: Timestamp, free: u64) -> bool {
    let (mut timers, seen) = (0, fork.events().count());
    let step = || {
        timers += fork.effort_of_next_timer();
        fire_next_timer(fork, until)?;
        Some(timers + Forecast::EFFORT_PER_EVENT * (fork.events().count() - seen))
    };
    pay_for(cx, free, step).await
}

/// Lets a fork run to its next timer. `None` if there is none `until` then.
pub(crate) fn fire_next_timer(fork: &mut Cluster, until: Timestamp) -> Option<()> {
    fork.next_timer().filter(|&at| at <= until).map(|at| fork.advance_to(at))
}

/// Each `step` returns the effort so far, until there is no more to do.
async fn pay_for(cx: &Context, free: u64, mut step: impl FnMut() -> Option<u64>) -> bool {
    let mut paid = free;
    while let Some(effort) = step() {
        if effort > MOST_EFFORT {
            return false;
        } else if effort > paid {
            cx.work(effort - std::mem::replace(&mut paid, effort)).await;
        }
    }
    true
}

pub(crate) fn has_stalled(forecast: &Forecast) -> bool {
    forecast.finishes().any(|(_, finish)| !matches!(finish, Finish::At(_)))
}

/// A fork in which every broker has this replication throttle.
pub(crate) fn throttled_to(cluster: &Cluster, ByteRate(rate): ByteRate) -> Cluster {
    let changes = REPLICATION_RATES
        .map(|name| ConfigChange { name: name.to_owned(), value: Some(rate.to_string()) });
    let mut fork = cluster.clone();
    for id in cluster.brokers().map(|broker| broker.id()) {
        // A broker that is down keeps its rate, as it would.
        _ = fork.admin(Endpoint::Broker(id)).alter_configs(&ConfigResource::Broker(id), &changes);
    }
    fork
}
