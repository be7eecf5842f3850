//! The controller quorum: who votes, who leads, and how far each copy of the metadata log reaches.
//!
//! Raft's messages are not simulated (KIP-595). A node that runs and has joined is taken to fetch
//! all the time, so it is level with the leader, and only its coming and going is work. There is a
//! leader exactly while a majority of the voters is present and has had time to elect one. What the
//! log says is `controller`'s, so here it is only a count of records.

mod describe;
mod voters;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

pub use describe::{QuorumDescription, QuorumReplica};
pub use voters::Voter;

use crate::config::ControllerSettings;
use crate::env::Env;
use crate::spec::QuorumKind;
use crate::timers::Timer;
use crate::units::millis;
use crate::{
    BrokerId, Cause, ClusterId, EventKind, LeaderEpoch, Offset, QuorumEvent, Timestamp, Uuid,
};

/// How long the voters take to replace a leader that has told them that it resigns.
const HAND_OVER_TIME: Duration = Duration::from_millis(100);

/// Tells the copies of one metadata log from those of the logs that the cluster had before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LogId(u32);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Quorum {
    cluster_id: ClusterId,
    log_id: LogId,
    kind: QuorumKind,
    /// Sorted by id, with no id twice. Empty until the first formatted controller has started.
    voters: Vec<Voter>,
    /// Present, and so is a majority of the voters.
    leader: Option<Leadership>,
    /// That of the present leader, or of the last one.
    epoch: LeaderEpoch,
    /// The end of the log, less the idle records of the present leader.
    records: u64,
    /// Every node's copy of the log. A node has one for each disk with which it has ever joined.
    replicas: Rc<BTreeMap<ReplicaKey, Replica>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Leadership {
    id: BrokerId,
    since: Timestamp,
    idle_record_interval: Option<Duration>,
}

/// A node with the disk that holds its copy of the log: Kafka's `ReplicaKey` (KIP-853).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ReplicaKey {
    pub id: BrokerId,
    pub directory_id: Uuid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Replica {
    is_controller: bool,
    /// At most one of a node's replicas is.
    is_present: bool,
    /// How far it reaches. While it is present and there is a leader, this is out of date.
    end: Offset,
    /// When an absent replica last fetched, if that was from the present leader.
    last_fetch: Option<Timestamp>,
}

/// How a node stops taking part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Departure {
    /// A leader that shuts down tells the others (`EndQuorumEpoch`).
    Announced,
    Silent,
}

/// The outcome of an election.
pub(crate) struct Elected {
    pub leader: BrokerId,
    /// None of the voters that were present had any of the log.
    pub has_empty_log: bool,
}

impl Quorum {
    /// One that no controller has founded yet.
    pub(crate) fn unfounded(cluster_id: ClusterId, kind: QuorumKind) -> Self {
        let (log_id, voters, leader, epoch, records, replicas) = Default::default();
        Self { cluster_id, log_id, kind, voters, leader, epoch, records, replicas }
    }

    /// Gives up the log and all its copies for the quorum that a freshly formatted controller
    /// brings with it.
    pub(crate) fn found(&mut self, cluster_id: ClusterId, mut voters: Vec<Voter>) {
        voters.sort_by_key(|voter| voter.id);
        voters.dedup_by_key(|voter| voter.id);
        let is_dynamic = voters.iter().all(|voter| voter.directory_id.is_some());
        let kind = if is_dynamic { QuorumKind::Dynamic } else { QuorumKind::Static };
        let log_id = LogId(self.log_id.0 + 1);
        *self = Self { voters, log_id, ..Self::unfounded(cluster_id, kind) };
    }

    pub(crate) fn cluster_id(&self) -> &ClusterId {
        &self.cluster_id
    }

    pub(crate) fn log_id(&self) -> LogId {
        self.log_id
    }

    pub(crate) fn kind(&self) -> QuorumKind {
        self.kind
    }

    /// The active controller.
    pub(crate) fn leader(&self) -> Option<BrokerId> {
        self.leader.map(|leadership| leadership.id)
    }

    pub(crate) fn epoch(&self) -> LeaderEpoch {
        self.epoch
    }

    pub(crate) fn end(&self, now: Timestamp) -> Offset {
        let idle = self
            .leader
            .and_then(|it| Some(millis(now.since(it.since)) / millis(it.idle_record_interval?)));
        Offset(self.records + idle.unwrap_or(0))
    }

    pub(crate) fn append_record(&mut self) {
        debug_assert!(self.leader.is_some(), "only a leader writes");
        self.records += 1;
    }

    fn replicas_of(&self, id: BrokerId) -> impl Iterator<Item = (ReplicaKey, Replica)> {
        let [first, last] =
            [u128::MIN, u128::MAX].map(|it| ReplicaKey { id, directory_id: Uuid(it) });
        self.replicas.range(first..=last).map(|(&key, &replica)| (key, replica))
    }

    fn present_replica(&self, id: BrokerId) -> Option<(ReplicaKey, Replica)> {
        self.replicas_of(id).find(|(_, replica)| replica.is_present)
    }

    /// Whether a node follows the log, or would if there were a leader.
    pub(crate) fn is_present(&self, id: BrokerId) -> bool {
        self.present_replica(id).is_some()
    }

    /// The voters that can vote now, each with its log's end.
    fn present_voters(&self) -> impl Iterator<Item = (BrokerId, Offset)> {
        self.voters.iter().filter_map(|voter| {
            let (key, replica) = self.present_replica(voter.id)?;
            (replica.is_controller && voter.is(key)).then_some((voter.id, replica.end))
        })
    }

    pub(crate) fn is_voting(&self, id: BrokerId) -> bool {
        self.present_voters().any(|(voter, _)| voter == id)
    }

    pub(crate) fn has_present_voter(&self) -> bool {
        self.present_voters().next().is_some()
    }

    pub(crate) fn has_majority(&self) -> bool {
        2 * self.present_voters().count() > self.voters.len()
    }

    /// A node begins to fetch. `has_log` says whether its disk holds any of this log.
    pub(crate) fn join(&mut self, key: ReplicaKey, is_controller: bool, has_log: bool) {
        debug_assert!(!self.is_present(key.id));
        // A disk whose `meta.properties` was made anew has another id, but the same log.
        let reached = self.replicas_of(key.id).map(|(_, replica)| replica.end).max();
        let end = if has_log { reached.unwrap_or_default().max(Offset(1)) } else { Offset(0) };
        let replica = Replica { is_controller, is_present: true, end, last_fetch: None };
        Rc::make_mut(&mut self.replicas).insert(key, replica);
    }

    /// Sets the timer for an election, if one is needed and can be won. A lone voter waits for
    /// nobody (`KafkaRaftClient.initialize`).
    pub(crate) fn plan_election(&self, settings: &ControllerSettings, env: &mut Env) {
        let wait =
            if self.voters.len() == 1 { Duration::ZERO } else { settings.quorum_election_timeout };
        self.plan_election_after(wait, env);
    }

    fn plan_election_after(&self, wait: Duration, env: &mut Env) {
        if self.leader.is_none() && self.has_majority() {
            env.timers.set_by(Timer::QuorumElection, env.now() + wait);
        }
    }

    /// A node stops fetching, and voting.
    pub(crate) fn leave(
        &mut self,
        id: BrokerId,
        departure: Departure,
        settings: &ControllerSettings,
        cause: Cause,
        env: &mut Env,
    ) {
        let Some((key, mut replica)) = self.present_replica(id) else { return };
        let had_majority = self.has_majority();
        replica.is_present = false;
        if self.leader.is_some() {
            (replica.end, replica.last_fetch) = (self.end(env.now()), Some(env.now()));
        }
        Rc::make_mut(&mut self.replicas).insert(key, replica);
        if had_majority {
            // Followers find out that a leader is silent when their fetches time out.
            let noticed = match departure {
                Departure::Announced => HAND_OVER_TIME,
                Departure::Silent => settings.quorum_fetch_timeout + HAND_OVER_TIME,
            };
            self.check_leader(noticed, cause, env);
        }
    }

    /// Ends a leadership that has lost its holder or its majority. A real leader without a majority
    /// resigns some seconds later, but commits nothing meanwhile (`LeaderState.timeUntilCheckQuorumExpires`).
    fn check_leader(&mut self, until_election: Duration, cause: Cause, env: &mut Env) {
        let event = match self.leader() {
            _ if !self.has_majority() => QuorumEvent::MajorityLost {
                present: self.present_voters().count() as u32,
                voters: self.voters.len() as u32,
            },
            Some(leader) if !self.is_voting(leader) => QuorumEvent::LeaderLost { leader },
            _ => return,
        };
        if self.leader.is_some() {
            let end = self.end(env.now());
            (self.records, self.leader) = (end.0, None);
            for replica in Rc::make_mut(&mut self.replicas).values_mut() {
                replica.last_fetch = None;
                if replica.is_present {
                    replica.end = end;
                }
            }
        }
        env.record(EventKind::Quorum(event), cause);
        env.timers.cancel(Timer::QuorumElection);
        self.plan_election_after(until_election, env);
    }

    /// Picks the winner of an election, if there can be one. A voter grants its vote only to a log
    /// as long as its own, and among the longest it is a race.
    pub(crate) fn count_votes(&self, env: &mut Env) -> Option<Elected> {
        let longest = self.present_voters().map(|(_, end)| end).max();
        let longest = longest.filter(|_| self.leader.is_none() && self.has_majority())?;
        let candidates: Vec<_> = self.present_voters().filter(|&(_, end)| end == longest).collect();
        let (leader, _) = candidates[env.quorum_random.index(candidates.len())];
        Some(Elected { leader, has_empty_log: longest == Offset(0) })
    }

    /// Begins the winner's epoch, with its `LeaderChange` record.
    pub(crate) fn install(
        &mut self,
        elected: &Elected,
        settings: &ControllerSettings,
        env: &mut Env,
    ) {
        if elected.has_empty_log {
            (self.log_id, self.records) = (LogId(self.log_id.0 + 1), 0);
            Rc::make_mut(&mut self.replicas).retain(|_, replica| replica.is_present);
        }
        let (id, idle_record_interval) = (elected.leader, settings.idle_record_interval);
        self.leader = Some(Leadership { id, since: env.now(), idle_record_interval });
        self.epoch.0 += 1;
        self.append_record();
        let event = QuorumEvent::LeaderElected { leader: id, epoch: self.epoch };
        env.record(EventKind::Quorum(event), Cause::ControllerElection);
    }
}
