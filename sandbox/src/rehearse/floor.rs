//! The throttle below which a plan never ends.
//!
//! The simulator estimates it from a sketch of the move. A low throttle is different, since it lets
//! one whole response through in each window, however little of it is left. So copies do not slow
//! down as listed traffic nears it: they run until that traffic exceeds it, and then stop dead.
//! Whether that happens depends on the exact order in which they end, which only a fork can tell.

use kdrill_commands::{Context, ReassignmentPlan, Throttles};
use kdrill_sim::{ByteRate, Cluster, Finish, Forecast};

use super::cost_of_launch;
use super::ladder::{Ladder, Outcome};
use crate::forks;

/// A plan is tried if its estimate is under one of these rates, and it has no more moves than stand
/// beside that. A window of 11 s has room for one response of 10 MiB at the first, and for five at
/// the second. Larger plans are left out since each trial costs about as much as the rehearsal.
const TRIED: [(ByteRate, u64); 2] = [(ByteRate(1_000_000), 2_000), (ByteRate(5_000_000), 400)];
/// Trials that only look for exceptions stop at this much effort in all. It is enough for a plan of
/// a hundred moves or so, and the fewer the moves, the more their order matters.
const EFFORT_TO_LOOK_AROUND: u64 = 2_500_000;

/// The throttles at which a plan begins to end. Nearly always the two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Floor {
    /// No higher rate is known to stall it.
    pub(super) least: ByteRate,
    /// No lower rate is known to end it. Between the two, some do and some do not.
    pub(super) by_luck: ByteRate,
}

impl Floor {
    pub(super) const fn at(rate: ByteRate) -> Self {
        Self { least: rate, by_luck: rate }
    }

    /// That of a plan which has both batches.
    pub(super) fn with(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), by_luck: self.by_luck.max(other.by_luck) }
    }
}

/// `None` if the plan cannot be throttled.
pub(super) async fn estimate(
    cx: &Context,
    before: &Cluster,
    plan: &ReassignmentPlan,
) -> Option<Floor> {
    // Any rate will do: the launch is for the throttle lists that come with it.
    let mut throttles = Throttles::default();
    throttles.between_brokers = Some(ByteRate(1));
    let mut fork = before.clone();
    plan.start(&mut fork, None, throttles).ok()?;
    Some(of_launched(cx, &fork).await)
}

/// The same for a fork on which the plan has just been started, under any throttle.
pub(super) async fn of_launched(cx: &Context, fork: &Cluster) -> Floor {
    let (mut search, moving) = (fork.search_least_throttle(), fork.health().moving);
    cx.work(cost_of_launch(fork)).await;
    while search.step() {
        cx.work(20 * moving).await;
    }
    let sketched = search.least();
    // Near the least throttle, a move that loses by day and gains by night neither ends nor stalls.
    // So under a daily peak, each trial would run for months to no purpose.
    let is_doubtful = ByteRate(0) < sketched
        && !fork.has_daily_peak()
        && TRIED.iter().any(|&(rate, moves)| sketched < rate && moving <= moves);
    let floor =
        if is_doubtful { try_around(cx, fork, sketched).await } else { Floor::at(sketched) };
    Floor { least: rounded_up(floor.least), by_luck: rounded_up(floor.by_luck) }
}

/// Corrects an estimate by running the moves on forks, at the rates that a [`Ladder`] asks for.
async fn try_around(cx: &Context, fork: &Cluster, estimate: ByteRate) -> Floor {
    let (mut ladder, mut spent) = (Ladder::around(estimate), 0);
    loop {
        let next = match spent {
            ..EFFORT_TO_LOOK_AROUND => ladder.closing_in().or_else(|| ladder.looking_around()),
            EFFORT_TO_LOOK_AROUND..forks::MOST_EFFORT => ladder.closing_in(),
            _ => None,
        };
        let Some(trial) = next else { return ladder.floor() };
        let mut forecast = forks::throttled_to(fork, trial.rate).forecast_moves_alone();
        cx.work(cost_of_launch(fork)).await;
        if forks::work_out(cx, &mut forecast, 0).await {
            ladder.record(trial, outcome_of(&forecast));
        }
        spent += cost_of_launch(fork) + forecast.effort();
    }
}

fn outcome_of(forecast: &Forecast) -> Outcome {
    if forecast.finishes().any(|(_, finish)| finish == Finish::BeyondHorizon) {
        Outcome::Unknown
    } else if forks::has_stalled(forecast) {
        Outcome::Stalls
    } else {
        Outcome::Ends
    }
}

/// To three figures, which is more than the estimate is good for.
fn rounded_up(ByteRate(rate): ByteRate) -> ByteRate {
    ByteRate(rate.next_multiple_of(10_u64.pow(rate.max(1).ilog10().saturating_sub(2))))
}
