//! What must be true after every request and every timer. Each message starts with its check's name.

mod boots;
mod disks;
mod elections;
mod flaws;
mod ledger;
mod partitions;
mod quorum;

use std::collections::BTreeMap;

use kdrill_sim::*;

use crate::action::{Action, Outcome};
use crate::tally::Tally;
use boots::BootWatch;
use disks::DiskWatch;
use flaws::Flaws;
use ledger::Ledger;
use quorum::QuorumWatch;

/// What has happened since the last check.
pub(crate) struct Step<'a> {
    /// `None` if time has passed, or a request was refused.
    pub done: Option<(&'a Action, Outcome)>,
    pub events: &'a [Event],
}

impl Step<'_> {
    fn action(&self) -> Option<&Action> {
        self.done.map(|(action, _)| action)
    }

    fn events_of(&self, partition: &TopicPartition) -> impl Iterator<Item = &PartitionEvent> {
        self.events.iter().filter_map(move |event| match &event.kind {
            EventKind::Partition(name, event) if name == partition => Some(event),
            _ => None,
        })
    }

    fn events_on(&self, broker: BrokerId) -> impl Iterator<Item = &BrokerEvent> {
        self.events.iter().filter_map(move |event| match &event.kind {
            EventKind::Broker(id, event) | EventKind::Controller(id, event) if *id == broker => {
                Some(event)
            }
            _ => None,
        })
    }

    /// The broker from whose replica of this partition a `.log` file has been deleted.
    fn segment_deleted_from(&self, partition: &TopicPartition) -> Option<BrokerId> {
        let Some(Action::DeleteFile { broker, name, .. }) = self.action() else { return None };
        let (dir, file) = name.split_once('/')?;
        (dir == partition.to_string() && file.ends_with(".log")).then_some(*broker)
    }

    fn loses_metadata(&self) -> bool {
        self.events.iter().any(|it| it.kind == EventKind::Quorum(QuorumEvent::MetadataLost))
    }
}

/// A partition as it was at the last check.
#[derive(Debug)]
struct Snapshot {
    state: PartitionState,
    high_watermark: Offset,
    min_isr: usize,
}

impl From<PartitionView<'_>> for Snapshot {
    fn from(view: PartitionView<'_>) -> Self {
        let (high_watermark, min_isr) = (view.high_watermark(), view.min_isr());
        Self { state: view.state().clone(), high_watermark, min_isr }
    }
}

/// One step in the life of one partition.
struct Transition<'a> {
    cluster: &'a Cluster,
    step: &'a Step<'a>,
    name: &'a TopicPartition,
    before: &'a Snapshot,
    now: PartitionView<'a>,
    replicas: Vec<ReplicaView>,
}

impl Transition<'_> {
    #[track_caller]
    fn demand(&self, holds: bool, check: &str) {
        let Self { name, before, now, replicas, .. } = self;
        assert!(
            holds,
            "{check}: {name}\nwas {before:?}\nis {:?}\n{replicas:?}",
            Snapshot::from(*now)
        );
    }

    fn events(&self) -> impl Iterator<Item = &PartitionEvent> {
        self.step.events_of(self.name)
    }

    fn is_active(&self, id: BrokerId) -> bool {
        self.cluster.broker(id).is_some_and(|broker| broker.standing() == RegistrationState::Active)
    }

    fn has_elr(&self) -> bool {
        self.cluster.features().has(Feature::EligibleLeaderReplicas)
    }

    fn unclean_winners(&self) -> impl Iterator<Item = BrokerId> {
        self.events().filter_map(|event| match event {
            PartitionEvent::LeaderChanged { to, unclean: true, .. } => *to,
            _ => None,
        })
    }

    /// A cancel that leaves nobody in the ISR puts the first replica there, whatever it holds.
    fn is_forced_cancel(&self) -> bool {
        let PartitionState { isr, adding, .. } = &self.before.state;
        matches!(self.step.action(), Some(Action::Cancel(name)) if name == self.name)
            && isr.iter().all(|id| adding.contains(id))
    }
}

/// Whether the controller takes the broker to hold all that is committed.
fn is_trusted(state: &PartitionState, id: BrokerId) -> bool {
    state.isr.contains(&id) || state.elr.contains(&id)
}

struct PartitionWatch {
    before: Snapshot,
    flaws: Flaws,
    ledger: Ledger,
}

#[derive(Default)]
pub(crate) struct Checker {
    partitions: BTreeMap<TopicPartition, PartitionWatch>,
    disks: BTreeMap<BrokerId, DiskWatch>,
    boots: BTreeMap<BrokerId, BootWatch>,
    quorum: QuorumWatch,
}

impl Checker {
    /// The cluster is mutable only because reading records takes a client.
    pub(crate) fn check(&mut self, cluster: &mut Cluster, step: &Step<'_>, tally: &mut Tally) {
        tally.count("Check");
        self.quorum.check(cluster, step);
        for node in cluster.machines() {
            self.boots.entry(node.id()).or_default().check(node, step);
        }
        self.follow_topics(cluster, step);
        for (name, PartitionWatch { before, flaws, ledger }) in &mut self.partitions {
            let now = cluster.partition(name).unwrap_or_else(|| panic!("topics: {name} is gone"));
            let replicas = now.replicas().collect();
            let transition = Transition { cluster, step, name, before, now, replicas };
            flaws.note_new(&transition);
            let loss_is_excused = flaws.excuse_loss(&transition);
            partitions::check(&transition, flaws, loss_is_excused);
            elections::check(&transition);
            flaws.forget_mended(&transition);
            *before = now.into();
            ledger.audit(cluster, name, step, loss_is_excused, tally);
        }
        for broker in cluster.brokers() {
            self.disks.entry(broker.id()).or_default().check(cluster, broker, step);
        }
    }

    fn follow_topics(&mut self, cluster: &Cluster, step: &Step<'_>) {
        if let Some(Action::DeleteTopic(topic)) = step.action() {
            self.partitions.retain(|name, _| name.topic != *topic);
        } else if step.loses_metadata() {
            self.partitions.clear();
        }
        for view in cluster.partitions() {
            self.partitions.entry(view.name()).or_insert_with(|| PartitionWatch {
                before: view.into(),
                flaws: Flaws::default(),
                ledger: Ledger::default(),
            });
        }
    }

    pub(crate) fn ledger(&self, partition: &TopicPartition) -> &Ledger {
        &self.partitions[partition].ledger
    }
}
