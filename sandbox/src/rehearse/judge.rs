//! Comparing the fork's end with its start, and saying what is wrong with the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kdrill_sim::{
    BrokerId, ByteRate, Cluster, Limit, PartitionView, ReplicaStatus, Resource, Task,
    TopicPartition,
};

use super::disks::Fullness;
use super::moves::origin;
use super::report::{BrokerReport, Change, Concern, Ending, Report, Verdict};
use super::run::Run;
use super::{execution, leadership};
use crate::words::{counted, listed, span};

/// A network that is full for less long has only taken a throttle's bursts.
const LASTING_SATURATION: Duration = Duration::from_secs(15);

/// What went wrong on the way.
#[derive(Default)]
pub(super) struct Incidents {
    pub(super) under_min_isr: BTreeSet<TopicPartition>,
    /// For each broker, the longest that copies have filled its network without a break.
    pub(super) saturated: BTreeMap<BrokerId, Duration>,
    /// Each log dir that filled, and how long after the start.
    pub(super) full_disks: Vec<(BrokerId, String, Duration)>,
}

impl Incidents {
    pub(super) fn note_saturation(&mut self, broker: BrokerId, length: Duration) {
        let longest = self.saturated.entry(broker).or_default();
        *longest = length.max(*longest);
    }
}

#[derive(Default)]
pub(super) struct Moves {
    pub(super) partitions: u64,
    pub(super) factors: Vec<Change>,
    pub(super) racks: Vec<Change>,
}

/// Counts replicas and leaders into `brokers`. A move that never ends counts by its target.
pub(super) fn moves(run: &Run, brokers: &mut BTreeMap<BrokerId, BrokerReport>) -> Moves {
    let (before, mut moves) = (&run.job.before, Moves::default());
    for (old, new) in before.partitions().zip(run.cluster().partitions()) {
        let lists = [origin(old), new.state().target()];
        let mut count = |id: Option<&BrokerId>, of: &dyn Fn(&mut BrokerReport) -> &mut u64| {
            id.and_then(|id| brokers.get_mut(id)).into_iter().for_each(|broker| *of(broker) += 1);
        };
        for (side, view) in [old, new].into_iter().enumerate() {
            lists[side].iter().for_each(|id| count(Some(id), &|it| &mut it.replicas[side]));
            count(view.state().leader.as_ref(), &|it| &mut it.leaders[side]);
        }
        count(lists[1].first(), &|it| &mut it.preferred_leaders);

        if lists[0] == lists[1] && !run.changing_dirs.contains(&old.name()) {
            continue;
        }
        moves.partitions += 1;
        let racks = |ids: &Vec<BrokerId>| before.rack_count(ids);
        let change = |count: [usize; 2]| {
            (count[0] != count[1]).then(|| Change { partition: old.name(), count })
        };
        moves.factors.extend(change(lists.each_ref().map(Vec::len)));
        moves.racks.extend(change(lists.each_ref().map(racks)));
    }
    moves
}

/// `moves` counts the entries of the plan that change something.
pub(super) fn concerns(
    report: &Report,
    run: &Run,
    moves: usize,
    elected: &Cluster,
    incidents: &Incidents,
    fullness: Fullness,
) -> Vec<Concern> {
    let before = &run.job.before;
    let groups = [
        (Verdict::Endless, vec![stall(report, run), execution::batches_left(report, run)]),
        (Verdict::Unsafe, dangers(report, before, run.cluster(), incidents, fullness.danger)),
        (
            Verdict::Unsafe,
            vec![leadership::overload(before, elected), execution::lateness(report, run)],
        ),
        (Verdict::Safe, execution::warnings(report, run, moves)),
        (Verdict::Safe, vec![leadership::imbalance(before, elected), fullness.warning]),
        (Verdict::Safe, warnings(report, before, incidents)),
    ];
    let concerns = groups.into_iter().flat_map(|(verdict, texts)| {
        texts.into_iter().flatten().map(move |text| Concern { verdict, text })
    });
    concerns.collect()
}

fn stall(report: &Report, run: &Run) -> Option<String> {
    let names: BTreeSet<_> = (run.open.iter())
        .map(|(Task::Reassignment(name) | Task::CatchUp(name, _) | Task::DirMove(name, _))| name)
        .collect();
    let first = run.cluster().partition(names.first()?)?;
    let how = if report.ending == Ending::Never { "never ends" } else { "takes months" };
    Some(format!("Moving {} {how}. {}", listed(&names)?, cause_of_stall(first)))
}

fn cause_of_stall(view: PartitionView) -> String {
    let name = view.name();
    if view.state().leader.is_none() {
        return format!("{name} has no leader to copy from.");
    }
    let Some(replica) = view.replicas().find(|it| !it.in_isr && !it.removing) else {
        return format!("The copy of {name} between disks does not gain on its writes.");
    };
    let Some(tightest) = view.bottleneck(replica.broker) else {
        let state =
            if replica.status == ReplicaStatus::Offline { "is offline" } else { "cannot fetch" };
        return format!("The replica of {name} on broker {} {state}.", replica.broker);
    };
    let budget = match tightest.limit {
        _ if tightest.resource == Resource::Disks => "disk speed",
        _ if tightest.resource == Resource::Fetcher => "speed of one fetcher",
        Limit::LeaderThrottle => "leader throttle",
        Limit::FollowerThrottle => "follower throttle",
        Limit::LeaderNetwork | Limit::FollowerNetwork => "network",
    };
    format!(
        "{name} grows by {}, but its copy gets {}. The {budget} of broker {} is {}; steady \
         traffic takes {} of that, and the rest goes to {}.",
        view.write_rate(),
        tightest.share(),
        tightest.broker,
        tightest.budget,
        tightest.steady,
        counted(tightest.copies, "copying replica"),
    )
}

fn dangers(
    report: &Report,
    before: &Cluster,
    after: &Cluster,
    incidents: &Incidents,
    brimful: Option<String>,
) -> Vec<Option<String>> {
    let full = incidents.full_disks.iter();
    let full =
        full.map(|(id, path, after)| format!("{path} on broker {id} after {}", span(*after)));
    let was_fine =
        |name: &&TopicPartition| before.partition(name).is_some_and(|it| !it.is_under_min_isr());

    // Partitions that already refused writes would have done so without the plan.
    let pairs = before.partitions().zip(after.partitions());
    let pairs = pairs.filter(|(old, _)| old.refused_rate() == ByteRate(0));
    let failed: u64 =
        pairs.map(|(old, new)| new.harm().failed_writes - old.harm().failed_writes).sum();

    let factor = |name| after.partition(name).map_or(0, |it| it.state().target().len());
    let crowded = report
        .rack_changes
        .iter()
        .filter(|Change { partition, count: [from, to] }| to < from && *to < factor(partition));
    let lowered = |is_too_few: &dyn Fn(usize, usize) -> bool| {
        let changes =
            report.factor_changes.iter().filter(|Change { partition, count: [from, to] }| {
                to < from
                    && after.partition(partition).is_some_and(|it| is_too_few(*to, it.min_isr()))
            });
        listed(changes.map(|change| &change.partition))
    };
    vec![
        listed(full).map(|dirs| format!("Disks fill and fail: {dirs}.")),
        brimful,
        listed(incidents.under_min_isr.iter().filter(was_fine))
            .map(|names| format!("The ISR falls below min.insync.replicas for {names}.")),
        (failed > 0).then(|| format!("Producers give up on {}.", counted(failed, "record"))),
        listed(crowded.map(|change| &change.partition)).map(|names| {
            format!("The plan leaves {names} in fewer racks, with replicas sharing one.")
        }),
        lowered(&|factor, min_isr| factor < min_isr).map(|names| {
            format!("The plan leaves {names} with fewer replicas than min.insync.replicas.")
        }),
        lowered(&|factor, min_isr| factor == 1 && min_isr == 1)
            .map(|names| format!("The plan leaves {names} with a single replica.")),
    ]
}

fn warnings(report: &Report, before: &Cluster, incidents: &Incidents) -> Vec<Option<String>> {
    let brokers = |wanted: &dyn Fn(&BrokerReport) -> bool| {
        listed(report.brokers.iter().filter(|it| wanted(it)).map(|it| format!("broker {}", it.id)))
    };
    let lowered = report.factor_changes.iter().filter(|change| change.count[1] < change.count[0]);
    let health = before.health();
    let is_near_floor = (report.throttle.or(report.standing_throttle).zip(report.throttle_floor))
        .is_some_and(|(rate, floor)| match report.ending {
            Ending::Never => false,
            Ending::NotWithin(_) if rate < floor => false,
            Ending::NotWithin(_) | Ending::After(_) => rate.0 / 3 < floor.0 / 2,
        });
    vec![
        brokers(&|it| incidents.saturated.get(&it.id) >= Some(&LASTING_SATURATION)).map(|ids| {
            format!("Copies fill the network of {ids}, which slows clients. Use a lower throttle.")
        }),
        is_near_floor.then(|| {
            "The throttle is near the least: a little more traffic would stall the move.".into()
        }),
        listed(lowered.map(|change| &change.partition))
            .map(|names| format!("The replication factor falls for {names}.")),
        (health.under_min_isr > 0).then(|| {
            format!(
                "Already under min ISR before the plan: {}.",
                counted(health.under_min_isr, "partition")
            )
        }),
        (health.moving > 0).then(|| {
            let moves = counted(health.moving, "move");
            format!("The figures include {moves} in flight. `--execute` will need `--additional`.")
        }),
        (report.partitions == 0).then(|| "The plan changes nothing.".into()),
    ]
}
