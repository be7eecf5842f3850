//! Creating, growing, describing and deleting topics.

use std::collections::BTreeMap;

use super::Admin;
use crate::controller::placement::{Candidate, place};
use crate::topic::Topic;
use crate::{
    ApiError, BrokerId, Cause, ErrorKind, NewTopic, Node, PartitionState, Placement, Uuid,
};

#[derive(Clone, Debug, PartialEq)]
pub struct TopicDescription {
    pub name: String,
    pub id: Uuid,
    pub internal: bool,
    /// In the order of their numbers.
    pub partitions: Vec<PartitionState>,
}

impl From<&Topic> for TopicDescription {
    fn from(topic: &Topic) -> Self {
        Self {
            name: topic.name.clone(),
            id: topic.id,
            internal: topic.is_internal(),
            partitions: topic.partitions.iter().map(|partition| partition.state.clone()).collect(),
        }
    }
}

impl Admin<'_> {
    /// Topic names, sorted.
    pub fn list_topics(&self, include_internal: bool) -> Vec<String> {
        let topics = self.cluster.topics.iter();
        let wanted = topics.filter(|topic| include_internal || !topic.is_internal());
        wanted.map(|topic| topic.name.clone()).collect()
    }

    pub fn describe_topic(&self, name: &str) -> Result<TopicDescription, ApiError> {
        Ok(self.cluster.topics.named(name).ok_or(ErrorKind::UnknownTopicOrPartition)?.into())
    }

    pub fn describe_topic_by_id(&self, id: Uuid) -> Result<TopicDescription, ApiError> {
        let topic = self.cluster.topics.iter().find(|topic| topic.id == id);
        Ok(topic.ok_or(ErrorKind::UnknownTopicId)?.into())
    }

    pub fn create_topic(&mut self, topic: &NewTopic) -> Result<(), ApiError> {
        self.cluster.create_topic(topic, Cause::Operator)
    }

    /// What a producer's request for a missing topic does: create it, if the brokers allow that.
    pub fn auto_create_topic(&mut self, name: &str) -> Result<(), ApiError> {
        if !self.cluster.settings.auto_create_topics {
            return Err(ErrorKind::UnknownTopicOrPartition.into());
        }
        let placement = Placement::Automatic { partitions: None, replication_factor: None };
        let topic = NewTopic { name: name.to_owned(), placement, config: BTreeMap::new() };
        self.cluster.create_topic(&topic, Cause::AutoCreation)
    }

    /// Grows a topic to `count` partitions; `assignment` covers the new ones only.
    pub fn create_partitions(
        &mut self,
        topic: &str,
        count: i32,
        assignment: Option<&[Vec<BrokerId>]>,
    ) -> Result<(), ApiError> {
        self.cluster.grow_topic(topic, count, assignment)
    }

    pub fn delete_topic(&mut self, name: &str) -> Result<(), ApiError> {
        self.cluster.delete_topic(name)
    }
}

/// Spreads partitions over `nodes` as the controller would; the same `seed` gives the same result.
pub fn propose_placement(
    nodes: &[Node],
    partitions: usize,
    replication_factor: usize,
    seed: u64,
) -> Result<Vec<Vec<BrokerId>>, ApiError> {
    let candidates = nodes.iter().map(|node| Candidate {
        id: node.id,
        rack: node.rack.as_deref(),
        fenced: node.fenced,
    });
    place(candidates, partitions, replication_factor, &mut crate::random::Random::new(seed))
}
