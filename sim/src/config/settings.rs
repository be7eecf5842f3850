//! The configs that the model acts on, as typed values.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::Duration;

use super::value::list_items;
use super::{BrokerConfigs, CORDONED_DIRS, MIN_ISR, Properties, catalogue, throttle};
use crate::broker::Broker;
use crate::log::RollPolicy;
use crate::{BrokerId, ByteRate, Bytes, PartitionIndex};

/// What the controller and the brokers read from `server.properties`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClusterSettings {
    pub heartbeat_interval: Duration,
    pub session_timeout: Duration,
    pub registration_timeout: Duration,
    pub max_lag: Duration,
    /// `None` when automatic rebalancing is off.
    pub rebalance_interval: Option<Duration>,
    pub unclean_election_interval: Duration,
    pub retention_interval: Duration,
    pub fetch_size: Bytes,
    pub response_size: Bytes,
    pub default_partitions: i32,
    pub default_replication_factor: i16,
    pub offsets_partitions: i32,
    pub offsets_replication_factor: i16,
    pub auto_create_topics: bool,
    pub delete_topics: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TopicSettings {
    pub min_isr: usize,
    pub unclean_election: bool,
    pub compacted: bool,
    pub max_message: Bytes,
    pub roll: RollPolicy,
    pub retention_time: Option<Duration>,
    pub retention_size: Option<Bytes>,
    pub file_delete_delay: Duration,
    pub throttled_leaders: ThrottleList,
    pub throttled_followers: ThrottleList,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ThrottleList {
    All,
    Only(BTreeSet<(PartitionIndex, BrokerId)>),
}

impl ThrottleList {
    fn parse(text: &str) -> Self {
        if list_items(text).any(|item| item == "*") {
            return Self::All;
        }
        let pair = |item: &str| {
            let (partition, broker) = item.split_once(':')?;
            Some((partition.parse().ok()?, broker.parse().ok()?))
        };
        Self::Only(list_items(text).filter_map(pair).collect())
    }

    pub(crate) fn names(&self, partition: PartitionIndex, broker: BrokerId) -> bool {
        match self {
            Self::All => true,
            Self::Only(replicas) => replicas.contains(&(partition, broker)),
        }
    }
}

/// A negative number means "no limit" in Kafka, and so reads as `None` here.
fn typed<T: FromStr>(value: Option<impl AsRef<str>>) -> Option<T> {
    value?.as_ref().trim().to_lowercase().parse().ok()
}

/// No timer of the model runs faster than this, whatever a config says.
const SHORTEST_PERIOD: Duration = Duration::from_millis(100);

impl BrokerConfigs {
    pub(crate) fn cluster_settings(&self) -> ClusterSettings {
        let levels = self.levels(None);
        let number = |name| typed::<u64>(levels.value(name)).unwrap_or(0);
        let enabled = |name| typed(levels.value(name)) == Some(true);
        let period = |name| Duration::from_millis(number(name)).max(SHORTEST_PERIOD);
        ClusterSettings {
            heartbeat_interval: period("broker.heartbeat.interval.ms"),
            session_timeout: period("broker.session.timeout.ms"),
            registration_timeout: period("initial.broker.registration.timeout.ms"),
            max_lag: period("replica.lag.time.max.ms"),
            rebalance_interval: enabled("auto.leader.rebalance.enable")
                .then(|| Duration::from_secs(number("leader.imbalance.check.interval.seconds"))),
            unclean_election_interval: period("unclean.leader.election.interval.ms"),
            retention_interval: period("log.retention.check.interval.ms"),
            fetch_size: Bytes(number("replica.fetch.max.bytes")),
            response_size: Bytes(number("replica.fetch.response.max.bytes")),
            default_partitions: typed(levels.value("num.partitions")).unwrap_or(1),
            default_replication_factor: typed(levels.value("default.replication.factor"))
                .unwrap_or(1),
            offsets_partitions: typed(levels.value("offsets.topic.num.partitions")).unwrap_or(1),
            offsets_replication_factor: typed(levels.value("offsets.topic.replication.factor"))
                .unwrap_or(1),
            auto_create_topics: enabled("auto.create.topics.enable"),
            delete_topics: enabled("delete.topic.enable"),
        }
    }

    pub(crate) fn topic_settings(&self, overrides: &Properties) -> TopicSettings {
        let value = |name| self.levels(None).topic_value(catalogue::topic(name)?, overrides);
        let text = |name| value(name).unwrap_or_default();
        let size = |name| typed(value(name)).map(Bytes);
        let time = |name| typed(value(name)).map(Duration::from_millis);
        let policy = text("cleanup.policy");
        let deletes = policy.contains("delete");
        let [throttled_leaders, throttled_followers] =
            throttle::REPLICA_LISTS.map(|name| ThrottleList::parse(&text(name)));
        TopicSettings {
            min_isr: typed(value(MIN_ISR)).unwrap_or(1),
            unclean_election: typed(value("unclean.leader.election.enable")) == Some(true),
            compacted: policy.contains("compact"),
            max_message: size("max.message.bytes").unwrap_or_default(),
            roll: RollPolicy {
                size: size("internal.segment.bytes").or(size("segment.bytes")).unwrap_or_default(),
                age: time("segment.ms").unwrap_or(Duration::MAX),
            },
            retention_time: time("retention.ms").filter(|_| deletes),
            retention_size: size("retention.bytes").filter(|_| deletes),
            file_delete_delay: time("file.delete.delay.ms").unwrap_or_default(),
            throttled_leaders,
            throttled_followers,
        }
    }

    /// Hands a broker the dynamic configs that it acts on.
    pub(crate) fn configure(&self, broker: &mut Broker) {
        let levels = self.levels(Some(broker.id));
        let rate = |name| typed(levels.value(name)).map(ByteRate);
        broker.outgoing.quota.limit = rate(throttle::LEADER_RATE);
        broker.incoming.quota.limit = rate(throttle::FOLLOWER_RATE);
        broker.dir_moves.limit = rate(throttle::DIR_RATE);
        let delay = typed(levels.value("log.segment.delete.delay.ms"));
        broker.delete_delay = Duration::from_millis(delay.unwrap_or(0));
        let cordoned = levels.value(CORDONED_DIRS).unwrap_or_default();
        for dir in &mut broker.dirs {
            dir.cordoned = list_items(cordoned).any(|item| item == "*" || item == dir.path);
        }
    }
}
