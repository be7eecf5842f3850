//! The set of voters, and changing it (KIP-853).

use std::rc::Rc;

use std::fmt::Write;

use super::{HAND_OVER_TIME, Quorum, ReplicaKey};
use crate::env::Env;
use crate::spec::QuorumKind;
use crate::{ApiError, BrokerId, Cause, ErrorKind, EventKind, Listener, QuorumEvent, Uuid};

/// A controller whose vote counts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Voter {
    pub id: BrokerId,
    /// In a dynamic quorum a voter is a disk, so the same node with a new disk is a stranger. In a
    /// static one there is no such id.
    pub directory_id: Option<Uuid>,
    pub listener: Listener,
}

impl Voter {
    pub fn new(id: BrokerId, directory_id: Option<Uuid>, listener: Listener) -> Self {
        Self { id, directory_id, listener }
    }

    pub(super) fn is(&self, key: ReplicaKey) -> bool {
        self.id == key.id && self.directory_id.is_none_or(|it| it == key.directory_id)
    }
}

/// As Kafka's messages have it.
fn key_text(id: BrokerId, directory_id: Option<Uuid>) -> String {
    let directory = directory_id.map_or("<undefined>".to_owned(), |it| it.to_string());
    format!("ReplicaKey(id={id}, directoryId={directory})")
}

impl Quorum {
    pub(crate) fn voters(&self) -> &[Voter] {
        &self.voters
    }

    /// Whether a disk that was formatted for these voters fits this quorum.
    pub(crate) fn has_voters(&self, others: &[Voter]) -> bool {
        let is_known = |other: &Voter| {
            self.voters
                .iter()
                .any(|own| (own.id, own.directory_id) == (other.id, other.directory_id))
        };
        others.len() == self.voters.len() && others.iter().all(is_known)
    }

    fn voter_keys(&self) -> String {
        let mut text = String::new();
        for voter in &self.voters {
            let comma = if text.is_empty() { "" } else { ", " };
            _ = write!(text, "{comma}{}", key_text(voter.id, voter.directory_id));
        }
        format!("[{text}]")
    }

    fn check_is_dynamic(&self, change: &str) -> Result<(), ApiError> {
        match self.kind {
            QuorumKind::Dynamic => Ok(()),
            QuorumKind::Static => Err(ErrorKind::UnsupportedVersion.saying(format!(
                "Cluster doesn't support {change} voter because the kraft.version feature is 0"
            ))),
        }
    }

    /// Makes a voter of an observer that has caught up (`AddVoterHandler`). The leader first calls
    /// the voter's listener, and `answers` is whether that gets through.
    pub(crate) fn add_voter(
        &mut self,
        voter: Voter,
        answers: bool,
        env: &mut Env,
    ) -> Result<(), ApiError> {
        self.check_is_dynamic("adding")?;
        let key = key_text(voter.id, voter.directory_id);
        let Err(place) = self.voters.binary_search_by_key(&voter.id, |it| it.id) else {
            let message = format!(
                "The voter id for {key} is already part of the set of voters {}.",
                self.voter_keys()
            );
            return Err(ErrorKind::DuplicateVoter.saying(message));
        };
        let is_level = |(own, replica): (ReplicaKey, super::Replica)| {
            replica.is_controller && voter.directory_id == Some(own.directory_id)
        };
        if !answers {
            return Err(ErrorKind::Timeout.saying(
                "Aborted add voter operation for since API_VERSIONS returned an error BROKER_NOT_AVAILABLE",
            ));
        } else if !self.present_replica(voter.id).is_some_and(is_level) {
            let message =
                format!("Aborted add voter operation for {key} since it is lagging behind");
            return Err(ErrorKind::Timeout.saying(message));
        }
        env.record(EventKind::Quorum(QuorumEvent::VoterAdded(voter.id)), Cause::Operator);
        self.voters.insert(place, voter);
        self.append_record();
        Ok(())
    }

    /// `RemoveVoterHandler`. Kafka does not check that a majority is left, and the new set counts
    /// from the moment that it is written. If it has none, the request can only time out.
    pub(crate) fn remove_voter(&mut self, key: ReplicaKey, env: &mut Env) -> Result<(), ApiError> {
        self.check_is_dynamic("removing")?;
        let Some(place) =
            self.voters.iter().position(|it| it.is(key)).filter(|_| self.voters.len() > 1)
        else {
            let key = key_text(key.id, Some(key.directory_id));
            let message =
                format!("Cannot remove voter {key} from the set of voters {}", self.voter_keys());
            return Err(ErrorKind::VoterNotFound.saying(message));
        };
        self.voters.remove(place);
        self.append_record();
        env.record(EventKind::Quorum(QuorumEvent::VoterRemoved(key.id)), Cause::Operator);
        self.check_leader(HAND_OVER_TIME, Cause::Operator, env);
        match self.has_majority() {
            true => Ok(()),
            false => Err(ErrorKind::Timeout.saying("The request timed out.")),
        }
    }

    /// Checks that a static quorum can become dynamic, for which the leader must have heard each
    /// voter's directory id (`LeaderState.maybeAppendUpgradedKRaftVersion`).
    pub(crate) fn check_upgrade(&self) -> Result<(), ApiError> {
        if self.kind == QuorumKind::Dynamic || self.present_voters().count() == self.voters.len() {
            return Ok(());
        }
        let message = "Invalid upgrade of kraft.version to KRAFT_VERSION_1 because not all of the voters support it";
        Err(ErrorKind::InvalidUpdateVersion.saying(message))
    }

    /// Ties each voter to the disk that it has now, after [`Self::check_upgrade`].
    pub(crate) fn upgrade(&mut self) {
        for place in 0..self.voters.len() {
            let present = self.present_replica(self.voters[place].id);
            let stored = &mut self.voters[place].directory_id;
            *stored = stored.or(present.map(|(key, _)| key.directory_id));
        }
        // While the quorum was static, a voter's earlier disks counted as that voter.
        let voters = &self.voters;
        Rc::make_mut(&mut self.replicas)
            .retain(|&key, _| voters.iter().all(|it| it.id != key.id || it.is(key)));
        self.kind = QuorumKind::Dynamic;
    }
}
