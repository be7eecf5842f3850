//! Calls that go to a group's coordinator, from its members and from operators.

use super::{Admin, Routing};
use crate::clients::Member;
use crate::{ApiError, Endpoint, ErrorKind, GroupView, Offset, TopicPartition};

impl Admin<'_> {
    /// The groups whose coordinator is in service, sorted. A single node lists only its own.
    pub fn list_groups(&self) -> Vec<GroupView<'_>> {
        let is_asked =
            |id| self.routing == Routing::ByMetadata || self.endpoint == Endpoint::Broker(id);
        self.cluster.groups().filter(|group| group.coordinator().is_some_and(is_asked)).collect()
    }

    pub fn describe_group(&mut self, name: &str) -> Result<GroupView<'_>, ApiError> {
        self.send_to_coordinator(name)?;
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
        self.send_to_coordinator_to_write(group)?;
        Ok(self.cluster.join_group(group, Member::tool(client_id, host, topics)))
    }

    /// This cannot fail: a member that cannot say goodbye is dropped all the same.
    pub fn leave_group(&mut self, group: &str, member_id: &str) {
        self.cluster.leave_group(group, member_id);
    }

    /// Stores an offset for a member or, while the group is empty, for an operator.
    pub fn commit_offset(
        &mut self,
        group: &str,
        member_id: Option<&str>,
        partition: &TopicPartition,
        offset: Offset,
    ) -> Result<(), ApiError> {
        self.send_to_coordinator_to_write(group)?;
        self.cluster.commit_offset(group, member_id, partition, offset)
    }

    pub fn delete_offset(
        &mut self,
        group: &str,
        partition: &TopicPartition,
    ) -> Result<(), ApiError> {
        self.send_to_coordinator_to_write(group)?;
        self.cluster.delete_offset(group, partition)
    }

    pub fn delete_group(&mut self, group: &str) -> Result<(), ApiError> {
        self.send_to_coordinator_to_write(group)?;
        self.cluster.delete_group(group)
    }

    fn send_to_coordinator(&mut self, group: &str) -> Result<(), ApiError> {
        let unavailable = ErrorKind::CoordinatorNotAvailable;
        self.cluster.ensure_offsets_topic(self.endpoint).map_err(|_| unavailable)?;
        let coordinator = self.cluster.as_clients_see_it().coordinator(group);
        self.send_to_holder(coordinator, unavailable, ErrorKind::NotCoordinator)
    }

    fn send_to_coordinator_to_write(&mut self, group: &str) -> Result<(), ApiError> {
        self.send_to_coordinator(group)?;
        match self.cluster.as_clients_see_it().can_store_commits(group) {
            true => Ok(()),
            false => Err(ErrorKind::CoordinatorNotAvailable.into()),
        }
    }
}
