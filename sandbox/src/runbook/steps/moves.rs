//! The steps that start, cancel and wait for moves.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kdrill_sim::{Cluster, EventKind, TopicEvent, TopicPartition};

use super::{Repeated, Writer};
use crate::runbook::change::Change;
use crate::runbook::invocation;
use crate::runbook::situation::{self, Assignment, Situation};
use crate::words::{counted, listed};

/// How much of the last moves is played on a fork to set a deadline. A throttle lets a burst through
/// at first, which misleads only for a small plan; and a large plan is costly to play.
const SAMPLE: Duration = Duration::from_secs(60);
const SAMPLE_OF_LARGE_PLAN: Duration = Duration::from_secs(12);
const LARGE_PLAN_PARTITIONS: usize = 1000;
const LONGEST_MOVE: Duration = Duration::from_secs(90 * 24 * 3600);

/// The moves that the real cluster may still be busy with.
#[derive(Default)]
pub(super) struct Moves {
    /// Each partition that no step has waited for, with the file of the plan that moves it. A move
    /// that was in flight before the first step has none.
    open: BTreeMap<TopicPartition, Option<String>>,
    /// Where the latest plan or cancellation sends each partition.
    targets: Assignment,
    /// The partitions of each plan's file.
    plans: BTreeMap<String, Assignment>,
}

impl Moves {
    pub(super) fn inherited(cluster: &Cluster, start: &Situation) -> Self {
        Self {
            open: start.moving.iter().map(|partition| (partition.clone(), None)).collect(),
            targets: situation::targets(cluster, &start.moving),
            plans: BTreeMap::new(),
        }
    }

    pub(super) fn are_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// The moves of a deleted topic never end.
    pub(super) fn forget_deleted_topics(&mut self, events: &[EventKind]) {
        for event in events {
            if let EventKind::Topic(name, TopicEvent::Deleted) = event {
                self.open.retain(|partition, _| partition.topic != *name);
                self.targets.retain(|partition, _| partition.topic != *name);
            }
        }
    }

    /// Whether waiting for this plan waits for no more than `awaited`, and can end.
    fn stands_for(&self, plan: &str, awaited: &BTreeSet<TopicPartition>) -> bool {
        self.plans[plan].iter().all(|(partition, target)| {
            (awaited.contains(partition) || !self.open.contains_key(partition))
                && self.targets.get(partition) == Some(target)
        })
    }
}

/// Such as `2 partitions of audit and orders`.
fn describe<'a>(partitions: impl ExactSizeIterator<Item = &'a TopicPartition>) -> String {
    let count = counted(partitions.len(), "partition");
    let topics: BTreeSet<_> = partitions.map(|partition| &partition.topic).collect();
    format!("{count} of {}", listed(topics).unwrap_or_default())
}

/// Roughly how long these partitions go on moving, judged by how a fork of the cluster begins.
/// `None` if they make no progress.
fn time_to_finish(cluster: &Cluster, partitions: &BTreeSet<&TopicPartition>) -> Option<Duration> {
    let bytes_left = |cluster: &Cluster| -> u64 {
        let views = partitions.iter().filter_map(|name| cluster.partition(name));
        let lacks = views.flat_map(|view| {
            let copying = view.replicas().filter(|replica| replica.adding && !replica.in_isr);
            copying.map(move |replica| view.size().0.saturating_sub(replica.size.0))
        });
        lacks.sum()
    };
    let mut forecast = cluster
        .forecast(|task| situation::moved_by(task).is_some_and(|it| partitions.contains(it)));
    let sample =
        if partitions.len() < LARGE_PLAN_PARTITIONS { SAMPLE } else { SAMPLE_OF_LARGE_PLAN };
    while forecast.cluster().now() < cluster.now() + sample && forecast.step() {}
    let elapsed = forecast.cluster().now().since(cluster.now());
    match (bytes_left(cluster), bytes_left(forecast.cluster())) {
        (_, 0) => Some(elapsed),
        (before, after) if after < before => {
            let seconds = elapsed.as_secs_f64() * before as f64 / (before - after) as f64;
            Some(Duration::from_secs(seconds as u64).min(LONGEST_MOVE))
        }
        _ => None,
    }
}

impl Writer<'_> {
    fn add_plan(&mut self, it: &Repeated) -> String {
        self.procedure.files.add("plan", "json", invocation::plan_text(it.call))
    }

    pub(super) fn execute(&mut self, it: &Repeated) {
        let (plan, targets) = (self.add_plan(it), &it.call.inputs.plan);
        let is_resubmitted = targets
            .iter()
            .all(|(partition, target)| it.before.assignment.get(partition) == Some(target))
            && targets.keys().any(|partition| it.before.situation.moving.contains(partition));
        let title = match is_resubmitted {
            true => format!("Execute {plan} while it is in flight"),
            false => format!("Move {}", describe(targets.keys())),
        };
        let assignment = self.procedure.files.add_assignment(&it.before.assignment);
        let lines = vec![
            self.await_isrs(it.before.situation.out_of_sync.clone()),
            format!("check_assignment {assignment}"),
            invocation::plan_line("execute_plan", &plan, it.call, &mut self.procedure.files),
        ];
        self.add_step(title, lines);
        let Moves { open, targets: all_targets, plans } = &mut self.moves;
        open.extend(targets.keys().map(|partition| (partition.clone(), Some(plan.clone()))));
        all_targets.extend(targets.clone());
        plans.insert(plan, targets.clone());
    }

    /// A real move may be over before it is cancelled, and the tool is content with that. So the
    /// step checks where the partitions are left.
    pub(super) fn cancel(&mut self, it: &Repeated) {
        let plan = self.add_plan(it);
        let left = it.call.effect.as_ref().map_or(&it.before.assignment, |it| &it.assignment);
        let files = &mut self.procedure.files;
        let lines = vec![
            invocation::plan_line("cancel_plan", &plan, it.call, files),
            format!("check_assignment {}", files.add_assignment(left)),
        ];
        self.add_step(format!("Cancel {plan}"), lines);
        self.moves.open.retain(|partition, _| !left.contains_key(partition));
        self.moves.targets.extend(left.clone());
    }

    pub(super) fn remove_throttles(&mut self, it: &Repeated) {
        let line = format!("remove_throttles {}", self.add_plan(it));
        self.add_step("Remove the throttles".to_owned(), vec![line]);
    }

    /// Waits for the moves that had ended in `situation`.
    pub(super) fn await_ended_moves(&mut self, situation: &Situation) {
        self.await_moves(|partition, _| !situation.moving.contains(partition));
    }

    /// Waits for the script's own moves, but for those that a `later` step cancels or sends
    /// elsewhere while they are in flight. Says whether there were any.
    pub(super) fn await_lasting_moves(&mut self, later: &[Repeated]) -> bool {
        let mut abandoned = BTreeSet::new();
        for it in later {
            let is_abandoned = |(partition, target): &(&TopicPartition, &Vec<_>)| {
                it.before.situation.moving.contains(partition)
                    && match it.change {
                        Change::Cancel => true,
                        Change::Execute => self.moves.targets.get(partition) != Some(target),
                        _ => false,
                    }
            };
            abandoned.extend(it.call.inputs.plan.iter().filter(is_abandoned).map(|(it, _)| it));
        }
        self.await_moves(|partition, is_own| is_own && !abandoned.contains(partition))
    }

    /// Waits for all of the script's own moves. `last` is the cluster at the rehearsal's end.
    pub(super) fn await_own_moves(&mut self, last: &Cluster) {
        let is_own = |partition| self.moves.open.get(partition).is_some_and(Option::is_some);
        let own: BTreeSet<_> = self.moves.open.keys().filter(|it| is_own(it)).collect();
        match time_to_finish(last, &own) {
            Some(duration) => self.note_wait(last.now() + duration),
            None => self.warn(
                "A move makes no progress at the end of the rehearsal. If it makes none on the real \
                 cluster, the script fails at its deadline."
                    .to_owned(),
            ),
        }
        self.await_moves(|_, is_own| is_own);
    }

    /// Adds a step that waits for those open moves that are `wanted`, given the partition and
    /// whether the script began its move. Says whether there were any.
    fn await_moves(&mut self, wanted: impl Fn(&TopicPartition, bool) -> bool) -> bool {
        let moves = &self.moves;
        let chosen =
            moves.open.iter().filter(|(partition, plan)| wanted(partition, plan.is_some()));
        let awaited: BTreeSet<_> = chosen.clone().map(|(partition, _)| partition.clone()).collect();
        if awaited.is_empty() {
            return false;
        }
        let mut plans: BTreeSet<_> = chosen.clone().filter_map(|(_, plan)| plan.clone()).collect();
        plans.retain(|plan| moves.stands_for(plan, &awaited));
        let rest: Assignment = chosen
            .filter(|(_, plan)| plan.as_ref().is_none_or(|plan| !plans.contains(plan)))
            .map(|(partition, _)| (partition.clone(), moves.targets[partition].clone()))
            .collect();
        let rest = (!rest.is_empty()).then(|| self.procedure.files.add_moves(&rest));
        let lines = plans.into_iter().chain(rest).map(|file| format!("wait_for_move {file}"));

        // What is said of the next change's origin is not about this step.
        let origin = self.origin.take();
        self.add_step(
            format!("Wait for the move of {}", describe(awaited.iter())),
            lines.collect(),
        );
        self.origin = origin;
        self.moves.open.retain(|partition, _| !awaited.contains(partition));
        true
    }
}
