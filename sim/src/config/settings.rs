//! The configs that the model acts on, as typed values. The functions at the end say which
//! config is behind each field.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::Duration;

use super::value::list_items;
use super::{CORDONED_DIRS, Levels, MIN_ISR, Properties, catalogue, throttle};
use crate::log::RollPolicy;
use crate::{BrokerId, ByteRate, Bytes, PartitionIndex};

/// What a broker reads from its `server.properties`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BrokerSettings {
    pub heartbeat_interval: Duration,
    pub registration_timeout: Duration,
    /// How long a follower may go without catching up before its leader drops it from the ISR.
    pub max_lag: Duration,
    pub retention_interval: Duration,
    /// The most that a follower asks for of one partition, and in one fetch.
    pub fetch_size: Bytes,
    pub response_size: Bytes,
    pub offsets_partitions: i32,
    pub offsets_replication_factor: i16,
    pub auto_create_topics: bool,
}

/// What a controller reads from its `server.properties`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ControllerSettings {
    pub session_timeout: Duration,
    /// `None` when automatic rebalancing is off.
    pub rebalance_interval: Option<Duration>,
    pub unclean_election_interval: Duration,
    pub default_partitions: i32,
    pub default_replication_factor: i16,
    pub delete_topics: bool,
}

/// A broker's limits on copying. `None` is no limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Throttles {
    pub leader: Option<ByteRate>,
    pub follower: Option<ByteRate>,
    pub between_dirs: Option<ByteRate>,
}

/// A topic's overrides, laid over the cluster-wide defaults.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TopicSettings {
    pub min_isr: usize,
    pub unclean_election: bool,
    pub compacted: bool,
    pub max_message: Bytes,
    pub roll: RollPolicy,
    /// Both are `None` if the cleanup policy does not delete.
    pub retention_time: Option<Duration>,
    pub retention_size: Option<Bytes>,
    pub file_delete_delay: Duration,
    pub throttled_leaders: ThrottleList,
    pub throttled_followers: ThrottleList,
}

/// The replicas of a topic to which a broker's throttle applies (KIP-73).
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

impl Levels<'_> {
    fn number(self, name: &str) -> u64 {
        typed(self.value(name)).unwrap_or(0)
    }

    fn period(self, name: &str) -> Duration {
        Duration::from_millis(self.number(name)).max(SHORTEST_PERIOD)
    }

    fn is_enabled(self, name: &str) -> bool {
        typed(self.value(name)) == Some(true)
    }

    pub(super) fn broker_settings(self) -> BrokerSettings {
        BrokerSettings {
            heartbeat_interval: self.period("broker.heartbeat.interval.ms"),
            registration_timeout: self.period("initial.broker.registration.timeout.ms"),
            max_lag: self.period("replica.lag.time.max.ms"),
            retention_interval: self.period("log.retention.check.interval.ms"),
            fetch_size: Bytes(self.number("replica.fetch.max.bytes")),
            response_size: Bytes(self.number("replica.fetch.response.max.bytes")),
            offsets_partitions: typed(self.value("offsets.topic.num.partitions")).unwrap_or(1),
            offsets_replication_factor: typed(self.value("offsets.topic.replication.factor"))
                .unwrap_or(1),
            auto_create_topics: self.is_enabled("auto.create.topics.enable"),
        }
    }

    pub(super) fn controller_settings(self) -> ControllerSettings {
        let rebalance_seconds = self.number("leader.imbalance.check.interval.seconds");
        ControllerSettings {
            session_timeout: self.period("broker.session.timeout.ms"),
            rebalance_interval: (self.is_enabled("auto.leader.rebalance.enable"))
                .then(|| Duration::from_secs(rebalance_seconds)),
            unclean_election_interval: self.period("unclean.leader.election.interval.ms"),
            default_partitions: typed(self.value("num.partitions")).unwrap_or(1),
            default_replication_factor: typed(self.value("default.replication.factor"))
                .unwrap_or(1),
            delete_topics: self.is_enabled("delete.topic.enable"),
        }
    }

    pub(crate) fn topic_settings(self, overrides: &Properties) -> TopicSettings {
        let value = |name| self.topic_value(catalogue::topic(name)?, overrides);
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

    pub(crate) fn throttles(self) -> Throttles {
        let rate = |name| typed(self.value(name)).map(ByteRate);
        Throttles {
            leader: rate(throttle::LEADER_RATE),
            follower: rate(throttle::FOLLOWER_RATE),
            between_dirs: rate(throttle::DIR_RATE),
        }
    }

    /// How long a `-delete` directory stays on disk.
    pub(crate) fn delete_delay(self) -> Duration {
        Duration::from_millis(self.number("log.segment.delete.delay.ms"))
    }

    /// Whether a log dir is to get no new replicas (KIP-1066).
    pub(crate) fn cordons(self, path: &str) -> bool {
        let cordoned = self.value(CORDONED_DIRS).unwrap_or_default();
        list_items(cordoned).any(|item| item == "*" || item == path)
    }
}
