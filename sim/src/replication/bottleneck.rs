//! What sets the pace of a copy.

use super::fetcher::{Queued, Route};
use super::{Link, Replication};
use crate::topic::PartitionKey;
use crate::{BrokerId, ByteRate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    LeaderThrottle,
    FollowerThrottle,
    LeaderNetwork,
    FollowerNetwork,
}

/// A budget that a copy draws on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bottleneck {
    pub limit: Limit,
    /// Whose budget it is.
    pub broker: BrokerId,
    pub budget: ByteRate,
    /// What steady traffic takes of it first.
    pub steady: ByteRate,
    /// How many copies divide the rest, this one included.
    pub copies: u64,
}

impl Bottleneck {
    /// One copy's even share of what is left. To end, a copy needs more than the write rate.
    pub fn share(self) -> ByteRate {
        ByteRate((self.budget - self.steady).0 / self.copies.max(1))
    }
}

impl Replication {
    /// The tightest budget of a replica that is catching up from a working leader.
    pub(crate) fn bottleneck(&self, key: PartitionKey, follower: BrokerId) -> Option<Bottleneck> {
        let (Route { leader, .. }, own) =
            self.queued().find(|(route, copy)| route.follower == follower && copy.key == key)?;
        let (outgoing, incoming) =
            (&self.networks[leader].outgoing, &self.networks[follower].incoming);
        let throttle = |link: &Link, applies: bool| {
            Some((link.quota.limit().filter(|_| applies)?, link.quota.steady()))
        };
        let network = |link: &Link| Some((link.bandwidth(), link.steady()));
        let budgets = [
            (Limit::LeaderThrottle, leader, throttle(outgoing, own.throttled().as_leader)),
            (Limit::FollowerThrottle, follower, throttle(incoming, own.throttled().as_follower)),
            (Limit::LeaderNetwork, leader, network(outgoing)),
            (Limit::FollowerNetwork, follower, network(incoming)),
        ];
        let bottlenecks = budgets.into_iter().filter_map(|(limit, broker, rates)| {
            let (budget, steady) = rates?;
            let draws_on_it = |(route, copy): &(Route, &Queued)| match limit {
                Limit::LeaderThrottle => route.leader == leader && copy.listed.as_leader,
                Limit::FollowerThrottle => route.follower == follower && copy.listed.as_follower,
                Limit::LeaderNetwork => route.leader == leader,
                Limit::FollowerNetwork => route.follower == follower,
            };
            let copies = self.queued().filter(draws_on_it).count() as u64;
            Some(Bottleneck { limit, broker, budget, steady, copies })
        });
        bottlenecks.min_by_key(|bottleneck| bottleneck.share())
    }
}
