//! The throttle below which a plan never ends.
//!
//! The simulator estimates it from a sketch of the move. A low throttle is different, since it lets
//! one whole response through in each window, however little of it is left. So copies do not slow
//! down as listed traffic nears it: they run until that traffic exceeds it, and then stop dead.
//! Whether that happens depends on the exact order in which they end, which only a fork can tell.
//! Among few copies, that order matters under any throttle.

use std::time::Duration;

use kdrill_commands::{Context, ReassignmentPlan, Throttles};
use kdrill_sim::{ByteRate, Cluster, Finish, Forecast};

use super::cost_of_launch;
use super::ladder::{Floor, Ladder, Outcome};
use crate::forks;

/// A plan is tried if its estimate is under one of these rates, and it has no more moves than stand
/// beside that. At the first, a window of 11 s has room for one response of 10 MiB. Larger plans are
/// left out since each trial costs about as much as the rehearsal.
const TRIED: [(ByteRate, u64); 2] = [(ByteRate(1_000_000), 2_000), (ByteRate(u64::MAX), 400)];
/// Trials that only look for exceptions stop at this much effort in all. It is enough for a plan of
/// a hundred moves or so, and the fewer the moves, the more their order matters.
const EFFORT_TO_LOOK_AROUND: u64 = 2_500_000;
/// A trial in which no move ends for this long is given up, if the sketch agrees that it stalls.
/// The forecast itself cannot prove that of a copy which loses by day and gains by night.
const PATIENCE: Duration = Duration::from_secs(7 * 24 * 3600);

/// Finds the floors of a plan's batches, which share one allowance for trials.
pub(super) struct Estimator<'a> {
    cx: &'a Context,
    effort: u64,
}

impl<'a> Estimator<'a> {
    pub(super) fn new(cx: &'a Context) -> Self {
        Self { cx, effort: 0 }
    }

    /// `None` if the plan cannot be throttled.
    pub(super) async fn of_plan(
        &mut self,
        before: &Cluster,
        plan: &ReassignmentPlan,
    ) -> Option<Floor> {
        // Any rate will do: the launch is for the throttle lists that come with it.
        let mut throttles = Throttles::default();
        throttles.between_brokers = Some(ByteRate(1));
        let mut fork = before.clone();
        plan.start(&mut fork, None, throttles).ok()?;
        Some(self.of_launched(&fork).await)
    }

    /// The same for a fork on which the plan has just been started, under any throttle.
    pub(super) async fn of_launched(&mut self, fork: &Cluster) -> Floor {
        let (mut search, moving) = (fork.search_least_throttle(), fork.health().moving);
        self.cx.work(cost_of_launch(fork)).await;
        while search.step() {
            self.cx.work(20 * moving).await;
        }
        let sketched = search.least();
        let is_doubtful = ByteRate(0) < sketched
            && TRIED.iter().any(|&(rate, moves)| sketched < rate && moving <= moves);
        let floor =
            if is_doubtful { self.try_around(fork, sketched).await } else { Floor::at(sketched) };
        Floor { least: rounded_up(floor.least), by_luck: rounded_up(floor.by_luck) }
    }

    /// Corrects an estimate by running the moves on forks, at the rates that a [`Ladder`] asks for.
    async fn try_around(&mut self, fork: &Cluster, estimate: ByteRate) -> Floor {
        let mut ladder = Ladder::around(estimate);
        loop {
            let next = match self.effort {
                ..EFFORT_TO_LOOK_AROUND => ladder.closing_in().or_else(|| ladder.looking_around()),
                EFFORT_TO_LOOK_AROUND..forks::MOST_EFFORT => ladder.closing_in(),
                _ => None,
            };
            let Some(trial) = next else { return ladder.floor() };
            let mut forecast = forks::throttled_to(fork, trial.rate).forecast_moves_alone();
            self.cx.work(cost_of_launch(fork)).await;
            ladder.record(trial, outcome_of(self.cx, &mut forecast, trial.rate).await);
            self.effort += cost_of_launch(fork) + forecast.effort();
        }
    }
}

/// Works out as much of a forecast under this `throttle` as it takes to tell.
async fn outcome_of(cx: &Context, forecast: &mut Forecast, throttle: ByteRate) -> Outcome {
    loop {
        let (ended, until) = (forecast.finishes().count(), forecast.cluster().now() + PATIENCE);
        if !forks::work_out_until(cx, forecast, until).await {
            return Outcome::Unknown;
        } else if forecast.cluster().now() < until {
            break;
        } else if forecast.finishes().count() == ended
            && !forecast.cluster().search_least_throttle().ends_at(throttle)
        {
            return Outcome::Stalls;
        }
    }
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
