//! Leaders dropping followers from the ISR for lagging.

use crate::controller::Proposal;
use crate::partition::{Partition, Progress};
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::{BrokerId, Cause, Cluster};

/// The ISR members that are not keeping up with a working leader.
fn stragglers(partition: &Partition) -> impl Iterator<Item = BrokerId> {
    let is_level =
        |id| partition.replica(id).is_some_and(|replica| replica.progress == Progress::Level);
    let members = partition.state.isr.iter().copied();
    members.filter(move |&id| partition.working_leader.is_some() && !is_level(id))
}

impl Cluster {
    pub(super) fn plan_lag_check(&mut self, key: PartitionKey) {
        if stragglers(self.topics.partition(key)).next().is_some() {
            self.timers.set_next_turn(Timer::LagCheck, self.settings.max_lag / 2, self.now);
        }
    }

    /// A stuck follower of an idle partition stays, since it lacks nothing.
    pub(crate) fn expel_laggards(&mut self) {
        let now = self.now;
        for key in self.topics.keys_where(|partition| stragglers(partition).next().is_some()) {
            let partition = self.topics.partition(key);
            let lags = |&id: &BrokerId| {
                let (end, caught_up_at) = match partition.replica(id) {
                    Some(replica) => (replica.end(&partition.log, now), replica.caught_up_at(now)),
                    // The leader cannot see that a disk is lost. It goes by the last fetch.
                    None => {
                        let died = self.brokers[id].process_since;
                        (partition.log.first_written_from(died, now), died)
                    }
                };
                end != partition.log.end(now) && now.since(caught_up_at) > self.settings.max_lag
            };
            let laggards: Vec<BrokerId> = stragglers(partition).filter(lags).collect();
            if !laggards.is_empty() {
                self.change_partition(key, &Proposal::Expel(laggards), Cause::FellBehind);
            }
            self.plan_lag_check(key);
        }
    }
}
