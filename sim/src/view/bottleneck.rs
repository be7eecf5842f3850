//! What sets the pace of a copy.

use super::PartitionView;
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

impl PartitionView<'_> {
    /// The tightest budget of a replica that is catching up from a working leader.
    pub fn bottleneck(self, follower: BrokerId) -> Option<Bottleneck> {
        let cluster = self.cluster;
        let key = cluster.topics.key(&self.name())?;
        let copies = || cluster.replication.copies();
        let (route, own) =
            copies().find(|(route, copy)| route.follower == follower && copy.key == key)?;
        let (outgoing, incoming) =
            (&cluster.brokers[route.leader].outgoing, &cluster.brokers[follower].incoming);
        let throttled = |listed: bool, limit: Option<ByteRate>| limit.filter(|_| listed);
        let budgets = [
            (
                Limit::LeaderThrottle,
                throttled(own.throttled().as_leader, outgoing.quota.limit),
                outgoing.quota.steady(),
            ),
            (
                Limit::FollowerThrottle,
                throttled(own.throttled().as_follower, incoming.quota.limit),
                incoming.quota.steady(),
            ),
            (Limit::LeaderNetwork, Some(outgoing.bandwidth), outgoing.steady),
            (Limit::FollowerNetwork, Some(incoming.bandwidth), incoming.steady),
        ];
        let bottlenecks = budgets.into_iter().filter_map(|(limit, budget, steady)| {
            let on_leader = matches!(limit, Limit::LeaderThrottle | Limit::LeaderNetwork);
            let rivals = copies().filter(|(other, copy)| match limit {
                Limit::LeaderThrottle => other.leader == route.leader && copy.listed.as_leader,
                Limit::FollowerThrottle => other.follower == follower && copy.listed.as_follower,
                Limit::LeaderNetwork => other.leader == route.leader,
                Limit::FollowerNetwork => other.follower == follower,
            });
            let broker = if on_leader { route.leader } else { follower };
            Some(Bottleneck {
                limit,
                broker,
                budget: budget?,
                steady,
                copies: rivals.count() as u64,
            })
        });
        bottlenecks.min_by_key(|bottleneck| bottleneck.share())
    }
}
