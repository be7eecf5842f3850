//! Making the report of a run that has ended.

use std::time::Duration;

use super::assumptions::Assumptions;
use super::ladder::Floor;
use super::moves::{Move, Volume};
use super::options::Options;
use super::report::{Ending, Report};
use super::watch::Watch;
use super::{judge, leadership};
use crate::Assumed;

/// By then brokers have deleted the replicas that they gave up.
const AFTERMATH: Duration = Duration::from_secs(90);

/// `options` has the throttle with which `watch` ran.
pub(super) fn report(
    mut watch: Watch,
    options: &Options,
    moves: &[Move],
    floor: Option<Floor>,
    imported: &[Assumed],
) -> Report {
    let moved = watch.progress().0.moved;
    let (job, after) = (watch.run.job, watch.run.cluster());
    let mut later = after.clone();
    leadership::elect_preferred(&mut later);
    later.advance_to(after.now() + AFTERMATH);
    for (side, cluster) in [&job.before, &later].into_iter().enumerate() {
        for (used, broker) in
            watch.disks.look(&cluster.survey_disks()).into_values().zip(watch.brokers.values_mut())
        {
            broker.disk[side] = used;
            broker.disk_peak = broker.disk_peak.max(used);
        }
    }
    let changes = judge::moves(&watch.run, &mut watch.brokers);
    let throttle = options.throttles.between_brokers;
    let mut report = Report {
        plan: options.plan.clone(),
        plan_digest: None,
        throttle,
        standing_throttle: watch.standing_throttle.filter(|_| throttle.is_none()),
        dir_throttle: options.throttles.between_dirs,
        finish_within: options.finish_within,
        max_disk: options.max_disk,
        ending: watch.run.ending.unwrap_or(Ending::Never),
        partitions: changes.partitions,
        batches: job.batches.len() as u64,
        moved,
        volume: Volume::of(moves),
        throttle_floor: floor.map(|floor| floor.least),
        lucky_throttle: floor.filter(|it| it.by_luck < it.least).map(|floor| floor.by_luck),
        under_min_isr: watch.time_under_min_isr,
        factor_changes: changes.factors,
        rack_changes: changes.racks,
        brokers: watch.brokers.into_values().collect(),
        concerns: Vec::new(),
        course: watch.course,
        assumptions: Assumptions::of(&job.before, &job.outages, imported),
        curve: Vec::new(),
        ticket: Vec::new(),
    };
    let failed = watch.incidents.full_disks.iter().map(|(broker, ..)| *broker).collect();
    let fullness = watch.disks.judge(moves, options.max_disk, &failed);
    report.concerns =
        judge::concerns(&report, &watch.run, moves.len(), &later, &watch.incidents, fullness);
    report
}
