//! The configs of topics and brokers: what is set where, and what follows from it.

mod alter;
mod catalogue;
mod describe;
mod settings;
pub mod throttle;
mod value;

use std::collections::BTreeMap;

pub use alter::check_topic_config;
pub(crate) use alter::check_topic_config_on_controller;
pub use catalogue::{broker_config_names, topic_config_names};
pub(crate) use settings::{ClusterSettings, TopicSettings};

use crate::BrokerId;
use crate::broker::Broker;
use crate::spec::{CONTROLLER_HOST, CONTROLLER_ID, CONTROLLER_PORT, PORT};

pub(crate) type Properties = BTreeMap<String, String>;

pub(crate) const MIN_ISR: &str = "min.insync.replicas";
const CORDONED_DIRS: &str = "cordoned.log.dirs";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfigResource {
    Topic(String),
    Broker(BrokerId),
    /// The cluster-wide defaults for all brokers.
    BrokerDefaults,
}

/// Sets a config or, with no value, deletes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigChange {
    pub name: String,
    pub value: Option<String>,
}

/// Where a value comes from, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfigSource {
    DynamicTopic,
    DynamicBroker,
    DynamicDefaultBroker,
    StaticBroker,
    Default,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigEntry {
    pub name: String,
    /// `None` if it is unset or sensitive.
    pub value: Option<String>,
    pub source: ConfigSource,
    pub sensitive: bool,
    /// Every place that sets it, strongest first.
    pub synonyms: Vec<ConfigSynonym>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigSynonym {
    pub source: ConfigSource,
    pub name: String,
    pub value: Option<String>,
}

/// Broker configs at every level. A topic keeps its own overrides.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BrokerConfigs {
    /// The lines that all nodes' `server.properties` share.
    shared_static: Properties,
    defaults: Properties,
    /// These outlive a broker's registration, and pass to the next broker with that id.
    per_broker: BTreeMap<BrokerId, Properties>,
}

impl BrokerConfigs {
    pub(crate) fn new(shared_static: Properties) -> Result<Self, String> {
        for (name, value) in &shared_static {
            let definition = catalogue::broker(name)
                .ok_or_else(|| format!("Kafka has no broker config {name}"))?;
            definition.parse(value)?;
        }
        // With ELR on, a new controller publishes its own minimum as the cluster's default.
        let min_isr = shared_static.get(MIN_ISR).map_or("1", |value| value.trim()).to_owned();
        let defaults = Properties::from([(MIN_ISR.to_owned(), min_isr)]);
        Ok(Self { shared_static, defaults, per_broker: BTreeMap::new() })
    }

    pub(crate) fn static_for(&self, broker: &Broker) -> Properties {
        let listener = format!("PLAINTEXT://{}:{PORT}", broker.host);
        let dirs: Vec<&str> = broker.dirs.iter().map(|dir| dir.path.as_str()).collect();
        let own = [
            ("process.roles", "broker".to_owned()),
            ("node.id", broker.id.to_string()),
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
        let rack = broker.rack.clone().map(|rack| ("broker.rack", rack));
        let mut properties = self.shared_static.clone();
        properties.extend(own.into_iter().chain(rack).map(|(name, value)| (name.into(), value)));
        properties
    }
}
