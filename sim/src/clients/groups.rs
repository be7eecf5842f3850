//! Consumer groups: who coordinates them, who is in them, and who reads what.

use std::collections::BTreeMap;

use super::{Brokers, Clients};
use crate::config::BrokerSettings;
use crate::env::Env;
use crate::error::ensure;
use crate::limits::MOST_MEMBERS;
use crate::spec::GroupSpec;
use crate::topic::PartitionKey;
use crate::{
    ApiError, BrokerId, ByteRate, Cause, ErrorKind, EventKind, FaultError, GroupEvent, NewTopic,
    OFFSETS_TOPIC, PartitionIndex, Placement, SpecError, Uuid,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    /// By member id, which is the order in which partitions are dealt out.
    members: BTreeMap<String, Member>,
    /// The members that run by themselves, when they run.
    application: Option<GroupSpec>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    client_id: String,
    host: String,
    topics: Vec<String>,
    /// Part of the group's application, and not a tool that someone runs.
    steady: bool,
}

impl Member {
    /// A tool that someone runs, which fetches and commits for itself.
    pub(crate) fn tool(client_id: &str, host: &str, topics: Vec<String>) -> Self {
        Self { client_id: client_id.into(), host: host.into(), topics, steady: false }
    }

    pub(crate) fn client_id(&self) -> &str {
        &self.client_id
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(super) fn reads(&self, topic: &str) -> bool {
        self.topics.iter().any(|name| name == topic)
    }
}

impl Group {
    pub(crate) fn members(&self) -> &BTreeMap<String, Member> {
        &self.members
    }

    /// The member that reads one of a topic's `of` partitions. By Kafka's `RangeAssignor`, each
    /// subscriber gets a stretch, and the first ones one more.
    pub(crate) fn owner(
        &self,
        topic: &str,
        index: PartitionIndex,
        of: usize,
    ) -> Option<(&str, &Member)> {
        let subscribers = || self.members.iter().filter(|(_, member)| member.reads(topic));
        let count = subscribers().count();
        let (each, with_extra) = (of.checked_div(count)?, of % count);
        let index = index.0 as usize;
        let place = match index.checked_sub(with_extra * (each + 1)) {
            None => index / (each + 1),
            Some(beyond) => with_extra + beyond / each,
        };
        subscribers().nth(place).map(|(id, member)| (id.as_str(), member))
    }

    fn add(&mut self, member: Member, env: &mut Env) -> String {
        let id = format!("{}-{}", member.client_id, hyphenated(env.random.uuid()));
        self.members.insert(id.clone(), member);
        id
    }

    fn start_application(&mut self, spec: &GroupSpec, members: u32, env: &mut Env) {
        for number in 1..=members {
            let client_id = format!("consumer-{}-{number}", spec.name);
            let host = format!("10.0.{}.{}", 2 + number / 200, 10 + number % 200);
            self.add(Member { client_id, host, topics: spec.topics.clone(), steady: true }, env);
        }
    }

    /// A rebalance takes no time.
    fn report_rebalance(&self, name: &str, env: &mut Env) {
        let event = GroupEvent::Rebalanced { members: self.members.len() as u32 };
        env.record(EventKind::Group(name.to_owned(), event), Cause::Operator);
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

/// `__consumer_offsets`, as a broker asks for it at the first request about any group.
pub(crate) fn offsets_topic(settings: &BrokerSettings) -> NewTopic {
    let config = [
        ("cleanup.policy", "compact"),
        ("compression.type", "producer"),
        ("segment.bytes", "104857600"),
    ];
    NewTopic {
        name: OFFSETS_TOPIC.to_owned(),
        placement: Placement::Automatic {
            partitions: Some(settings.offsets_partitions),
            replication_factor: Some(settings.offsets_replication_factor),
        },
        config: config.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
    }
}

impl Brokers<'_> {
    /// The partition of `__consumer_offsets` that holds a group's state
    /// (`GroupCoordinatorService.partitionFor`).
    pub(crate) fn home_of(self, group: &str) -> Option<PartitionKey> {
        let slot = self.metadata.slot(OFFSETS_TOPIC)?;
        let count = self.metadata.topic(slot).partitions().len() as i32;
        Some(slot.key(PartitionIndex(java_hash(group).checked_abs().unwrap_or(0) % count)))
    }

    /// Where a request about a group must go: to the leader of its home, alive or not.
    pub(crate) fn coordinator(self, group: &str) -> Option<BrokerId> {
        self.metadata.partition(self.home_of(group)?).leader
    }

    /// Whether a group's home is in service and takes writes with `acks=all`, as commits are.
    pub(crate) fn can_store_commits(self, group: &str) -> bool {
        let home = self.home_of(group).map(|key| self.replication.partition(key));
        home.is_some_and(|home| home.working_leader().is_some() && !home.is_under_min_isr())
    }
}

/// After any change to a group's members, the caller must reshare.
impl Clients {
    pub(crate) fn groups(&self) -> &BTreeMap<String, Group> {
        &self.groups
    }

    /// Their state was in a topic that is lost.
    pub(crate) fn forget_groups(&mut self) {
        self.groups.clear();
    }

    /// Returns the new member's id.
    pub(crate) fn join(&mut self, name: &str, member: Member, env: &mut Env) -> String {
        let group = self.groups.entry(name.to_owned()).or_default();
        let id = group.add(member, env);
        group.report_rebalance(name, env);
        id
    }

    /// Returns whether there was such a member.
    pub(crate) fn leave(&mut self, name: &str, member_id: &str, env: &mut Env) -> bool {
        let Some(group) = self.groups.get_mut(name) else { return false };
        let was_member = group.members.remove(member_id).is_some();
        if was_member {
            group.report_rebalance(name, env);
        }
        was_member
    }

    /// Deletes an empty group. The caller must then have each partition forget its offset.
    pub(crate) fn delete_group(&mut self, name: &str, env: &mut Env) -> Result<(), ApiError> {
        if !self.groups.get(name).ok_or(ErrorKind::GroupIdNotFound)?.members.is_empty() {
            return Err(ErrorKind::GroupNotEmpty.into());
        }
        self.groups.remove(name);
        env.record(EventKind::Group(name.to_owned(), GroupEvent::Deleted), Cause::Operator);
        Ok(())
    }

    pub(crate) fn check_group_spec(&self, spec: &GroupSpec) -> Result<(), SpecError> {
        ensure(!self.groups.contains_key(&spec.name), || "it is described twice".to_owned())?;
        ensure(spec.members <= MOST_MEMBERS, || {
            format!("a group has at most {MOST_MEMBERS} members")
        })
    }

    pub(crate) fn load_group(&mut self, spec: &GroupSpec, env: &mut Env) {
        let mut group = Group { members: BTreeMap::new(), application: Some(spec.clone()) };
        group.start_application(spec, spec.members, env);
        self.groups.insert(spec.name.clone(), group);
    }

    /// Starts or stops a group's application, and returns whether that changed anything.
    pub(crate) fn set_running(
        &mut self,
        name: &str,
        running: bool,
        env: &mut Env,
    ) -> Result<bool, FaultError> {
        let group = self.groups.get_mut(name);
        let described = group.and_then(|group| Some((group.application.clone()?, group)));
        let (spec, group) = described.ok_or_else(|| FaultError::NoSuchGroup(name.to_owned()))?;
        if group.members.values().any(|member| member.steady) == running {
            return Ok(false);
        }
        match running {
            true => group.start_application(&spec, spec.members.max(1), env),
            false => group.members.retain(|_, member| !member.steady),
        }
        group.report_rebalance(name, env);
        Ok(true)
    }

    /// How fast each group's steady members could read a partition.
    pub(super) fn reading_capacities(
        &self,
        key: PartitionKey,
        brokers: Brokers<'_>,
    ) -> impl Iterator<Item = (&str, ByteRate)> {
        self.groups.iter().filter_map(move |(name, group)| {
            let topic = brokers.metadata.topic(key.topic);
            let count = topic.partitions().len();
            let (_, member) = group.owner(topic.name(), key.index, count)?;
            if !member.steady || !brokers.can_store_commits(name) {
                return None;
            }
            let ample = ByteRate(self.topic(key.topic).traffic().0 * 3 + 1_000_000);
            let rate = group.application.as_ref()?.rate.unwrap_or(ample);
            Some((name.as_str(), ByteRate(rate.0 / count as u64)))
        })
    }
}
