//! Finding out when the copying in progress will end, by letting a fork of the cluster run.
//!
//! "Never" is proved, in three parts. No copy gets more than is written to its partition, so none
//! gains while the rates hold. Every timer that was pending has fired and changed nothing, so the
//! rates do hold. And retention has had its time wherever it could leave a log short enough to be
//! fetched at once. The proof supposes that no disk fills meanwhile.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::limits::END_OF_TIME;
use crate::timers::Timer;
use crate::{
    BrokerId, Cause, Cluster, ElectionType, Event, EventKind, PartitionEvent, PartitionView,
    ThrottleSearch, Timestamp, TopicPartition,
};

/// Some waits take several turns of a timer, as a leader's for a follower that lags.
const LEAST_WATCH: Duration = Duration::from_secs(660);
const HORIZON: Duration = Duration::from_secs(90 * 24 * 3600);
/// The daily peak edits every partition as it begins and as it ends, with no event to count.
const EFFORT_PER_EDIT: u64 = 30;

/// Something that the cluster is working towards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Reassignment(TopicPartition),
    /// A replica's way into the ISR.
    CatchUp(TopicPartition, BrokerId),
    DirMove(TopicPartition, BrokerId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    At(Timestamp),
    Never,
    /// After 90 days it had neither ended nor stalled for good.
    BeyondHorizon,
}

/// What happens if nobody touches the cluster. It is worked out in steps, so that a caller can
/// stay responsive and watch the fork on the way.
#[derive(Clone, Debug)]
pub struct Forecast {
    fork: Cluster,
    began: Timestamp,
    /// `None` while a task is open.
    tasks: BTreeMap<Task, Option<Finish>>,
    open: usize,
    /// While the copying is stalled: when that will have proved to last.
    proved_at: Option<Timestamp>,
    effort: u64,
}

fn tasks_of(view: PartitionView<'_>) -> Vec<Task> {
    let (state, mut tasks) = (view.state(), Vec::new());
    if state.is_moving() {
        tasks.push(Task::Reassignment(view.name()));
    }
    let outside_isr = state.replicas.iter().filter(|id| !state.isr.contains(id));
    tasks.extend(outside_isr.map(|&id| Task::CatchUp(view.name(), id)));
    let changing_dir =
        view.partition.replicas().iter().filter(|replica| replica.future().is_some());
    tasks.extend(changing_dir.map(|replica| Task::DirMove(view.name(), replica.broker())));
    tasks
}

fn tasks_ended_by(event: &Event) -> Vec<Task> {
    let EventKind::Partition(name, event) = &event.kind else { return Vec::new() };
    match event {
        PartitionEvent::ReassignmentCompleted { .. } => vec![Task::Reassignment(name.clone())],
        PartitionEvent::DirMoveCompleted { broker, .. } => {
            vec![Task::DirMove(name.clone(), *broker)]
        }
        PartitionEvent::IsrChanged { to, .. } => {
            to.iter().map(|&id| Task::CatchUp(name.clone(), id)).collect()
        }
        _ => Vec::new(),
    }
}

impl Cluster {
    /// Begins a forecast of those of the present tasks that are `wanted`.
    pub fn forecast(&self, wanted: impl Fn(&Task) -> bool) -> Forecast {
        let tasks = self.partitions().flat_map(tasks_of).filter(wanted);
        let tasks: BTreeMap<_, _> = tasks.map(|task| (task, None)).collect();
        Forecast {
            fork: self.clone(),
            began: self.now(),
            open: tasks.len(),
            tasks,
            proved_at: None,
            effort: 0,
        }
    }

    /// Begins a forecast of the reassignments, supposing that no disk can fill. It tells only when
    /// they end: its fork does not keep the other partitions to their retention.
    pub fn forecast_moves_alone(&self) -> Forecast {
        self.fork_with_boundless_disks().forecast(|task| matches!(task, Task::Reassignment(_)))
    }

    /// Begins to look for the least throttle that lets the copies in progress end. It keeps the
    /// topics' throttle lists as they are, and follows the traffic through its daily peak.
    pub fn search_least_throttle(&self) -> ThrottleSearch {
        let rebalances = self.controller().settings().rebalance_interval.is_some();
        let imbalanced = rebalances.then(|| self.controller().needing(ElectionType::Preferred));
        let parts = (self.metadata(), self.nodes());
        ThrottleSearch::new(
            self.replication(),
            parts,
            imbalanced,
            self.clients().peak(),
            self.now(),
        )
    }

    /// What the next timer adds to a forecast's [effort](Forecast::effort), apart from its events.
    pub fn effort_of_next_timer(&self) -> u64 {
        match self.timers().next() {
            Some((_, Timer::Peak)) => {
                1 + EFFORT_PER_EDIT * self.metadata().partition_count() as u64
            }
            _ => 1,
        }
    }

    /// A copy that loses ground at the daily peak may make it up at night.
    fn is_stalled(&self) -> bool {
        !self.clients().is_at_peak() && self.replication().is_stalled(self.nodes())
    }

    /// When a stall that begins now will have proved to last, if nothing happens until then.
    fn end_of_proof(&self) -> Timestamp {
        use Timer::{Cleaner, DiskCheck, Groups, Peak, Retention, Transactions};
        // A peak only makes a stall worse.
        let may_change_rates = |timer| {
            !matches!(timer, Cleaner | DiskCheck(_) | Groups | Peak | Retention | Transactions)
        };
        let retention =
            self.replication().time_for_retention_to_help(self.metadata(), self.nodes());
        let last_timer = self.timers().latest(may_change_rates).unwrap_or_default();
        last_timer.max(self.now() + retention.max(LEAST_WATCH))
    }
}

impl Forecast {
    /// What an event adds to the [effort](Self::effort).
    pub const EFFORT_PER_EVENT: u64 = 20;

    /// Lets the fork do its next piece of work. Returns `false` once the forecast is complete.
    pub fn step(&mut self) -> bool {
        if self.open == 0 {
            return false;
        }
        self.proved_at = (self.fork.is_stalled())
            .then(|| self.proved_at.unwrap_or_else(|| self.fork.end_of_proof()));
        let (seen, horizon) = (self.fork.events().count(), (self.began + HORIZON).min(END_OF_TIME));
        let stops = [self.fork.next_timer(), self.proved_at];
        self.effort += self.fork.effort_of_next_timer();
        self.fork.advance_to(stops.into_iter().flatten().fold(horizon, Ord::min));
        let (now, events) = (self.fork.now(), self.fork.events().count() - seen);
        self.effort +=
            Self::EFFORT_PER_EVENT * events + self.fork.replication().copies_in_rounds() as u64;
        for event in self.fork.events().newer_than(seen) {
            self.proved_at.take_if(|_| event.cause != Cause::Retention);
            for task in tasks_ended_by(event) {
                if let Some(finish @ None) = self.tasks.get_mut(&task) {
                    *finish = Some(Finish::At(now));
                    self.open -= 1;
                }
            }
        }
        if self.proved_at == Some(now) && self.fork.is_stalled() {
            self.give_up(Finish::Never);
        } else if now >= horizon {
            self.give_up(Finish::BeyondHorizon);
        }
        self.open > 0
    }

    fn give_up(&mut self, verdict: Finish) {
        self.tasks.values_mut().for_each(|finish| *finish = finish.or(Some(verdict)));
        self.open = 0;
    }

    /// The work done so far, in units of what one copy costs in a round of fetching.
    pub fn effort(&self) -> u64 {
        self.effort
    }

    /// The fork, as far as it has run.
    pub fn cluster(&self) -> &Cluster {
        &self.fork
    }

    /// The tasks whose end is known: all of them, once [`Forecast::step`] has returned `false`.
    pub fn finishes(&self) -> impl Iterator<Item = (&Task, Finish)> {
        self.tasks.iter().filter_map(|(task, finish)| Some((task, (*finish)?)))
    }
}
