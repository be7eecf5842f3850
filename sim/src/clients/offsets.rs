//! The offsets that groups commit, and who may change them (`OffsetMetadataManager`).

use super::{Clients, PartitionClients, Reader};
use crate::controller::Metadata;
use crate::env::Env;
use crate::replication::Partition;
use crate::topic::PartitionKey;
use crate::{ApiError, Cause, ErrorKind, EventKind, GroupEvent, Offset, Timestamp, TopicPartition};

impl PartitionClients {
    pub(crate) fn reader(&self, group: &str) -> Option<&Reader> {
        self.readers.iter().find(|reader| &*reader.group == group)
    }
}

impl Clients {
    /// Takes an offset from a member or, while the group is empty, from an operator. The caller
    /// must then store it.
    pub(crate) fn accept_commit(
        &mut self,
        group: &str,
        member_id: Option<&str>,
        partition: &TopicPartition,
        offset: Offset,
        env: &mut Env,
    ) -> Result<(), ApiError> {
        let members = self.groups.entry(group.to_owned()).or_default().members();
        match member_id {
            Some(id) if members.contains_key(id) => Ok(()),
            None if members.is_empty() => {
                let event = GroupEvent::OffsetReset { partition: partition.clone(), to: offset };
                env.record(EventKind::Group(group.to_owned(), event), Cause::Operator);
                Ok(())
            }
            _ => Err(ErrorKind::UnknownMemberId.into()),
        }
    }

    /// Agrees to delete an offset in a topic that no member reads (KIP-496). The caller must then
    /// have the partition forget it.
    pub(crate) fn accept_offset_deletion(
        &self,
        group: &str,
        partition: &TopicPartition,
        metadata: &Metadata,
        env: &mut Env,
    ) -> Result<PartitionKey, ApiError> {
        let members = self.groups.get(group).ok_or(ErrorKind::GroupIdNotFound)?.members();
        let key = metadata.key(partition).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        if members.values().any(|member| member.reads(&partition.topic)) {
            return Err(ErrorKind::GroupSubscribedToTopic.into());
        }
        let event = GroupEvent::OffsetDeleted { partition: partition.clone() };
        env.record(EventKind::Group(group.to_owned(), event), Cause::Operator);
        Ok(key)
    }

    /// Has a group read on from `offset` in a settled partition.
    pub(crate) fn store_offset(
        &mut self,
        key: PartitionKey,
        group: &str,
        offset: Offset,
        partition: &Partition,
        now: Timestamp,
    ) {
        let mut reader = Reader::at(group, offset, partition, now);
        if let Some(old) = self.partition(key).reader(group) {
            reader.capacity = old.capacity;
        }
        self.forget_offset(key, group);
        self.partition_mut(key).readers.push(reader);
    }

    pub(crate) fn forget_offset(&mut self, key: PartitionKey, group: &str) {
        self.partition_mut(key).readers.retain(|reader| &*reader.group != group);
    }
}
