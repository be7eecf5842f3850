//! The controller quorum, as it really is. Unlike its own description, this needs no leader.

use std::fmt;

use crate::quorum::Quorum;
use crate::spec::QuorumKind;
use crate::{BrokerId, Cluster, LeaderEpoch, Voter};

#[derive(Clone, Copy, Debug)]
pub struct QuorumView<'a>(&'a Quorum);

/// What a controller does in the quorum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QuorumRole {
    /// The active controller.
    Leader,
    Follower,
    /// A voter that has no leader.
    Candidate,
    /// It follows the log, but has no vote.
    Observer,
    /// It is down, frozen, still booting or estranged.
    Absent,
}

impl fmt::Display for QuorumRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Leader => "leader",
            Self::Follower => "follower",
            Self::Candidate => "candidate",
            Self::Observer => "observer",
            Self::Absent => "absent",
        })
    }
}

impl<'a> QuorumView<'a> {
    pub fn kind(self) -> QuorumKind {
        self.0.kind()
    }

    /// The active controller.
    pub fn leader(self) -> Option<BrokerId> {
        self.0.leader()
    }

    /// That of the leader, or of the last one.
    pub fn epoch(self) -> LeaderEpoch {
        self.0.epoch()
    }

    /// Sorted by id. There are none until a formatted controller has started.
    pub fn voters(self) -> &'a [Voter] {
        self.0.voters()
    }

    /// The voters whose node is up, with the disk by which the quorum knows it.
    pub fn present_voters(self) -> impl Iterator<Item = &'a Voter> {
        self.voters().iter().filter(move |voter| self.0.is_voting(voter.id))
    }

    /// How many voters must be present for there to be a leader.
    pub fn majority(self) -> usize {
        self.voters().len() / 2 + 1
    }
}

impl Cluster {
    pub fn controller_quorum(&self) -> QuorumView<'_> {
        QuorumView(self.quorum())
    }
}
