//! The places that can set a broker config, and which of them wins (KIP-226).

use std::collections::BTreeMap;

use super::catalogue::{self, Definition};
use super::{BrokerSettings, ControllerSettings, MIN_ISR, Properties};
use crate::{BrokerId, SpecError};

/// Where a value comes from, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfigSource {
    DynamicTopic,
    DynamicBroker,
    DynamicDefaultBroker,
    StaticBroker,
    Default,
}

impl ConfigSource {
    pub(super) const OF_BROKERS: [Self; 4] =
        [Self::DynamicBroker, Self::DynamicDefaultBroker, Self::StaticBroker, Self::Default];
}

static UNSET: Properties = Properties::new();

/// The lines of a `server.properties`, less those that only say who and where the node is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ServerProperties {
    /// Each names a config that Kafka knows, with a valid value.
    lines: Properties,
    broker: BrokerSettings,
    controller: ControllerSettings,
}

impl ServerProperties {
    pub(crate) fn read(lines: Properties) -> Result<Self, SpecError> {
        for (name, value) in &lines {
            let unknown = || SpecError(format!("Kafka has no broker config {name}"));
            catalogue::broker(name).ok_or_else(unknown)?.parse(value).map_err(SpecError)?;
        }
        let levels = Levels { own: &UNSET, defaults: &UNSET, fixed: &lines };
        Ok(Self {
            broker: levels.broker_settings(),
            controller: levels.controller_settings(),
            lines,
        })
    }

    pub(crate) fn lines(&self) -> &Properties {
        &self.lines
    }

    pub(crate) fn broker(&self) -> &BrokerSettings {
        &self.broker
    }

    pub(crate) fn controller(&self) -> &ControllerSettings {
        &self.controller
    }
}

/// The broker configs that have been set through the admin interface.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DynamicConfigs {
    /// For all brokers. It always has `min.insync.replicas`.
    defaults: Properties,
    /// These outlive a broker's registration, and pass to the next broker with that id.
    per_broker: BTreeMap<BrokerId, Properties>,
}

impl DynamicConfigs {
    /// With ELR on, a new controller publishes its own minimum ISR as the cluster's default
    /// (KIP-966).
    pub(crate) fn of_new_cluster(controller: &ServerProperties) -> Self {
        let min_isr = controller.lines.get(MIN_ISR).map_or("1", |value| value.trim());
        let defaults = Properties::from([(MIN_ISR.to_owned(), min_isr.to_owned())]);
        Self { defaults, per_broker: BTreeMap::new() }
    }

    pub(crate) fn defaults(&self) -> &Properties {
        &self.defaults
    }

    pub(crate) fn of_broker(&self, id: BrokerId) -> &Properties {
        self.per_broker.get(&id).unwrap_or(&UNSET)
    }

    pub(crate) fn set_defaults(&mut self, configs: Properties) {
        debug_assert!(configs.contains_key(MIN_ISR));
        self.defaults = configs;
    }

    pub(crate) fn set_for_broker(&mut self, id: BrokerId, configs: Properties) {
        self.per_broker.insert(id, configs);
    }

    /// What applies to a broker whose `server.properties` holds `fixed`.
    pub(crate) fn levels<'a>(&'a self, id: BrokerId, fixed: &'a Properties) -> Levels<'a> {
        Levels { own: self.of_broker(id), defaults: &self.defaults, fixed }
    }
}

/// The levels of broker config that apply to one broker, or to none in particular.
#[derive(Clone, Copy)]
pub(crate) struct Levels<'a> {
    pub(super) own: &'a Properties,
    pub(super) defaults: &'a Properties,
    pub(super) fixed: &'a Properties,
}

impl<'a> Levels<'a> {
    /// What applies to a broker that has no dynamic configs of its own.
    pub(crate) fn cluster_wide(defaults: &'a Properties, fixed: &'a ServerProperties) -> Self {
        Self { own: &UNSET, defaults, fixed: &fixed.lines }
    }

    pub(super) fn at(self, source: ConfigSource, name: &str) -> Option<&'a str> {
        let properties = match source {
            ConfigSource::DynamicBroker => self.own,
            ConfigSource::DynamicDefaultBroker => self.defaults,
            ConfigSource::StaticBroker => self.fixed,
            _ => return catalogue::broker(name)?.default,
        };
        properties.get(name).map(String::as_str)
    }

    /// The value of a broker config.
    pub(super) fn value(self, name: &str) -> Option<&'a str> {
        ConfigSource::OF_BROKERS.into_iter().find_map(|source| self.at(source, name))
    }

    /// The value of a topic config, given the topic's overrides.
    pub(super) fn topic_value(self, config: &Definition, overrides: &Properties) -> Option<String> {
        let inherited = || {
            let synonym = config.broker_synonym()?;
            let Some(family) = catalogue::family(synonym) else {
                return self.value(synonym).map(str::to_owned);
            };
            family.iter().find_map(|&(name, factor)| {
                let amount: i64 = self.value(name)?.trim().parse().ok()?;
                Some(amount.saturating_mul(factor).max(-1).to_string())
            })
        };
        let raw = overrides.get(config.name).cloned().or_else(inherited);
        match raw {
            Some(raw) => Some(config.parse(&raw).unwrap_or(raw)),
            None => config.default.map(str::to_owned),
        }
    }
}
