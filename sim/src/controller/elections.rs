//! Elections that an operator or one of the controller's timers asks for.

use super::{PartitionState, Proposal};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{ApiError, Cause, Cluster, ErrorKind};

impl ElectionType {
    pub(crate) fn is_needed(self, state: &PartitionState) -> bool {
        match self {
            Self::Preferred => !state.has_preferred_leader(),
            Self::Unclean => state.leader.is_none(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElectionType {
    Preferred,
    Unclean,
}

impl Cluster {
    pub(crate) fn elect(
        &mut self,
        key: PartitionKey,
        election: ElectionType,
        cause: Cause,
    ) -> Result<(), ApiError> {
        if !election.is_needed(&self.topics.partition(key).state) {
            return Err(ErrorKind::ElectionNotNeeded.into());
        }
        if self.change_partition(key, &Proposal::Elect(election), cause) {
            return Ok(());
        }
        Err(match election {
            ElectionType::Preferred => ErrorKind::PreferredLeaderNotAvailable.into(),
            ElectionType::Unclean => ErrorKind::EligibleLeadersNotAvailable.into(),
        })
    }

    /// Arms the timers that might give this partition another leader. An election that fails can
    /// only succeed after the partition is touched again, which comes back here.
    pub(crate) fn plan_elections(&mut self, key: PartitionKey) {
        let (topic, partition) = self.topics.get(key);
        if let Some(period) = self.settings.rebalance_interval
            && ElectionType::Preferred.is_needed(&partition.state)
        {
            self.timers.set_next_turn(Timer::LeaderRebalance, period, self.now);
        }
        if topic.settings.unclean_election && ElectionType::Unclean.is_needed(&partition.state) {
            let period = self.settings.unclean_election_interval;
            self.timers.set_next_turn(Timer::UncleanElection, period, self.now);
        }
    }

    pub(crate) fn rebalance_leaders(&mut self) {
        let election = ElectionType::Preferred;
        for key in self.topics.keys_where(|partition| election.is_needed(&partition.state)) {
            self.change_partition(key, &Proposal::Elect(election), Cause::LeaderRebalance);
        }
    }

    pub(crate) fn revive_offline_partitions(&mut self, cause: Cause) {
        for key in self.topics.keys_where(|partition| partition.state.leader.is_none()) {
            self.change_partition(key, &Proposal::Reconsider, cause);
        }
    }
}
