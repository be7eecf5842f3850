//! The throttle below which a plan never ends.
//!
//! The simulator estimates it from a sketch of the move. A low throttle is different, since it lets
//! one whole response through in each window, however little of it is left. So copies do not slow
//! down as listed traffic nears it: they run until that traffic exceeds it, and then stop dead.
//! Whether that happens depends on the exact order in which they end, which only a fork can tell.

use kdrill_commands::{Context, ReassignmentPlan, Throttles};
use kdrill_sim::{ByteRate, Cluster, Finish};

use super::cost_of_launch;
use crate::forks;

/// Under this throttle a window of 11 s has room for less than one response of 10 MiB.
const LOW: ByteRate = ByteRate(1_000_000);
/// Any throttle that an operator would set is above this.
const NEGLIGIBLE: f64 = 100.0;
/// Trials place the least throttle between two rates that differ by this factor.
const SPAN: f64 = 1.08;
/// A larger plan is not tried, since each trial costs about as much as its rehearsal.
const MOST_MOVES_TRIED: u64 = 2_000;

/// `None` if the plan cannot be throttled.
pub(super) async fn estimate(
    cx: &Context,
    before: &Cluster,
    plan: &ReassignmentPlan,
) -> Option<ByteRate> {
    // Any rate will do: the launch is for the throttle lists that come with it.
    let mut throttles = Throttles::default();
    throttles.between_brokers = Some(ByteRate(1));
    let mut fork = before.clone();
    plan.start(&mut fork, None, throttles).ok()?;
    Some(of_launched(cx, &fork).await)
}

/// The same for a fork on which the plan has just been started, under any throttle.
pub(super) async fn of_launched(cx: &Context, fork: &Cluster) -> ByteRate {
    let (mut search, moving) = (fork.search_least_throttle(), fork.health().moving);
    cx.work(cost_of_launch(fork)).await;
    while search.step() {
        cx.work(20 * moving).await;
    }
    let sketched = search.least();
    let is_doubtful = ByteRate(0) < sketched && sketched < LOW && moving <= MOST_MOVES_TRIED;
    let tried = if is_doubtful { try_around(cx, fork, sketched).await } else { None };
    rounded_up(tried.unwrap_or(sketched))
}

/// Finds a rate that stalls the moves and one that ends them, in ever longer strides from the
/// estimate, and then closes in. A good estimate takes two trials. `None` if one is inconclusive,
/// or if something else than the throttle holds the moves up.
async fn try_around(cx: &Context, fork: &Cluster, estimate: ByteRate) -> Option<ByteRate> {
    let (mut rate, mut stride) = (estimate.0 as f64 * SPAN.sqrt(), SPAN);
    let (mut stalls, mut ends) = (None, None);
    loop {
        *(if ends_at(cx, fork, rate).await? { &mut ends } else { &mut stalls }) = Some(rate);
        rate = match (stalls, ends) {
            (Some(stalls), Some(ends)) => {
                let middle = f64::sqrt(stalls * ends);
                // Spans are powers of the first, so this takes that one however it was rounded.
                if ends / stalls < SPAN * SPAN.sqrt() {
                    return Some(ByteRate(middle.round() as u64));
                }
                middle
            }
            (None, _) if rate <= NEGLIGIBLE => return Some(ByteRate(0)),
            (None, _) => (rate / stride).max(NEGLIGIBLE),
            (_, None) if rate > 2.0 * estimate.0 as f64 => return None,
            (_, None) => rate * stride,
        };
        stride *= stride;
    }
}

/// `None` if the forecast cannot tell.
async fn ends_at(cx: &Context, fork: &Cluster, rate: f64) -> Option<bool> {
    let mut forecast = forks::throttled_to(fork, ByteRate(rate as u64)).forecast_moves_alone();
    cx.work(cost_of_launch(fork)).await;
    let is_complete = forks::work_out(cx, &mut forecast, 0).await;
    let is_known = is_complete && forecast.finishes().all(|(_, it)| it != Finish::BeyondHorizon);
    is_known.then(|| !forks::has_stalled(&forecast))
}

/// To three figures, which is more than the estimate is good for.
fn rounded_up(ByteRate(rate): ByteRate) -> ByteRate {
    ByteRate(rate.next_multiple_of(10_u64.pow(rate.max(1).ilog10().saturating_sub(2))))
}
