//! A node: a machine, its log dirs, the Kafka process on it and that process's config.
//!
//! A node knows which replicas lie in which of its dirs. What they hold is `replication`'s, which
//! keeps one log for all replicas that agree. A node makes the requests that the controller takes,
//! but sends none: that is for `cluster`.

mod disk_check;
mod leftovers;
mod log_dir;
mod machine;
mod process;

use std::rc::Rc;
use std::time::Duration;

pub(crate) use disk_check::{
    DISK_SPEED, check_disks_soon, check_disks_sooner_by, take_disk_check_if_near,
};
pub(crate) use leftovers::{Leftover, LeftoverState, RemovedReplica, suffixed_name};
pub(crate) use log_dir::{DirFailure, DirIndex, LogDir};
pub(crate) use machine::check_new_node;
pub use process::Process;
pub(crate) use process::{LastHeartbeat, NextStep};

use crate::config::{BrokerSettings, DynamicConfigs, Properties, ServerProperties, Throttles};
use crate::controller::Listing;
use crate::roster::Roster;
use crate::spec::{BrokerSpec, CONTROLLER_HOST, CONTROLLER_ID, CONTROLLER_PORT, Hardware, PORT};
use crate::topic::PartitionSet;
use crate::{BrokerId, Timestamp};

/// Every machine that the cluster has ever had.
pub(crate) type Nodes = Roster<Node>;

/// What a broker knows of itself, whatever the controller has on record.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    id: BrokerId,
    host: String,
    rack: Option<String>,
    /// If so, its process is down and its disks are empty, for good.
    destroyed: bool,

    properties: Rc<ServerProperties>,
    /// How long a `-delete` directory stays, by the dynamic configs as last applied.
    delete_delay: Duration,

    /// At least one. The first holds the metadata log, and is never offline.
    dirs: Vec<LogDir>,
    /// Replicas that were deleted from an offline dir. They stay offline until the next start.
    lost_replicas: PartitionSet,

    /// That of `stage`, unless the process is paused or down.
    process: Process,
    /// When it was last launched or, if it is down, when it ended.
    process_since: Timestamp,
    /// How far the process has come, or had when it was paused or ended.
    stage: process::Stage,
    /// The broker epoch that the controller gave its latest registration.
    epoch: u64,
    /// What `.kafka_cleanshutdown` holds. The file exists from a clean stop until the logs are
    /// next loaded.
    clean_shutdown_epoch: Option<u64>,
}

impl Node {
    /// A machine with empty disks that has never run Kafka.
    pub(crate) fn new(
        spec: &BrokerSpec,
        hardware: &Hardware,
        properties: Rc<ServerProperties>,
        now: Timestamp,
    ) -> Self {
        Self {
            id: spec.id,
            host: spec.host_name(),
            rack: spec.rack.clone(),
            destroyed: false,
            properties,
            delete_delay: Duration::ZERO,
            dirs: hardware.log_dirs.iter().map(|path| LogDir::new(path, hardware.disk)).collect(),
            lost_replicas: PartitionSet::default(),
            process: Process::Stopped,
            process_since: now,
            stage: process::Stage::Booting,
            epoch: 0,
            clean_shutdown_epoch: None,
        }
    }

    pub(crate) fn id(&self) -> BrokerId {
        self.id
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn rack(&self) -> Option<&str> {
        self.rack.as_deref()
    }

    pub(crate) fn listing(&self) -> Listing {
        let log_dirs = self.dirs.iter().map(|dir| dir.path().to_owned()).collect();
        Listing { host: self.host.clone(), rack: self.rack.clone(), log_dirs }
    }

    pub(crate) fn settings(&self) -> &BrokerSettings {
        self.properties.broker()
    }

    /// Takes up its dynamic configs, and returns those that are for replication to act on.
    pub(crate) fn reconfigure(&mut self, configs: &DynamicConfigs) -> Throttles {
        let levels = configs.levels(self.id, self.properties.lines());
        self.delete_delay = levels.delete_delay();
        for dir in &mut self.dirs {
            dir.cordoned = levels.cordons(&dir.path);
        }
        levels.throttles()
    }

    /// The whole of its `server.properties`.
    pub(crate) fn static_config(&self) -> Properties {
        let listener = format!("PLAINTEXT://{}:{PORT}", self.host);
        let dirs = self.dir_paths();
        let own = [
            ("process.roles", "broker".to_owned()),
            ("node.id", self.id.to_string()),
            (
                "controller.quorum.voters",
                format!("{CONTROLLER_ID}@{CONTROLLER_HOST}:{CONTROLLER_PORT}"),
            ),
            ("controller.listener.names", "CONTROLLER".to_owned()),
            ("listeners", listener.clone()),
            ("advertised.listeners", listener),
            ("listener.security.protocol.map", "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT".into()),
            ("log.dirs", dirs.join(",")),
        ];
        let rack = self.rack.clone().map(|rack| ("broker.rack", rack));
        let mut properties = self.properties.lines().clone();
        properties.extend(own.into_iter().chain(rack).map(|(name, value)| (name.into(), value)));
        properties
    }
}
