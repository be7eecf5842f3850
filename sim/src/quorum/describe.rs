//! The quorum as its leader sees it (`DescribeQuorum`, KIP-836).

use std::time::Duration;

use super::{Quorum, Replica, ReplicaKey, Voter};
use crate::{BrokerId, LeaderEpoch, Listener, Offset, Timestamp, Uuid};

/// How long a leader remembers an observer that has stopped fetching
/// (`LeaderState.OBSERVER_SESSION_TIMEOUT_MS`).
const OBSERVER_SESSION: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuorumDescription {
    pub leader: BrokerId,
    pub epoch: LeaderEpoch,
    pub high_watermark: Offset,
    /// Both are sorted by id.
    pub voters: Vec<QuorumReplica>,
    /// Brokers, and controllers that have no vote.
    pub observers: Vec<QuorumReplica>,
}

/// One copy of the metadata log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuorumReplica {
    pub id: BrokerId,
    /// The voters of a static quorum have none.
    pub directory_id: Option<Uuid>,
    /// The listener of the voter that has this id.
    pub listener: Option<Listener>,
    /// Its log's end, and when it last fetched. A leader knows nothing of a voter that has been
    /// absent since the election.
    pub progress: Option<(Offset, Timestamp)>,
}

impl Quorum {
    /// `None` while there is no leader.
    pub(crate) fn describe(&self, now: Timestamp) -> Option<QuorumDescription> {
        let (leader, end) = (self.leader()?, self.end(now));
        let progress = |replica: Replica| match replica.is_present {
            true => Some((end, now)),
            false => Some((replica.end, replica.last_fetch?)),
        };
        let of_voter = |voter: &Voter| {
            let own = self.replicas_of(voter.id).filter(|&(key, _)| voter.is(key));
            QuorumReplica {
                id: voter.id,
                directory_id: voter.directory_id,
                listener: Some(voter.listener.clone()),
                progress: own.filter_map(|(_, it)| progress(it)).max_by_key(|&(_, at)| at),
            }
        };
        let of_observer = |(&key, &replica): (&ReplicaKey, &Replica)| {
            let namesake = self.voters.iter().find(|voter| voter.id == key.id);
            let progress = progress(replica).filter(|&(_, at)| now.since(at) < OBSERVER_SESSION);
            (progress.is_some() && !namesake.is_some_and(|voter| voter.is(key))).then(|| {
                QuorumReplica {
                    id: key.id,
                    directory_id: Some(key.directory_id),
                    listener: namesake.map(|voter| voter.listener.clone()),
                    progress,
                }
            })
        };
        Some(QuorumDescription {
            leader,
            epoch: self.epoch,
            high_watermark: end,
            voters: self.voters.iter().map(of_voter).collect(),
            observers: self.replicas.iter().filter_map(of_observer).collect(),
        })
    }
}
