//! Editing a partition, so that every part stays true to it.

use super::{Cluster, Parts};
use crate::clients::Brokers;
use crate::controller::TopicMetadata;
use crate::prefetch::{GROUP, Hop, prefetch_group};
use crate::replication::Withdrawn;
use crate::topic::{PartitionKey, TopicSlot};
use crate::{BrokerId, Cause, Metered, OFFSETS_TOPIC, TRANSACTIONS_TOPIC};

/// A cluster with fewer partitions is mostly in the processor's cache anyway.
const LARGE_CLUSTER: usize = 5_000;
/// With fewer nodes, what is kept about them stays in the cache too.
const MANY_NODES: usize = 300;

impl Cluster {
    /// The only way in which a partition's log, replicas or clients change, apart from a fetch.
    ///
    /// Between two edits everything about a partition is a rate. So an edit closes the books on
    /// the old rates, and opens them on the new:
    ///
    /// 1. The clients write down how far they have come. They read up to the high watermark of
    ///    the past, so this comes before that is written down too.
    /// 2. Replication takes the partition's flows off the links and its followers out of the
    ///    queues, while it can still tell what it had put there.
    /// 3. The edit is made.
    /// 4. The brokers follow the metadata: they create and retire replicas, the leader takes over,
    ///    and the followers truncate to its log.
    /// 5. The clients set their rates, which depend on who now leads and who is in sync.
    /// 6. Replication puts the partition back under that load. A backlog that lands here moves
    ///    the log's end, so only now is it known how far the followers have to fetch.
    /// 7. Timers are set for what may follow: a reshare, which looks at the links' new load, and
    ///    elections.
    /// 8. The leader asks for a follower that has caught up to join the ISR. That is another edit,
    ///    so it comes last, when the partition is whole again.
    pub(super) fn update_partition<T>(
        &mut self,
        key: PartitionKey,
        cause: Cause,
        edit: impl FnOnce(&mut Parts<'_>) -> T,
    ) -> T {
        let withdrawn = self.begin_update(key);
        let result = edit(&mut self.parts());
        self.finish_update(key, withdrawn, cause);
        result
    }

    fn begin_update(&mut self, key: PartitionKey) -> Withdrawn {
        self.clients.settle(key, self.replication.partition(key), self.env.now());
        self.replication.withdraw(key, &mut self.env)
    }

    fn finish_update(&mut self, key: PartitionKey, withdrawn: Withdrawn, cause: Cause) {
        let Parts { replication, clients, mut cx } = self.parts();
        if let Some(lost) = replication.reconcile(&withdrawn, cause, &mut cx) {
            clients.count_lost(key, lost);
        }
        let load = clients.serve(key, replication.partition(key), cx.env.now());
        replication.enrol(withdrawn, load, &mut cx);
        clients.plan_reshare(
            key,
            Brokers { metadata: cx.metadata, nodes: cx.nodes, replication },
            cx.env,
        );
        clients.plan_waiting_transactions(cx.env);
        self.door.controller().plan_elections(key, &mut self.env);
        // The edit that adds one follower comes back here for the next.
        if let Some(follower) = self.replication.partition(key).follower_to_add(self.metadata()) {
            self.expand_isr(key, follower);
        }
    }

    /// A loop over `items` that [prefetches](crate::prefetch). `key_of` tells which partition one
    /// will edit.
    pub(super) fn edit_each<T>(
        &mut self,
        items: Vec<T>,
        key_of: impl Fn(&T) -> Option<PartitionKey>,
        mut edit: impl FnMut(&mut Self, T),
    ) {
        let is_large = self.metadata().partition_count() >= LARGE_CLUSTER;
        let mut items = items.into_iter();
        while items.len() > 0 {
            if is_large && items.len() > 1 {
                let keys = items.as_slice().iter().take(GROUP).filter_map(&key_of);
                // Only a partition that exists has pointers to follow.
                let keys = keys.filter(|&key| self.replication.has_partition(key));
                prefetch_group(keys, |key, hop| self.prefetch(key, hop));
            }
            items.by_ref().take(GROUP).for_each(|item| edit(self, item));
        }
    }

    #[inline]
    fn prefetch(&self, key: PartitionKey, hop: Hop) {
        self.metadata().prefetch(key, hop);
        self.replication.prefetch(key, hop);
        self.clients.prefetch(key, hop);
        if self.nodes.ids().len() >= MANY_NODES {
            self.metadata().prefetch_brokers(key, hop);
            self.replication.prefetch_brokers(key, hop, &self.nodes);
        }
    }

    /// Has the leader ask for a follower to join the ISR. Returns whether the controller heard.
    pub(super) fn expand_isr(&mut self, key: PartitionKey, follower: BrokerId) -> bool {
        let leader = self.replication.partition(key).working_leader();
        let leader = leader.expect("only a working leader sees a follower catch up");
        let is_heard =
            self.tell_controller(leader, |controller, _| controller.expand_isr(key, follower));
        self.replication.mark(leader, Metered::IsrExpands, is_heard.into(), self.env.now());
        is_heard
    }

    /// Brings a partition into line with what has changed around it.
    pub(super) fn refresh_partition(&mut self, key: PartitionKey, cause: Cause) {
        self.update_partition(key, cause, |_| ());
    }

    pub(super) fn refresh_topic(&mut self, slot: TopicSlot, cause: Cause) {
        for key in self.metadata().keys_of(slot) {
            self.refresh_partition(key, cause);
        }
    }

    /// Refreshes what a broker holds or is meant to. Call it when the broker or one of its disks
    /// has come or gone.
    pub(super) fn refresh_partitions_of(&mut self, id: BrokerId, cause: Cause) {
        let metadata = self.metadata();
        let keys = metadata.in_order(metadata.assigned_to(id).chain(self.nodes[id].replicas()));
        self.edit_each(
            keys,
            |&key| Some(key),
            |cluster, key| cluster.refresh_partition(key, cause),
        );
    }

    pub(super) fn add_partitions(&mut self, slot: TopicSlot, cause: Cause) {
        let Parts { replication, clients, cx } = self.parts();
        let topic = cx.metadata.topic(slot);
        replication.add_partitions(slot, topic, cx.env.now());
        clients.grow_topic(slot, topic.partitions().len());
        // The old partitions too, since their share of the traffic shrinks.
        self.refresh_topic(slot, cause);
        // A group may be waiting for the new ones.
        if !self.clients.groups().is_empty() {
            self.reshare();
        }
    }

    pub(super) fn remove_topic(&mut self, slot: TopicSlot, topic: &TopicMetadata) {
        let Parts { replication, clients, mut cx } = self.parts();
        let readers = clients.groups_with_offsets_in(slot);
        clients.remove_topic(slot, cx.env.now());
        replication.remove_topic(slot, topic, &mut cx);
        match topic.name() {
            OFFSETS_TOPIC => self.lose_groups(),
            TRANSACTIONS_TOPIC => self.clients.forget_transactions(),
            _ => self.review_offsets_of(readers),
        }
        self.reshare();
    }
}
