//! The steady traffic that a partition puts on its brokers' links.

use super::{Context, Link, Network, Partition, Progress, Replication};
use crate::node::check_disks_sooner_by;
use crate::roster::Roster;
use crate::topic::PartitionKey;
use crate::{Batch, ByteRate, Timestamp};

/// What a partition's steady clients do to it, until its next edit.
pub(crate) struct SteadyLoad<'a> {
    /// The leader appends batches like this one.
    pub batch: &'a Batch,
    /// How many of them have been waiting, and arrive at once.
    pub backlog: u64,
    /// Zero unless the partition has a working leader, like `backlog` and `consumed`.
    pub produced: ByteRate,
    pub consumed: ByteRate,
}

impl Replication {
    pub(super) fn take_off_links(&mut self, key: PartitionKey, now: Timestamp) {
        let partition = &self.topics[key.topic][key.place()];
        partition.each_steady_flow(&mut self.networks, Link::remove_steady, now);
    }

    pub(super) fn put_on_links(
        &mut self,
        key: PartitionKey,
        load: SteadyLoad<'_>,
        cx: &mut Context<'_>,
    ) {
        let SteadyLoad { batch, backlog, produced, consumed } = load;
        let (partition, now) = (&mut self.topics[key.topic][key.place()], cx.env.now());
        debug_assert!(partition.working_leader.is_some() || (produced.0, backlog) == (0, 0));
        let writer = partition.writer(key, cx);
        if backlog > 0 {
            partition.log.append(batch, backlog, writer, now, now);
            check_disks_sooner_by(batch.size_times(backlog), cx.env);
        }
        partition.log.set_flow(produced, batch, writer, now);
        partition.consumed = consumed;
        partition.each_steady_flow(&mut self.networks, Link::add_steady, now);
    }
}

impl Partition {
    /// Applies each flow to the link that carries it: from the producer, to the consumers, and to
    /// each follower that has caught up. The flag says whether that link's throttle counts it.
    fn each_steady_flow(
        &self,
        networks: &mut Roster<Network>,
        apply: fn(&mut Link, ByteRate, bool, Timestamp),
        now: Timestamp,
    ) {
        let rate = self.log.flow();
        let Some(leader) = self.working_leader.filter(|_| rate > ByteRate(0)) else { return };
        apply(&mut networks[leader].incoming, rate, false, now);
        apply(&mut networks[leader].outgoing, self.consumed, false, now);
        self.each_caught_up_link(networks, |link, listed| apply(link, rate, listed, now));
    }

    /// Visits both ends of the route to each follower that has caught up, saying whether that end
    /// is listed for throttling.
    pub(super) fn each_caught_up_link(
        &self,
        networks: &mut Roster<Network>,
        mut visit: impl FnMut(&mut Link, bool),
    ) {
        for (route, listed, progress) in self.routes() {
            if let Progress::CaughtUp = progress {
                visit(&mut networks[route.leader].outgoing, listed.as_leader);
                visit(&mut networks[route.follower].incoming, listed.as_follower);
            }
        }
    }
}
