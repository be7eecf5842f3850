//! Consumer groups: who coordinates them, who is in them, and who reads what.

use std::collections::BTreeMap;

use crate::OFFSETS_TOPIC;
use crate::limits::MOST_MEMBERS;
use crate::spec::GroupSpec;
use crate::topic::{PartitionKey, TopicSlot};
use crate::{
    ApiError, BrokerId, ByteRate, Cause, Cluster, ErrorKind, NewTopic, PartitionIndex, Placement,
    SpecError, Uuid,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    /// By member id, which is the order in which partitions are dealt out.
    pub members: BTreeMap<String, Member>,
    /// The members that run by themselves, when they run.
    pub application: Option<GroupSpec>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub client_id: String,
    pub host: String,
    pub topics: Vec<String>,
    /// Part of the group's application, and not a tool that someone runs.
    pub steady: bool,
}

impl Group {
    /// Kafka's range assignor: each subscriber gets a stretch, and the first ones one more.
    pub(crate) fn owner(
        &self,
        topic: &str,
        index: PartitionIndex,
        of: usize,
    ) -> Option<(&str, &Member)> {
        let subscribers =
            || self.members.iter().filter(|(_, m)| m.topics.iter().any(|t| t == topic));
        let count = subscribers().count();
        let (each, with_extra) = (of.checked_div(count)?, of % count);
        let index = index.0 as usize;
        let place = match index.checked_sub(with_extra * (each + 1)) {
            None => index / (each + 1),
            Some(beyond) => with_extra + beyond / each,
        };
        subscribers().nth(place).map(|(id, member)| (id.as_str(), member))
    }
}

/// `String.hashCode()`
fn java_hash(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}

fn hyphenated(Uuid(id): Uuid) -> String {
    let hex = format!("{id:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

impl Cluster {
    /// The partition of `__consumer_offsets` that holds a group's state.
    pub(crate) fn home_of_group(&self, group: &str) -> Option<PartitionKey> {
        let topic = self.topics.slot(OFFSETS_TOPIC)?;
        let count = self.topics.topic(topic).partitions.len() as i32;
        Some(PartitionKey {
            topic,
            index: PartitionIndex(java_hash(group).checked_abs().unwrap_or(0) % count),
        })
    }

    /// The leader of the group's home, if it is in service and can store commits.
    pub(crate) fn working_coordinator(&self, group: &str) -> Option<BrokerId> {
        let home = self.topics.partition(self.home_of_group(group)?);
        home.working_leader.filter(|_| !home.is_under_min_isr())
    }

    /// The first request about any group creates the topic, if there are brokers enough.
    pub(crate) fn ensure_offsets_topic(&mut self) -> Result<(), ApiError> {
        if self.topics.slot(OFFSETS_TOPIC).is_some() {
            return Ok(());
        }
        let config = [
            ("cleanup.policy", "compact"),
            ("compression.type", "producer"),
            ("segment.bytes", "104857600"),
        ];
        let topic = NewTopic {
            name: OFFSETS_TOPIC.to_owned(),
            placement: Placement::Automatic {
                partitions: Some(self.settings.offsets_partitions),
                replication_factor: Some(self.settings.offsets_replication_factor),
            },
            config: config.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        };
        self.create_topic(&topic, Cause::AutoCreation)
    }

    pub(crate) fn add_member(&mut self, group: &str, member: Member) -> String {
        let id = format!("{}-{}", member.client_id, hyphenated(self.random.uuid()));
        self.clients.groups.entry(group.to_owned()).or_default().members.insert(id.clone(), member);
        id
    }

    pub(crate) fn load_group(&mut self, spec: &GroupSpec) -> Result<(), SpecError> {
        if self.clients.groups.contains_key(&spec.name) {
            return Err(SpecError("it is described twice".into()));
        }
        if spec.members > MOST_MEMBERS {
            return Err(SpecError(format!("a group has at most {MOST_MEMBERS} members")));
        }
        self.ensure_offsets_topic()
            .map_err(|error| SpecError(format!("{OFFSETS_TOPIC}: {error}")))?;
        let group = Group { members: BTreeMap::new(), application: Some(spec.clone()) };
        self.clients.groups.insert(spec.name.clone(), group);
        for topic in &spec.topics {
            let slot = self
                .topics
                .slot(topic)
                .ok_or_else(|| SpecError(format!("there is no topic {topic}")))?;
            self.place_readers(spec, slot);
        }
        self.run_application(spec);
        Ok(())
    }

    fn place_readers(&mut self, spec: &GroupSpec, topic: TopicSlot) {
        let (now, count) = (self.now, self.topics.topic(topic).partitions.len() as u64);
        for key in self.topics.keys_of(topic) {
            self.update_partition(key, Cause::Operator, |partition| {
                let position = partition.log.end(now).position - crate::Bytes(spec.lag.0 / count);
                partition.commit(&spec.name, partition.log.point_at(position, now).offset, now);
            });
        }
    }

    fn run_application(&mut self, spec: &GroupSpec) {
        for number in 1..=spec.members {
            let client_id = format!("consumer-{}-{number}", spec.name);
            let (host, topics) =
                (format!("10.0.{}.{}", 2 + number / 200, 10 + number % 200), spec.topics.clone());
            self.add_member(&spec.name, Member { client_id, host, topics, steady: true });
        }
    }

    /// Starts or stops the consumers that the cluster's description gives a group.
    pub fn set_group_running(
        &mut self,
        name: &str,
        running: bool,
    ) -> Result<(), crate::FaultError> {
        let group = self.clients.groups.get_mut(name);
        let described = group.and_then(|group| Some((group.application.clone()?, group)));
        let (mut spec, group) =
            described.ok_or_else(|| crate::FaultError::NoSuchGroup(name.to_owned()))?;
        if group.members.values().any(|member| member.steady) != running {
            group.members.retain(|_, member| !member.steady);
            if running {
                spec.members = spec.members.max(1);
                self.run_application(&spec);
            }
            self.rebalanced(name);
        }
        Ok(())
    }

    pub(crate) fn rebalanced(&mut self, name: &str) {
        let members = self.clients.groups.get(name).map_or(0, |group| group.members.len() as u32);
        let event = crate::GroupEvent::Rebalanced { members };
        self.record(crate::EventKind::Group(name.to_owned(), event), Cause::Operator);
        self.reshare();
    }

    /// How fast each group's steady members could read a partition.
    pub(super) fn reading_capacities(&self, key: PartitionKey) -> Vec<(&str, ByteRate)> {
        let topic = self.topics.topic(key.topic);
        let count = topic.partitions.len();
        let groups = self.clients.groups.iter().filter_map(|(name, group)| {
            group.owner(&topic.name, key.index, count).filter(|(_, member)| member.steady)?;
            self.working_coordinator(name)?;
            let ample = ByteRate(topic.traffic.0 * 3 + 1_000_000);
            let rate = group.application.as_ref()?.rate.unwrap_or(ample);
            Some((name.as_str(), ByteRate(rate.0 / count as u64)))
        });
        groups.collect()
    }

    /// Where a request about a group must go.
    pub(crate) fn coordinator(&mut self, group: &str) -> Result<BrokerId, ApiError> {
        let home = self.ensure_offsets_topic().ok().and_then(|()| self.home_of_group(group));
        let leader = home.and_then(|key| self.topics.partition(key).state.leader);
        leader.ok_or(ErrorKind::CoordinatorNotAvailable.into())
    }
}
