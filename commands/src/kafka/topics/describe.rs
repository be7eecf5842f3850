//! `kafka-topics --describe`

use std::cmp::Reverse;
use std::collections::BTreeSet;

use kdrill_sim::{
    BrokerId, ConfigEntry, ConfigResource, ConfigSource, ErrorKind, PartitionState,
    TopicDescription, Uuid,
};

use super::TopicsCall;
use super::options::{
    AT_MIN_ISR_PARTITIONS, EXCLUDE_INTERNAL, IF_EXISTS, PARTITION_FILTERS,
    PARTITION_SIZE_LIMIT_PER_RESPONSE, TOPIC_ID, TOPICS_WITH_OVERRIDES, UNDER_MIN_ISR_PARTITIONS,
    UNDER_REPLICATED_PARTITIONS,
};
use crate::kafka::args::Opt;
use crate::kafka::failure::Outcome;
use crate::kafka::java::{Exception, JavaHash, Table, class, joined, parse_uuid};

impl TopicsCall<'_> {
    pub(super) async fn describe(&self) -> Outcome {
        let id = self.args.value(TOPIC_ID)?.map(parse_uuid).transpose()?.filter(|id| id.0 != 0);
        let topics = match id {
            Some(id) => self.topic_by_id(id).await?,
            None => self.topics_by_name().await?,
        };
        let live: BTreeSet<_> = self.admin.live_brokers().await?.into_iter().collect();
        // The tool asks the controller which partitions are moving, and so hangs without one.
        if !topics.is_empty() {
            self.admin
                .reach_controller("listPartitionReassignments")
                .await
                .map_err(|it| it.wrapped_in(class::RUNTIME))?;
        }
        let filters = self.args.among(&PARTITION_FILTERS);
        let only_overrides = self.args.has(TOPICS_WITH_OVERRIDES);

        let configs = self.admin.all("describeConfigs", &topics, |admin, topic| {
            admin.describe_configs(&ConfigResource::Topic(topic.name.clone())).map(Configs::from)
        });
        for (topic, configs) in topics.iter().zip(configs.await?) {
            if filters.is_empty() && !(only_overrides && configs.overrides.is_empty()) {
                self.jvm.println(format_args!(
                    "Topic: {}\tTopicId: {}\tPartitionCount: {}\tReplicationFactor: {}\tConfigs: {}",
                    topic.name,
                    topic.id,
                    topic.partitions.len(),
                    topic.partitions.first().map_or(0, PartitionState::replication_factor),
                    configs.overrides
                ));
            }
            for (index, state) in topic.partitions.iter().enumerate().filter(|_| !only_overrides) {
                let passes = |filter: &&Opt| match *filter {
                    it if it == UNDER_REPLICATED_PARTITIONS => state.is_under_replicated(),
                    it if it == AT_MIN_ISR_PARTITIONS => state.isr.len() == configs.min_isr,
                    it if it == UNDER_MIN_ISR_PARTITIONS => {
                        state.leader.is_none() || state.isr.len() < configs.min_isr
                    }
                    _ => state.leader.is_none_or(|leader| !live.contains(&leader)),
                };
                if filters.is_empty() || filters.iter().any(passes) {
                    self.print_partition(&topic.name, index, state, id.is_none());
                }
            }
            self.jvm.flush().await;
        }
        Ok(())
    }

    async fn topics_by_name(&self) -> Result<Vec<TopicDescription>, Exception> {
        let names = self.existing_topics().await?;
        if !names.is_empty() {
            self.args.number::<i32>(PARTITION_SIZE_LIMIT_PER_RESPONSE)?;
        }
        self.admin.describe_all_topics(names).await
    }

    async fn topic_by_id(&self, id: Uuid) -> Result<Vec<TopicDescription>, Exception> {
        let found = self.admin.call("listTopics", |admin| match admin.describe_topic_by_id(id) {
            Err(error) if error.kind == ErrorKind::UnknownTopicId => Ok(None),
            other => other.map(Some),
        });
        let hidden = |topic: &TopicDescription| topic.internal && self.args.has(EXCLUDE_INTERNAL);
        match found.await?.filter(|topic| !hidden(topic)) {
            None if !self.args.has(IF_EXISTS) => Err(Exception::illegal_argument(format!(
                "TopicId '{id}' does not exist as expected"
            ))),
            found => Ok(found.into_iter().collect()),
        }
    }

    /// The request that finds a topic by its id is an older one, which does not know the ELR.
    fn print_partition(&self, topic: &str, index: usize, state: &PartitionState, knows_elr: bool) {
        let ids = |ids: &[BrokerId]| joined(ids, ",");
        let elr = |members| if knows_elr { ids(members) } else { "N/A".to_owned() };
        let leader = state.leader.map_or("none".to_owned(), |id| id.to_string());
        let moving = match state.is_moving() {
            false => String::new(),
            true => format!(
                "\tAdding Replicas: {}\tRemoving Replicas: {}",
                ids(&state.adding),
                ids(&state.removing)
            ),
        };
        self.jvm.println(format_args!(
            "\tTopic: {topic}\tPartition: {index}\tLeader: {leader}\tReplicas: {}\tIsr: {}{moving}\
             \tElr: {}\tLastKnownElr: {}",
            ids(&state.replicas),
            ids(&state.isr),
            elr(&state.elr),
            elr(state.last_known_leader.as_slice())
        ));
    }
}

/// Configs that share a hash bucket come in the order in which Kafka defines them. That differs from
/// the alphabet's only in that these come first, the last of them before all.
const WINS_TIES: [&str; 5] =
    ["flush.messages", "max.compaction.lag.ms", "retention.bytes", "retention.ms", "segment.bytes"];

/// What the tool keeps of a topic's configs.
struct Configs {
    min_isr: usize,
    /// Every value that is not Kafka's built-in default.
    overrides: String,
}

impl From<Vec<ConfigEntry>> for Configs {
    fn from(mut entries: Vec<ConfigEntry>) -> Self {
        entries.sort_by_key(|entry| Reverse(WINS_TIES.iter().position(|name| *name == entry.name)));
        Table::Default.order(&mut entries, |entry| entry.name.java_hash());
        let min_isr = entries.iter().find(|entry| entry.name == "min.insync.replicas");
        let min_isr = min_isr.and_then(|entry| entry.value.as_ref()?.parse().ok()).unwrap_or(1);
        let set = entries.iter().filter(|entry| entry.source != ConfigSource::Default);
        let set =
            set.map(|entry| format!("{}={}", entry.name, entry.value.as_deref().unwrap_or("null")));
        Self { min_isr, overrides: joined(set, ",") }
    }
}
