//! A node: a machine, its log dirs, the Kafka process on it and that process's config.
//!
//! A node knows which replicas lie in which of its dirs. What they hold is `replication`'s, which
//! keeps one log for all replicas that agree. A node makes the requests that the controller takes,
//! but sends none: that is for `cluster`.

mod background;
mod boot;
mod leftovers;
mod log_dir;
mod machine;
mod meta_properties;
mod prefetch;
mod process;
mod storage;
mod troubles;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

pub use boot::CONFIG_PATH;
pub(crate) use boot::{ConfigAtLaunch, Identity};
pub(crate) use leftovers::{Leftover, LeftoverState, RemovedReplica, suffixed_name};
pub use log_dir::METADATA_LOG;
pub(crate) use log_dir::{DISK_SPEED, DirFailure, DirIndex, LoadWork, LogDir};
pub(crate) use machine::{Machine, check_host_name, check_new_node};
pub use meta_properties::{META_PROPERTIES, MetaProperties};
pub use process::Process;
pub(crate) use process::{LastHeartbeat, NextStep};
pub use storage::{FORMATTER_EXCEPTION, Format};
pub use troubles::Rhythm;

use crate::config::{
    BrokerSettings, DynamicConfigs, LogConfig, Properties, Throttles, TopicSettings,
};
use crate::controller::Listing;
use crate::env::Env;
use crate::roster::Roster;
use crate::topic::{PartitionKey, PartitionSet};
use crate::{
    Address, BrokerEvent, BrokerId, Cause, Estrangement, EventKind, NodeConfig, NodeRelease, Roles,
    ServerError, Timestamp, Uuid,
};

/// Every machine that the cluster has ever had, those of controllers too.
pub(crate) type Nodes = Roster<Node>;

/// What a broker or a controller knows of itself, whatever the metadata has on record.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    id: BrokerId,
    host: String,
    release: NodeRelease,
    /// If so, its process is down and its disks are empty, for good.
    destroyed: bool,
    /// If so, it is destroyed, because its machine has gone on under another `node.id`.
    superseded: bool,
    /// Partitions may name it even if it has since given up the role.
    has_been_broker: bool,

    /// The config that the machine came with.
    installed: Rc<NodeConfig>,
    config_file: boot::ConfigFile,
    /// From a launch until the JVM has started.
    launch_config: Option<ConfigAtLaunch>,
    /// That of its process, or of the last one that booted. Its id is `id`.
    config: Rc<NodeConfig>,
    /// What follows from `config` and the dynamic configs as last applied.
    dynamic: DynamicSettings,
    /// The log levels that have been set since its launch.
    log_levels: Properties,
    /// If its cleaner has died, the cleaner's configs at the time.
    dead_cleaner: Option<Vec<Option<String>>>,
    /// When retention first looks at its logs after its latest start.
    first_retention_check: Timestamp,

    /// At least one. A dir keeps its place for good, whether or not the config names it.
    dirs: Vec<LogDir>,
    /// The dir that holds the metadata log. It is never offline.
    metadata_dir: DirIndex,
    /// Replicas that were deleted from an offline dir. They stay offline until the next start.
    lost_replicas: PartitionSet,
    /// For each replica that was deleted by hand and has not been made again, the id of its dir.
    recorded_dirs: BTreeMap<PartitionKey, Option<Uuid>>,

    /// That of `stage`, unless the process is paused or down.
    process: Process,
    /// When it was last launched or, if it is down, when it ended.
    process_since: Timestamp,
    /// How far the process has come, or had when it was paused or ended.
    stage: process::Stage,
    identity: Option<Identity>,
    /// These two tell of the latest launch, even after its process has ended.
    boot_failure: Option<Rc<ServerError>>,
    estrangement: Option<Estrangement>,
    /// The broker epoch that the controller gave its latest registration.
    epoch: u64,
    /// What `.kafka_cleanshutdown` holds. The file exists from a clean stop until the logs are
    /// next loaded.
    clean_shutdown_epoch: Option<u64>,
    troubles: troubles::Troubles,
}

/// What can change while the process runs.
#[derive(Clone, Copy, Debug, PartialEq)]
struct DynamicSettings {
    /// For the topics that do not say otherwise.
    log_defaults: LogConfig,
    /// How long a `-delete` directory stays.
    delete_delay: Duration,
    recovery_threads: u64,
    fetchers: u32,
    cleaner_backoff: Option<Duration>,
}

impl DynamicSettings {
    fn of(config: &NodeConfig, configs: &DynamicConfigs) -> Self {
        let levels = configs.levels(config.id, config.properties.lines());
        Self {
            log_defaults: levels.log_config(&Properties::new()),
            delete_delay: levels.delete_delay(),
            recovery_threads: levels.recovery_threads(),
            fetchers: levels.fetchers(),
            cleaner_backoff: levels.cleaner_backoff(),
        }
    }
}

impl Node {
    /// A machine with empty disks that has never run Kafka.
    pub(crate) fn new(machine: &Machine<'_>, config: NodeConfig, now: Timestamp) -> Self {
        let config = Rc::new(config);
        let dir =
            |path: &String| LogDir { is_log_dir: true, ..LogDir::new(path, machine.hardware.disk) };
        Self {
            id: config.id,
            host: machine.host.clone(),
            release: NodeRelease::CURRENT,
            destroyed: false,
            superseded: false,
            has_been_broker: config.roles.has_broker(),
            installed: config.clone(),
            config_file: boot::ConfigFile::AsInstalled,
            launch_config: None,
            dynamic: DynamicSettings::of(&config, &DynamicConfigs::default()),
            log_levels: Properties::new(),
            dead_cleaner: None,
            first_retention_check: Timestamp::default(),
            dirs: config.log_dirs.iter().map(dir).collect(),
            config,
            metadata_dir: DirIndex(0),
            lost_replicas: PartitionSet::default(),
            recorded_dirs: BTreeMap::new(),
            process: Process::Stopped,
            process_since: now,
            stage: process::Stage::Booting,
            identity: None,
            boot_failure: None,
            estrangement: None,
            epoch: 0,
            clean_shutdown_epoch: None,
            troubles: Default::default(),
        }
    }

    pub(crate) fn id(&self) -> BrokerId {
        self.id
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn release(&self) -> NodeRelease {
        self.release
    }

    pub(crate) fn config(&self) -> &NodeConfig {
        &self.config
    }

    pub(crate) fn installed_config(&self) -> &NodeConfig {
        &self.installed
    }

    pub(crate) fn roles(&self) -> Roles {
        self.config.roles
    }

    pub(crate) fn has_been_broker(&self) -> bool {
        self.has_been_broker
    }

    /// Where clients are told to find it, if it is a broker.
    pub(crate) fn advertised_address(&self) -> Option<Address> {
        let Address { host, port } = &self.config.listeners.advertised.first()?.address;
        Some(Address::new(if host.is_empty() { &self.host } else { host }, *port))
    }

    /// What it says of itself when it registers as a broker.
    pub(crate) fn listing(&self) -> Listing {
        Listing {
            address: self
                .advertised_address()
                .expect("Kafka refuses a broker that advertises nothing"),
            rack: self.config.rack.clone(),
            log_dirs: self.config.log_dirs.clone(),
            release: self.release,
        }
    }

    pub(crate) fn settings(&self) -> &BrokerSettings {
        self.config.properties.broker()
    }

    pub(crate) fn log_defaults(&self) -> &LogConfig {
        &self.dynamic.log_defaults
    }

    /// How many threads it has for fetching from each leader.
    pub(crate) fn fetchers(&self) -> u32 {
        self.dynamic.fetchers
    }

    /// How it keeps the logs of a topic.
    #[inline]
    pub(crate) fn log_config(&self, topic: &TopicSettings) -> LogConfig {
        topic.over(&self.dynamic.log_defaults)
    }

    /// Takes up its dynamic configs, and returns those that are for replication to act on.
    pub(crate) fn reconfigure(&mut self, configs: &DynamicConfigs) -> Throttles {
        self.dynamic = DynamicSettings::of(&self.config, configs);
        let levels = configs.levels(self.id, self.config.properties.lines());
        self.dead_cleaner.take_if(|at_death| *at_death != levels.cleaner_configs());
        for dir in &mut self.dirs {
            dir.cordoned = levels.cordons(&dir.path);
        }
        levels.throttles()
    }

    /// Reports something that has happened to its process or its machine.
    pub(crate) fn record(&self, event: BrokerEvent, cause: Cause, env: &mut Env) {
        let kind = if self.has_been_broker { EventKind::Broker } else { EventKind::Controller };
        env.record(kind(self.id, event), cause);
    }
}
