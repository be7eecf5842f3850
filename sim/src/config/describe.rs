//! Working out a config's value from all the places that can set it.

use super::catalogue::{self, Definition};
use super::{BrokerConfigs, ConfigEntry, ConfigResource, ConfigSource, ConfigSynonym, Properties};
use crate::topic::check_topic_name;
use crate::{ApiError, BrokerId, Cluster, ErrorKind};

/// The levels of broker config that apply to one broker, or to none in particular.
#[derive(Clone, Copy)]
pub(super) struct Levels<'a> {
    own: Option<&'a Properties>,
    defaults: &'a Properties,
    fixed: &'a Properties,
}

impl BrokerConfigs {
    pub(super) fn levels(&self, broker: Option<BrokerId>) -> Levels<'_> {
        Levels {
            own: broker.and_then(|id| self.per_broker.get(&id)),
            defaults: &self.defaults,
            fixed: &self.shared_static,
        }
    }
}

impl<'a> Levels<'a> {
    fn at(self, source: ConfigSource, name: &str) -> Option<&'a str> {
        let properties = match source {
            ConfigSource::DynamicBroker => self.own?,
            ConfigSource::DynamicDefaultBroker => self.defaults,
            ConfigSource::StaticBroker => self.fixed,
            _ => return catalogue::broker(name)?.default,
        };
        properties.get(name).map(String::as_str)
    }

    const SOURCES: [ConfigSource; 4] = [
        ConfigSource::DynamicBroker,
        ConfigSource::DynamicDefaultBroker,
        ConfigSource::StaticBroker,
        ConfigSource::Default,
    ];

    pub(super) fn value(self, name: &str) -> Option<&'a str> {
        Self::SOURCES.into_iter().find_map(|source| self.at(source, name))
    }

    /// Kafka lists synonyms from the first that bears the name asked for, so a config that is set
    /// only in another unit shows none.
    fn synonyms(self, name: &str) -> Vec<ConfigSynonym> {
        let alone = [(name, 1)];
        let family = catalogue::family(name).unwrap_or(&alone);
        let places = Self::SOURCES.into_iter().flat_map(|source| {
            family.iter().filter_map(move |&(name, _)| {
                let value = Some(self.at(source, name)?.to_owned());
                Some(ConfigSynonym { source, name: name.to_owned(), value })
            })
        });
        places.skip_while(|synonym| synonym.name != name).collect()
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

    fn topic_entry(self, config: &Definition, overrides: &Properties) -> ConfigEntry {
        let value = self.topic_value(config, overrides);
        let own = overrides.contains_key(config.name).then(|| ConfigSynonym {
            source: ConfigSource::DynamicTopic,
            name: config.name.to_owned(),
            value: value.clone(),
        });
        let inherited = config.broker_synonym().map(|name| self.synonyms(name));
        entry(config.name, value, own.into_iter().chain(inherited.into_iter().flatten()).collect())
    }

    fn broker_entry(self, name: &str) -> ConfigEntry {
        let config = catalogue::broker(name).filter(|config| config.kind != "password");
        let value = config.and_then(|config| config.parse(self.value(name)?).ok());
        let mut entry = entry(name, value, self.synonyms(name));
        // Kafka cannot tell whether a config that it does not know holds a secret.
        entry.sensitive = config.is_none();
        if entry.sensitive {
            entry.synonyms.iter_mut().for_each(|synonym| synonym.value = None);
        }
        entry
    }
}

fn entry(name: &str, value: Option<String>, synonyms: Vec<ConfigSynonym>) -> ConfigEntry {
    let source = synonyms.first().map_or(ConfigSource::Default, |synonym| synonym.source);
    ConfigEntry { name: name.to_owned(), value, source, sensitive: false, synonyms }
}

impl Cluster {
    /// The dynamic configs set on the resource itself.
    pub(crate) fn overrides(&self, resource: &ConfigResource) -> Option<&Properties> {
        match resource {
            ConfigResource::Topic(name) => self.topics.named(name).map(|topic| &topic.overrides),
            ConfigResource::Broker(id) => self.configs.per_broker.get(id),
            ConfigResource::BrokerDefaults => Some(&self.configs.defaults),
        }
    }

    pub(crate) fn describe_configs(
        &self,
        resource: &ConfigResource,
    ) -> Result<Vec<ConfigEntry>, ApiError> {
        let shared = self.configs.levels(None);
        match resource {
            ConfigResource::Topic(name) => {
                check_topic_name(name)?;
                let overrides =
                    self.overrides(resource).ok_or(ErrorKind::UnknownTopicOrPartition)?;
                let listed = (catalogue::TOPIC.iter())
                    .filter(|config| !config.hidden || overrides.contains_key(config.name));
                Ok(listed.map(|config| shared.topic_entry(config, overrides)).collect())
            }
            ConfigResource::Broker(id) => {
                let broker = self.brokers.get(*id).ok_or(ErrorKind::NoSuchNode)?;
                let fixed = &self.configs.static_for(broker);
                let levels = Levels { fixed, ..self.configs.levels(Some(*id)) };
                let set = [levels.own, Some(levels.defaults), Some(fixed)].into_iter().flatten();
                let shown = catalogue::BROKER.iter().filter(|config| !config.hidden);
                let names: std::collections::BTreeSet<&str> = (shown.map(|config| config.name))
                    .chain(set.flat_map(|properties| properties.keys().map(String::as_str)))
                    .collect();
                Ok(names.into_iter().map(|name| levels.broker_entry(name)).collect())
            }
            ConfigResource::BrokerDefaults => {
                let default_entry = |name: &String| {
                    let mut entry = shared.broker_entry(name);
                    entry.synonyms.retain(|at| at.source == ConfigSource::DynamicDefaultBroker);
                    entry
                };
                Ok(self.configs.defaults.keys().map(default_entry).collect())
            }
        }
    }
}
