//! Carrying what clients do to the partitions that they do it to.

use std::time::Duration;

use super::{Cluster, Endpoint, Parts};
use crate::clients::{Member, TopicClients, offsets_topic};
use crate::node::check_disks_soon;
use crate::topic::PartitionKey;
use crate::{
    Acks, ApiError, Batch, BrokerId, ByteRate, Bytes, Cause, ErrorKind, EventKind, FaultError,
    OFFSETS_TOPIC, Offset, Receipt, TopicEvent, TopicPartition,
};

impl Cluster {
    /// Sets what producers steadily write to a topic, spread evenly over its partitions.
    pub fn set_traffic(&mut self, topic: &str, rate: ByteRate) -> Result<(), FaultError> {
        let unknown = || FaultError::NoSuchTopic(topic.to_owned());
        let slot = self.metadata().slot(topic).ok_or_else(unknown)?;
        TopicClients::check_traffic(rate)?;
        if self.clients.topic(slot).traffic() != rate {
            self.clients.set_traffic(slot, rate);
            let event = EventKind::Topic(topic.to_owned(), TopicEvent::TrafficSet(rate));
            self.env.record(event, Cause::Operator);
            self.refresh_topic(slot, Cause::Operator);
            self.reshare();
            check_disks_soon(&mut self.env);
        }
        Ok(())
    }

    /// Starts or stops the consumers that the cluster's description gives a group.
    pub fn set_group_running(&mut self, name: &str, running: bool) -> Result<(), FaultError> {
        if self.clients.set_running(name, running, &mut self.env)? {
            self.reshare();
        }
        Ok(())
    }

    /// Shares networks and quotas out anew among the steady clients of all partitions.
    pub(super) fn reshare(&mut self) {
        let shares = self.clients.shares(self.as_clients_see_it());
        for key in self.metadata().keys().collect::<Vec<_>>() {
            if let Some(allotment) = self.clients.allotment(key, &shares, self.as_clients_see_it())
            {
                self.update_partition(
                    key,
                    Cause::Operator,
                    |Parts { replication, clients, cx }| {
                        clients.allot(key, &allotment, replication.partition(key), cx.env.now());
                    },
                );
            }
        }
        self.clients.finish_reshare(&mut self.env);
    }

    /// Appends what a partition's working leader has accepted.
    pub(crate) fn append(
        &mut self,
        key: PartitionKey,
        batch: &Batch,
        count: u64,
        acks: Acks,
    ) -> Receipt {
        self.writes += 1;
        self.update_partition(key, Cause::Operator, |parts| {
            parts.replication.append(key, batch, count, acks, &mut parts.cx)
        })
    }

    pub(crate) fn charge_client(
        &mut self,
        broker: BrokerId,
        client_id: &str,
        size: Bytes,
    ) -> Duration {
        let Parts { clients, cx, .. } = self.parts();
        clients.charge(broker, client_id, size, cx.metadata.quotas(), cx.env.now())
    }

    /// The node that gets the first request about any group has the topic created.
    pub(crate) fn ensure_offsets_topic(&mut self, asked: Endpoint) -> Result<(), ApiError> {
        if self.metadata().slot(OFFSETS_TOPIC).is_some() {
            return Ok(());
        }
        let topic = offsets_topic(self.settings_at(asked));
        self.ask_controller(|controller, env| {
            controller.create_topic(&topic, Cause::AutoCreation, env)
        })
    }

    pub(crate) fn join_group(&mut self, group: &str, member: Member) -> String {
        let id = self.clients.join(group, member, &mut self.env);
        self.reshare();
        id
    }

    pub(crate) fn leave_group(&mut self, group: &str, member_id: &str) {
        if self.clients.leave(group, member_id, &mut self.env) {
            self.reshare();
        }
    }

    pub(crate) fn commit_offset(
        &mut self,
        group: &str,
        member_id: Option<&str>,
        partition: &TopicPartition,
        offset: Offset,
    ) -> Result<(), ApiError> {
        let key = self.metadata().key(partition).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        self.clients.accept_commit(group, member_id, partition, offset, &mut self.env)?;
        // An operator's commit is an event instead.
        self.writes += u64::from(member_id.is_some());
        self.store_offset(key, group, offset);
        Ok(())
    }

    pub(crate) fn delete_offset(
        &mut self,
        group: &str,
        partition: &TopicPartition,
    ) -> Result<(), ApiError> {
        let Parts { clients, cx, .. } = self.parts();
        let key = clients.accept_offset_deletion(group, partition, cx.metadata, cx.env)?;
        self.forget_offset(key, group);
        Ok(())
    }

    pub(crate) fn delete_group(&mut self, group: &str) -> Result<(), ApiError> {
        self.clients.delete_group(group, &mut self.env)?;
        let has_offset = |&key: &PartitionKey| self.clients.partition(key).reader(group).is_some();
        for key in self.metadata().keys().filter(has_offset).collect::<Vec<_>>() {
            self.forget_offset(key, group);
        }
        Ok(())
    }

    pub(super) fn store_offset(&mut self, key: PartitionKey, group: &str, offset: Offset) {
        self.update_partition(key, Cause::Operator, |Parts { replication, clients, cx }| {
            clients.store_offset(key, group, offset, replication.partition(key), cx.env.now());
        });
    }

    fn forget_offset(&mut self, key: PartitionKey, group: &str) {
        self.update_partition(key, Cause::Operator, |parts| {
            parts.clients.forget_offset(key, group)
        });
    }
}
