//! The controller quorum, against the checker's own count of the votes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kdrill_sim::*;

use super::Step;
use crate::action::{Action, client};

/// The fetch timeout, and a moment for the votes.
const LONGEST_ELECTION: Duration = Duration::from_millis(2_100);

/// What only an active controller can change.
#[derive(Debug, PartialEq)]
struct Metadata {
    features: Features,
    brokers: Vec<(BrokerId, RegistrationState)>,
    topics: Vec<(Uuid, BTreeMap<String, String>)>,
    partitions: Vec<PartitionState>,
    defaults: Vec<ConfigEntry>,
}

impl Metadata {
    fn of(cluster: &mut Cluster) -> Self {
        let defaults = client(cluster).describe_configs(&ConfigResource::BrokerDefaults).unwrap();
        let brokers = cluster.brokers().map(|it| (it.id(), it.standing()));
        Self {
            features: cluster.features(),
            brokers: brokers.filter(|&(_, it)| it != RegistrationState::Unregistered).collect(),
            topics: cluster.topics().map(|it| (it.id(), it.overrides().clone())).collect(),
            partitions: cluster.partitions().map(|it| it.state().clone()).collect(),
            defaults,
        }
    }
}

#[derive(Default)]
pub(super) struct QuorumWatch {
    /// The id of the disk with which each controller has booted, or is about to.
    disks: BTreeMap<BrokerId, Option<Uuid>>,
    /// The controllers that have fetched the present metadata log, and still have it.
    holders: BTreeSet<BrokerId>,
    /// Those that came up at the very instant when a leader went, and so may have fetched it.
    doubtful: BTreeSet<BrokerId>,
    /// The latest epoch with its leader, and how far the log has been seen to reach.
    term: Option<(LeaderEpoch, BrokerId)>,
    log_end: Offset,
    /// Since when there has been a majority and no leader.
    electable_since: Option<Timestamp>,
    /// The metadata as the last leader left it, while there is none.
    frozen: Option<Metadata>,
}

impl QuorumWatch {
    pub(super) fn check(&mut self, cluster: &mut Cluster, step: &Step<'_>) {
        self.follow_disks(cluster, step);
        let votes = self.votes(cluster);
        let mut has_elected = false;
        for event in step.events {
            if let EventKind::Quorum(QuorumEvent::LeaderElected { leader, epoch }) = event.kind {
                self.check_election((epoch, leader), &votes, cluster, step);
                has_elected = true;
            }
        }
        self.check_leader(&votes, has_elected, cluster);

        let present = cluster.controllers().filter(|it| !is_absent(*it));
        let present: Vec<_> = present.map(NodeView::id).collect();
        let Ok(description) = client(cluster).describe_quorum() else {
            if self.frozen.is_none() || has_elected {
                self.doubtful.extend(present);
            }
            let now = Metadata::of(cluster);
            if let Some(before) = self.frozen.as_ref().filter(|_| !has_elected) {
                assert_eq!(*before, now, "no metadata changes without a leader");
            }
            return self.frozen = Some(now);
        };
        assert!(description.high_watermark >= self.log_end, "the metadata log never shrinks");
        (self.log_end, self.frozen) = (description.high_watermark, None);
        self.holders.extend(present);
    }

    fn follow_disks(&mut self, cluster: &Cluster, step: &Step<'_>) {
        // Even a controller that is down at the start has been part of the cluster for long.
        if self.disks.is_empty() {
            self.holders.extend(cluster.controllers().map(NodeView::id));
        }
        let loser = match step.action() {
            Some(Action::Wipe(id) | Action::Destroy(id)) => Some(id),
            Some(Action::DeleteFile { broker, name, .. }) if name == METADATA_LOG => Some(broker),
            _ => None,
        };
        if let Some(id) = loser {
            self.holders.remove(id);
            self.doubtful.remove(id);
        }
        for node in cluster.controllers() {
            let is_booting = node.process() == Process::Starting && is_absent(node);
            if is_booting || !self.disks.contains_key(&node.id()) {
                self.disks.insert(node.id(), node.disks().next().unwrap().id());
            }
        }
    }

    /// The voters whose process is awake, on the disk by which the quorum knows it.
    fn votes(&self, cluster: &Cluster) -> Vec<BrokerId> {
        let can_vote = |voter: &&Voter| {
            let node = cluster.machine(voter.id).unwrap();
            let is_awake = match node.process() {
                Process::Running | Process::Stopping => node.estrangement().is_none(),
                // A combined node votes while its broker is still starting.
                Process::Starting => !is_absent(node),
                Process::Paused | Process::Stopped | Process::Crashed => false,
            };
            is_awake && voter.directory_id.is_none_or(|id| Some(id) == self.disks[&voter.id])
        };
        cluster.controller_quorum().voters().iter().filter(can_vote).map(|it| it.id).collect()
    }

    fn check_election(
        &mut self,
        (epoch, leader): (LeaderEpoch, BrokerId),
        votes: &[BrokerId],
        cluster: &Cluster,
        step: &Step<'_>,
    ) {
        let may_have_fetched = self.doubtful.contains(&leader) && !step.loses_metadata();
        if self.holders.contains(&leader) || may_have_fetched {
            let last = self.term.map(|(epoch, _)| epoch);
            assert!(Some(epoch) > last, "one quorum leader in an epoch: {leader} in {epoch}");
            assert!(!step.loses_metadata(), "a leader with the log keeps the metadata");
        } else {
            let passed_over = votes.iter().find(|id| self.holders.contains(id));
            assert_eq!(passed_over, None, "a voter with the log beats {leader}, which has none");
            assert_eq!(cluster.topics().count(), 0, "a leader with no log has no metadata");
            (self.holders, self.doubtful, self.log_end) = Default::default();
        }
        self.term = Some((epoch, leader));
    }

    fn check_leader(&mut self, votes: &[BrokerId], has_elected: bool, cluster: &Cluster) {
        let (quorum, now) = (cluster.controller_quorum(), cluster.now());
        let has_majority = 2 * votes.len() > quorum.voters().len();
        if let Some(leader) = quorum.leader() {
            assert!(has_majority && votes.contains(&leader), "a leader has a majority: {votes:?}");
            let term = (quorum.epoch(), leader);
            assert_eq!(*self.term.get_or_insert(term), term, "only an election makes a leader");
        }
        let since = self.electable_since.filter(|_| !has_elected).unwrap_or(now);
        self.electable_since = (has_majority && quorum.leader().is_none()).then_some(since);
        let is_overdue = self.electable_since.is_some() && now.since(since) > LONGEST_ELECTION;
        assert!(!is_overdue, "a majority elects a leader: {votes:?}");
    }
}

fn is_absent(controller: NodeView<'_>) -> bool {
    controller.quorum_role() == Some(QuorumRole::Absent)
}
