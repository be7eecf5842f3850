//! Two branches side by side, each at its end.

use std::collections::BTreeMap;

use kdrill_sim::{BrokerId, Cluster, Process, RegistrationState};

use super::view::command_labels;
use super::{Navigator, Sample};
use crate::words::{ids, span};
use crate::{BranchId, Error};

#[derive(Clone, Debug)]
pub struct Comparison {
    pub sides: [Side; 2],
    /// What clients suffered first, then brokers, then topics with their partitions. Kafka's
    /// internal topics come last.
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug)]
pub struct Side {
    pub label: String,
    pub cluster: Cluster,
    pub sample: Sample,
    /// Since the two branches parted.
    pub commands: Vec<String>,
}

/// A kind of harm, a group, a broker, a topic or a partition, and its state on each side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub subject: String,
    pub sides: [String; 2],
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Harm(&'static str),
    Group(String),
    Broker(BrokerId),
    /// A topic, or one of its partitions.
    Topic {
        is_internal: bool,
        name: String,
        partition: Option<i32>,
    },
}

impl Navigator {
    pub(crate) fn compare(&self, left: BranchId, right: BranchId) -> Result<Comparison, Error> {
        let shared = self.journal.get(left)?.entries_shared_with(self.journal.get(right)?);
        let side = |id: BranchId| {
            let branch = &self.journal.branches[id.0];
            let cluster = self.state_at(id, branch.tip())?.engine.cluster().clone();
            let (sample, commands) =
                (Sample::of(&cluster), command_labels(branch, shared).collect());
            Ok(Side { label: self.label(branch), cluster, sample, commands })
        };
        let sides = [side(left)?, side(right)?];
        let mut rows: BTreeMap<Subject, [String; 2]> = BTreeMap::new();
        for (index, side) in sides.iter().enumerate() {
            for (subject, state) in facts(&side.cluster) {
                let absent = || ["absent".to_owned(), "absent".to_owned()];
                rows.entry(subject).or_insert_with(absent)[index] = state;
            }
        }
        let rows = rows.into_iter().filter(|(_, [left, right])| left != right);
        let differences =
            rows.map(|(subject, sides)| Difference { subject: subject.name(), sides });
        Ok(Comparison { differences: differences.collect(), sides })
    }
}

impl Subject {
    fn topic(name: &str, partition: Option<i32>) -> Self {
        Self::Topic { is_internal: name.starts_with("__"), name: name.to_owned(), partition }
    }

    fn name(self) -> String {
        match self {
            Self::Harm(name) => name.to_owned(),
            Self::Group(name) => format!("group {name}"),
            Self::Broker(id) => format!("broker {id}"),
            Self::Topic { name, partition: None, .. } => format!("topic {name}"),
            Self::Topic { name, partition: Some(index), .. } => format!("{name}-{index}"),
        }
    }
}

fn facts(cluster: &Cluster) -> impl Iterator<Item = (Subject, String)> {
    let harm = cluster.harm();
    let harms = [
        ("failed writes", harm.failed_writes.to_string()),
        ("lost acknowledged writes", harm.lost_writes.to_string()),
        ("time without a leader", span(harm.unavailable)),
    ];
    let harms = harms.into_iter().map(|(name, amount)| (Subject::Harm(name), amount));
    let groups = cluster
        .groups()
        .map(|group| (Subject::Group(group.name().to_owned()), format!("lag {}", group.unread())));
    let brokers = cluster.brokers().map(|broker| {
        let mut state = format!("{}, {}", process(broker.process()), standing(broker.standing()));
        for (direction, link) in [("out", broker.outgoing()), ("in", broker.incoming())] {
            state.extend(link.throttle.map(|rate| format!(", throttled to {rate} {direction}")));
        }
        (Subject::Broker(broker.id()), state)
    });
    let topics = cluster.topics().map(|topic| {
        let mut state = format!("partitions: {}", topic.partitions().len());
        state.extend(topic.overrides().iter().map(|(name, value)| format!("; {name}={value}")));
        (Subject::topic(topic.name(), None), state)
    });
    let partitions = cluster.partitions().map(|partition| {
        let state = partition.state();
        let leader = state.leader.map_or_else(|| "none".to_owned(), |id| id.to_string());
        // The order of the replicas chooses leaders. That of the ISR means nothing.
        let mut isr = state.isr.clone();
        isr.sort();
        let (replicas, isr) = (ids(&state.replicas), ids(&isr));
        let moving = if state.is_moving() { "; moving" } else { "" };
        let subject = Subject::topic(partition.topic(), Some(partition.index().0));
        (subject, format!("leader {leader}; replicas {replicas}; ISR {isr}{moving}"))
    });
    harms.chain(groups).chain(brokers).chain(topics).chain(partitions)
}

fn process(process: Process) -> &'static str {
    match process {
        Process::Starting => "starting",
        Process::Running => "running",
        Process::Stopping => "stopping",
        Process::Paused => "paused",
        Process::Stopped => "stopped",
        Process::Crashed => "crashed",
    }
}

fn standing(standing: RegistrationState) -> &'static str {
    match standing {
        RegistrationState::Unregistered => "unregistered",
        RegistrationState::Fenced => "fenced",
        RegistrationState::Active => "active",
        RegistrationState::ShuttingDown => "shutting down",
    }
}
