//! Building a cluster from its description, and adding machines to it.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::broker::Broker;
use crate::config::BrokerConfigs;
use crate::random::Random;
use crate::spec::{
    BrokerSpec, CONTROLLER_HOST, CONTROLLER_ID, ClusterSpec, DEFAULT_RECORD_SIZE, FASTEST_RATE,
    Hardware, TopicSpec,
};
use crate::units::scale;
use crate::{
    Batch, BrokerId, ByteRate, Bytes, Cause, Cluster, History, LabError, NewTopic, Placement,
    SpecError, Timestamp,
};

const MOST_BROKERS: usize = 5_000;
const MOST_LOG_DIRS: usize = 64;
const LARGEST_DISK: Bytes = Bytes(10_000_000_000_000_000);
const SLOWEST_NETWORK: ByteRate = ByteRate(1_000);
/// How long the starting data of a topic with no traffic took to write.
const IDLE_DATA_AGE: Duration = Duration::from_secs(3600);

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), SpecError> {
    if holds { Ok(()) } else { Err(SpecError(fault())) }
}

impl Cluster {
    /// A healthy cluster at [`Timestamp::START`]. The seed decides ids and random placement.
    pub fn new(spec: &ClusterSpec, seed: u64) -> Result<Self, SpecError> {
        let configs = BrokerConfigs::new(spec.config.clone()).map_err(SpecError)?;
        let mut random = Random::new(seed);
        let (reserve, running): (Vec<_>, Vec<_>) =
            spec.brokers.iter().cloned().partition(|broker| broker.profile.is_some());
        let mut cluster = Self {
            id: random.uuid(),
            now: Timestamp::START,
            random,
            timers: Default::default(),
            history: History::default(),
            writes: 0,
            settings: configs.cluster_settings(),
            configs,
            brokers: BTreeMap::new(),
            topics: Default::default(),
            replication: Default::default(),
            clients: Default::default(),
            hardware: spec.hardware.clone(),
            reserve: reserve.into(),
        };
        ensure(!running.is_empty(), || "a cluster needs at least one broker".to_owned())?;
        for broker in &running {
            cluster.install(broker)?;
            cluster.begin_running(broker.id);
        }
        cluster.reserve.iter().try_for_each(|broker| cluster.check_broker(broker))?;
        for topic in &spec.topics {
            let in_topic = |fault| SpecError(format!("topic {}: {fault}", topic.name));
            cluster.load_topic(topic).map_err(in_topic)?;
        }
        for group in &spec.groups {
            let in_group = |fault| SpecError(format!("group {}: {fault}", group.name));
            cluster.load_group(group).map_err(in_group)?;
        }
        cluster.check_data_fits()?;
        cluster.reshare();
        cluster.history = History::default();
        cluster.plan_retention();
        cluster.check_disks();
        Ok(cluster)
    }

    /// Sets up a new machine and launches Kafka on it.
    pub fn add_broker(&mut self, spec: &BrokerSpec) -> Result<(), LabError> {
        self.install(spec)?;
        self.start(spec.id)
    }

    /// The brokers that the cluster's description keeps under profiles.
    pub fn reserve(&self) -> &[BrokerSpec] {
        &self.reserve
    }

    /// Launches those brokers of a profile that are not running, and returns their ids.
    pub fn start_profile(&mut self, profile: &str) -> Result<Vec<BrokerId>, LabError> {
        let reserve = self.reserve.clone();
        let mut members =
            reserve.iter().filter(|spec| spec.profile.as_deref() == Some(profile)).peekable();
        members.peek().ok_or_else(|| LabError::NoSuchProfile(profile.to_owned()))?;
        let mut launched = Vec::new();
        for spec in members {
            match self.brokers.get(&spec.id) {
                None => self.add_broker(spec)?,
                Some(broker) if broker.process.is_down() => self.start(spec.id)?,
                Some(_) => continue,
            }
            launched.push(spec.id);
        }
        Ok(launched)
    }

    fn install(&mut self, spec: &BrokerSpec) -> Result<(), SpecError> {
        self.check_broker(spec)?;
        let mut broker =
            Broker::new(spec, spec.hardware.as_ref().unwrap_or(&self.hardware), self.now);
        self.configs.configure(&mut broker);
        self.brokers.insert(spec.id, broker);
        Ok(())
    }

    fn check_broker(&self, spec: &BrokerSpec) -> Result<(), SpecError> {
        let (id, host) = (spec.id, spec.host_name());
        ensure(self.brokers.len() < MOST_BROKERS, || {
            format!("kdrill simulates at most {MOST_BROKERS} brokers")
        })?;
        ensure(id.0 >= 0, || format!("broker {id}: an id cannot be negative"))?;
        ensure(id != CONTROLLER_ID, || format!("{id} is the controller's id"))?;
        ensure(!self.brokers.contains_key(&id), || format!("there already is a broker {id}"))?;
        let is_host_character = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        ensure(!host.is_empty() && host.chars().all(is_host_character), || {
            format!("broker {id}: {host:?} is not a host name")
        })?;
        let taken = ["admin", "localhost", CONTROLLER_HOST].contains(&host.as_str())
            || self.brokers.values().any(|other| other.host == host);
        ensure(!taken, || format!("broker {id}: the host name {host} is taken"))?;
        check_hardware(spec.hardware.as_ref().unwrap_or(&self.hardware))
            .map_err(|fault| SpecError(format!("broker {id}: {fault}")))
    }

    fn load_topic(&mut self, spec: &TopicSpec) -> Result<(), SpecError> {
        ensure(spec.traffic <= FASTEST_RATE, || format!("traffic is limited to {FASTEST_RATE}"))?;
        let placement = Placement::Manual(spec.replicas.clone());
        let new = NewTopic { name: spec.name.clone(), placement, config: spec.config.clone() };
        let slot = self
            .establish_topic(&new, Cause::Operator)
            .map_err(|error| SpecError(error.message))?;

        let record_size = spec.record_size.unwrap_or(DEFAULT_RECORD_SIZE);
        let batch = Batch::filler(1, record_size);
        let topic = self.topics.topic_mut(slot);
        ensure(batch.size() <= topic.settings.max_message, || {
            format!("a record of {record_size} is larger than max.message.bytes allows")
        })?;
        (topic.traffic, topic.traffic_batch) = (spec.traffic, batch.clone());
        topic.producer = spec.producer.clone();
        let records_each = spec.size.0 / record_size.0.max(1) / spec.replicas.len() as u64;
        let age = match spec.traffic {
            ByteRate(0) => IDLE_DATA_AGE,
            ByteRate(rate) => Duration::from_millis(scale(spec.size.0, 1000, rate)),
        };
        for key in self.topics.keys_of(slot) {
            self.write_since(self.now - age, key, &batch, records_each);
        }
        Ok(())
    }

    fn check_data_fits(&self) -> Result<(), SpecError> {
        for (id, used) in self.use_of_every_dir() {
            for (dir, used) in self.brokers[&id].dirs.iter().zip(used) {
                ensure(used < dir.capacity, || {
                    format!(
                        "broker {id}: {used} of replicas do not fit on a disk of {}",
                        dir.capacity
                    )
                })?;
            }
        }
        Ok(())
    }
}

fn check_hardware(Hardware { log_dirs, disk, network }: &Hardware) -> Result<(), SpecError> {
    ensure((1..=MOST_LOG_DIRS).contains(&log_dirs.len()), || {
        format!("it needs between 1 and {MOST_LOG_DIRS} log dirs")
    })?;
    for (place, path) in log_dirs.iter().enumerate() {
        let is_plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(',');
        ensure(path.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_plain)), || {
            format!("the log dir {path:?} is not a plain absolute path")
        })?;
        let holds =
            |outer: &str, inner: &str| format!("{inner}/").starts_with(&format!("{outer}/"));
        ensure(
            !log_dirs[..place].iter().any(|other| holds(other, path) || holds(path, other)),
            || format!("the log dir {path} overlaps another"),
        )?;
    }
    ensure(*disk <= LARGEST_DISK, || format!("a disk is limited to {LARGEST_DISK}"))?;
    ensure((SLOWEST_NETWORK..=FASTEST_RATE).contains(network), || {
        format!("its network must be between {SLOWEST_NETWORK} and {FASTEST_RATE}")
    })
}
