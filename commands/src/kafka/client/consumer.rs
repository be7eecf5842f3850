//! Kafka's consumer: it keeps its place in some partitions, alone or as a member of a group.

use std::collections::BTreeMap;
use std::time::Duration;

use kdrill_shell::regex::Regex;
use kdrill_sim::{
    Admin, ApiError, ConnectError, Endpoint, ErrorKind, Offset, OffsetSpec, StoredRecord,
    Timestamp, TopicPartition,
};

use super::{Connection, Settings};
use crate::kafka::java::{Exception, class, listed};
use crate::kafka::jvm::Jvm;

pub(super) const CLIENT: &str = "Consumer";
/// How often a member looks for a new assignment, and commits.
const HEARTBEAT: Duration = Duration::from_secs(3);
const FETCH_RECORDS: usize = 500;
const FETCH_BYTES: usize = 1 << 20;

pub(crate) enum Source {
    /// Read without joining a group.
    Partition(TopicPartition, Position),
    Topic(String),
    Pattern(Regex),
}

#[derive(Clone, Copy)]
pub(crate) enum Position {
    At(Offset),
    /// To be looked up.
    Seek(OffsetSpec),
    /// To be decided by `auto.offset.reset`.
    Unknown,
}

struct Membership {
    id: String,
    topics: Vec<String>,
}

pub(crate) struct Consumer<'a> {
    connection: Connection<'a>,
    source: Source,
    client_id: String,
    group: String,
    /// `None` makes a missing offset an error.
    reset: Option<OffsetSpec>,
    commits: bool,
    membership: Option<Membership>,
    next_heartbeat: Timestamp,
    positions: BTreeMap<TopicPartition, Position>,
}

impl<'a> Consumer<'a> {
    pub(crate) fn new(
        jvm: &'a Jvm,
        settings: &Settings,
        source: Source,
    ) -> Result<Self, Exception> {
        settings.choice("isolation.level", &["read_committed", "read_uncommitted"])?;
        let reset = match settings.choice("auto.offset.reset", &["latest", "earliest", "none"])? {
            "latest" => Some(OffsetSpec::Latest),
            "earliest" => Some(OffsetSpec::Earliest),
            _ => None,
        };
        let commits = settings.choice("enable.auto.commit", &["true", "false"])? == "true";
        let failed = |cause| {
            Exception::new(class::KAFKA, "Failed to construct kafka consumer").caused_by(cause)
        };
        let positions = match &source {
            Source::Partition(partition, start) => BTreeMap::from([(partition.clone(), *start)]),
            _ => BTreeMap::new(),
        };
        Ok(Self {
            connection: Connection::new(jvm, CLIENT, settings, Settings::SERVERS)
                .map_err(failed)?,
            source,
            client_id: settings.get("client.id").unwrap_or_default().to_owned(),
            group: settings.get("group.id").unwrap_or_default().to_owned(),
            reset,
            commits,
            membership: None,
            next_heartbeat: jvm.now(),
            positions,
        })
    }

    /// The records that can be had now. They come again unless they are [consumed](Self::consumed).
    pub(crate) fn poll(&mut self) -> Result<Vec<(TopicPartition, Vec<StoredRecord>)>, Exception> {
        let jvm = self.connection.jvm;
        let Some(endpoint) = self.connection.endpoint() else { return Ok(Vec::new()) };
        if jvm.now() >= self.next_heartbeat && self.heartbeat(endpoint).is_ok() {
            self.next_heartbeat = jvm.now() + HEARTBEAT;
        }
        let mut fetched = Vec::new();
        for (partition, position) in &mut self.positions {
            if matches!(position, Position::Unknown) {
                *position = Position::Seek(self.reset.ok_or_else(|| no_offset(partition))?);
            }
            let answer = fetch(&jvm.cluster().admin(endpoint), partition, position);
            match answer.map_err(|error| error.kind) {
                Ok(records) if !records.is_empty() => fetched.push((partition.clone(), records)),
                Err(ErrorKind::OffsetOutOfRange) => *position = Position::Unknown,
                Err(ErrorKind::Unreachable(id, ConnectError::Refused)) => {
                    self.connection.report_dead_broker(id)
                }
                Ok(_) | Err(_) => {}
            }
        }
        Ok(fetched)
    }

    pub(crate) fn consumed(&mut self, partition: &TopicPartition, Offset(offset): Offset) {
        if let Some(position) = self.positions.get_mut(partition) {
            *position = Position::At(Offset(offset + 1));
        }
    }

    /// Stores its places, if it is set to and the coordinator is there to take them.
    pub(crate) fn commit(&self) {
        let Some(member) = self.membership.as_ref().filter(|_| self.commits) else { return };
        let Some(endpoint) = self.connection.endpoint() else { return };
        let mut cluster = self.connection.jvm.cluster();
        for (partition, position) in &self.positions {
            if let Position::At(offset) = position {
                // The next commit makes up for one that fails.
                let _ = cluster.admin(endpoint).commit_offset(
                    &self.group,
                    Some(&member.id),
                    partition,
                    *offset,
                );
            }
        }
    }

    fn heartbeat(&mut self, endpoint: Endpoint) -> Result<(), ApiError> {
        let jvm = self.connection.jvm;
        let is_by_name = !matches!(self.source, Source::Pattern(_));
        let mut topics = jvm.cluster().admin(endpoint).list_topics(is_by_name);
        match &self.source {
            Source::Pattern(pattern) => topics.retain(|name| pattern.matches_whole(name)),
            Source::Topic(topic) | Source::Partition(TopicPartition { topic, .. }, _) => {
                if !topics.contains(topic) {
                    self.connection.request_topic(endpoint, topic)?;
                }
                topics = vec![topic.clone()];
            }
        }
        if matches!(self.source, Source::Partition(..)) {
            return Ok(());
        }
        self.commit();
        if self.membership.as_ref().is_none_or(|member| member.topics != topics) {
            self.leave();
            let host = self.connection.own_ip();
            let id = jvm.cluster().admin(endpoint).join_group(
                &self.group,
                &self.client_id,
                &host,
                topics.clone(),
            )?;
            self.membership = Some(Membership { id, topics });
        }
        self.take_assignment(&mut jvm.cluster().admin(endpoint))
    }

    fn take_assignment(&mut self, admin: &mut Admin) -> Result<(), ApiError> {
        let group = admin.describe_group(&self.group)?;
        let committed =
            group.offsets().map(|(partition, offset)| (partition.name(), Position::At(offset)));
        let mut known: BTreeMap<_, _> = committed.collect();
        known.append(&mut self.positions);
        let own_id = self.membership.as_ref().map(|member| &member.id);
        let members = group.members().into_iter().filter(|member| Some(&member.id) == own_id);
        for partition in members.flat_map(|member| member.assignment) {
            let position = known.get(&partition).copied().unwrap_or(Position::Unknown);
            self.positions.insert(partition, position);
        }
        Ok(())
    }

    fn leave(&mut self) {
        if let (Some(member), Some(endpoint)) =
            (self.membership.take(), self.connection.known_endpoint())
        {
            self.connection.jvm.cluster().admin(endpoint).leave_group(&self.group, &member.id);
        }
    }
}

/// The group loses a member that is killed outright, too.
impl Drop for Consumer<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

fn fetch(
    admin: &Admin,
    partition: &TopicPartition,
    position: &mut Position,
) -> Result<Vec<StoredRecord>, ApiError> {
    if let Position::Seek(spec) = *position {
        *position = admin.list_offset(partition, spec)?.map_or(Position::Unknown, Position::At);
    }
    let Position::At(from) = *position else { return Ok(Vec::new()) };
    let mut bytes = 0;
    let has_room = |stored: &StoredRecord| {
        let had_room = bytes < FETCH_BYTES;
        bytes += stored.record.value.as_ref().map_or(0, Vec::len);
        had_room
    };
    Ok(admin.fetch(partition, from)?.take(FETCH_RECORDS).take_while(has_room).collect())
}

fn no_offset(partition: &TopicPartition) -> Exception {
    Exception::new(
        "org.apache.kafka.clients.consumer.NoOffsetForPartitionException",
        format!("Undefined offset with no reset policy for partitions: {}", listed([partition])),
    )
}
