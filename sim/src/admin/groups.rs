//! Calls that go to a group's coordinator, from its members and from operators.

use super::Admin;
use crate::clients::Member;
use crate::{ApiError, Cause, ErrorKind, EventKind, GroupEvent, GroupView, Offset, TopicPartition};

impl Admin<'_> {
    /// The groups whose coordinator is in service, sorted.
    pub fn list_groups(&self) -> Vec<GroupView<'_>> {
        self.cluster.groups().filter(|group| group.coordinator().is_some()).collect()
    }

    pub fn describe_group(&mut self, name: &str) -> Result<GroupView<'_>, ApiError> {
        self.reach_coordinator(name)?;
        let group = self.cluster.groups().find(|group| group.name() == name);
        group.ok_or_else(|| ErrorKind::GroupIdNotFound.saying(format!("Group {name} not found.")))
    }

    /// Adds a member, and returns its id. [`GroupView::members`] tells what it is to read.
    pub fn join_group(
        &mut self,
        group: &str,
        client_id: &str,
        host: &str,
        topics: Vec<String>,
    ) -> Result<String, ApiError> {
        self.reach_coordinator_to_write(group)?;
        let member =
            Member { client_id: client_id.into(), host: host.into(), topics, steady: false };
        let id = self.cluster.add_member(group, member);
        self.cluster.rebalanced(group);
        Ok(id)
    }

    /// This cannot fail: a member that cannot say goodbye is dropped all the same.
    pub fn leave_group(&mut self, group: &str, member_id: &str) {
        let members = self.cluster.clients.groups.get_mut(group).map(|group| &mut group.members);
        if members.and_then(|members| members.remove(member_id)).is_some() {
            self.cluster.rebalanced(group);
        }
    }

    /// Stores an offset for a member or, while the group is empty, for an operator.
    pub fn commit_offset(
        &mut self,
        group: &str,
        member_id: Option<&str>,
        partition: &TopicPartition,
        offset: Offset,
    ) -> Result<(), ApiError> {
        self.reach_coordinator_to_write(group)?;
        let cluster = &mut *self.cluster;
        let key = cluster.topics.key(partition).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        let members = &cluster.clients.groups.entry(group.to_owned()).or_default().members;
        match member_id {
            Some(id) if members.contains_key(id) => cluster.writes += 1,
            None if members.is_empty() => {
                let event = GroupEvent::OffsetReset { partition: partition.clone(), to: offset };
                cluster.record(EventKind::Group(group.to_owned(), event), Cause::Operator);
            }
            _ => return Err(ErrorKind::UnknownMemberId.into()),
        }
        let now = cluster.now;
        cluster.update_partition(key, Cause::Operator, |held| held.commit(group, offset, now));
        Ok(())
    }

    pub fn delete_offset(
        &mut self,
        group: &str,
        partition: &TopicPartition,
    ) -> Result<(), ApiError> {
        self.reach_coordinator_to_write(group)?;
        let cluster = &mut *self.cluster;
        let members = &cluster.clients.groups.get(group).ok_or(ErrorKind::GroupIdNotFound)?.members;
        let key = cluster.topics.key(partition).ok_or(ErrorKind::UnknownTopicOrPartition)?;
        if members.values().any(|member| member.topics.contains(&partition.topic)) {
            return Err(ErrorKind::GroupSubscribedToTopic.into());
        }
        let event = GroupEvent::OffsetDeleted { partition: partition.clone() };
        cluster.record(EventKind::Group(group.to_owned(), event), Cause::Operator);
        cluster.update_partition(key, Cause::Operator, |held| held.forget_reader(group));
        Ok(())
    }

    pub fn delete_group(&mut self, group: &str) -> Result<(), ApiError> {
        self.reach_coordinator_to_write(group)?;
        let cluster = &mut *self.cluster;
        if !cluster.clients.groups.get(group).ok_or(ErrorKind::GroupIdNotFound)?.members.is_empty()
        {
            return Err(ErrorKind::GroupNotEmpty.into());
        }
        cluster.clients.groups.remove(group);
        cluster.record(EventKind::Group(group.to_owned(), GroupEvent::Deleted), Cause::Operator);
        for key in cluster.topics.keys_where(|held| held.reader(group).is_some()) {
            cluster.update_partition(key, Cause::Operator, |held| held.forget_reader(group));
        }
        Ok(())
    }

    fn reach_coordinator(&mut self, group: &str) -> Result<(), ApiError> {
        let coordinator = self.cluster.coordinator(group)?;
        self.reach(coordinator)
    }

    fn reach_coordinator_to_write(&mut self, group: &str) -> Result<(), ApiError> {
        self.reach_coordinator(group)?;
        let working = self.cluster.working_coordinator(group);
        working.map(drop).ok_or(ErrorKind::CoordinatorNotAvailable.into())
    }
}
