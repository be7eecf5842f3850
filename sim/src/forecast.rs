//! Finding out when the copying in progress will end, by letting a fork of the cluster run.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::limits::END_OF_TIME;
use crate::replication::Progress;
use crate::{
    BrokerId, Bytes, Cluster, Event, EventKind, PartitionEvent, PartitionView, Timestamp,
    TopicPartition,
};

/// The copying has stalled if no copy has gained on its source in this time, or in an eighth
/// of the time so far. It outlasts the controller's five-minute timers, which might still change something.
const PATIENCE: Duration = Duration::from_secs(660);
/// A copy's distance from its source swings by about one response even while it stands still.
const SWING: Bytes = Bytes(10 << 20);
const HORIZON: Duration = Duration::from_secs(90 * 24 * 3600);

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
    /// It was still making progress after 90 days.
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
    next_review: Timestamp,
    deficits: BTreeMap<Task, Deficit>,
}

/// By how much a copy's source has been written to more than it has fetched.
#[derive(Clone, Copy, Debug)]
struct Deficit {
    least: Bytes,
    /// A copy that has long lost ground, waiting for others to end, gains when it falls below this.
    most_since_gaining: Bytes,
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
        let mut forecast = Forecast {
            fork: self.clone(),
            began: self.now(),
            open: tasks.len(),
            tasks,
            next_review: self.now() + PATIENCE,
            deficits: BTreeMap::new(),
        };
        forecast.any_copy_gained();
        forecast
    }
}

impl Forecast {
    /// Lets the fork do its next piece of work. Returns `false` once the forecast is complete.
    pub fn step(&mut self) -> bool {
        if self.open == 0 {
            return false;
        }
        let seen = self.fork.events().count();
        self.fork.advance_to(
            self.fork.next_timer().map_or(self.next_review, |at| at.min(self.next_review)),
        );
        for task in self.fork.events().newer_than(seen).flat_map(tasks_ended_by) {
            if let Some(finish @ None) = self.tasks.get_mut(&task) {
                *finish = Some(Finish::At(self.fork.now()));
                self.open -= 1;
            }
        }
        if self.fork.now() == self.next_review.min(END_OF_TIME) {
            self.review();
        }
        self.open > 0
    }

    fn review(&mut self) {
        // The longer the copying has gone on, the slower the gain that is worth finding.
        let elapsed = self.fork.now().since(self.began);
        self.next_review = self.fork.now() + PATIENCE.max(elapsed / 8);
        let verdict = if !self.any_copy_gained() {
            Finish::Never
        } else if elapsed > HORIZON {
            Finish::BeyondHorizon
        } else {
            return;
        };
        self.tasks
            .values_mut()
            .filter(|finish| finish.is_none())
            .for_each(|finish| *finish = Some(verdict));
        self.open = 0;
    }

    /// Copies that nobody asked about count too: when they end, they free a budget.
    fn any_copy_gained(&mut self) -> bool {
        let mut deficits = BTreeMap::new();
        for view in self.fork.partitions() {
            for replica in view.partition.replicas() {
                let written = || view.partition.log().end(self.fork.now()).position;
                if let Progress::Behind(lag) = replica.progress() {
                    deficits.insert(
                        Task::CatchUp(view.name(), replica.broker()),
                        written() - lag.fetched(),
                    );
                }
                if let Some(future) = replica.future() {
                    deficits.insert(
                        Task::DirMove(view.name(), replica.broker()),
                        written() - future.position(),
                    );
                }
            }
        }
        let mut gained = !deficits.keys().eq(self.deficits.keys());
        let review = |(task, now): (Task, Bytes)| {
            let old = self
                .deficits
                .get(&task)
                .copied()
                .unwrap_or(Deficit { least: now, most_since_gaining: now });
            let is_gaining = now < old.least || now + SWING < old.most_since_gaining;
            gained |= is_gaining;
            let most_since_gaining = if is_gaining { now } else { now.max(old.most_since_gaining) };
            (task, Deficit { least: now.min(old.least), most_since_gaining })
        };
        self.deficits = deficits.into_iter().map(review).collect();
        gained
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
