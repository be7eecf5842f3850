//! Changing dynamic configs: the checks of the broker and the controller, then the effects.

use std::collections::BTreeSet;

use super::catalogue::{self, UpdateMode};
use super::value::list_items;
use super::{CORDONED_DIRS, ConfigChange, ConfigResource, MIN_ISR, Properties};
use crate::topic::{TopicSlot, check_topic_name};
use crate::{ApiError, Cause, Cluster, Endpoint, ErrorKind, EventKind, PartitionEvent, Standing};

/// Checks the names and values of a topic's configs, as both the tool and the controller do.
pub fn check_topic_config(overrides: &Properties) -> Result<(), ApiError> {
    let invalid = |message| ErrorKind::InvalidConfiguration.saying(message);
    if let Some(name) = overrides.keys().find(|name| catalogue::topic(name).is_none()) {
        return Err(invalid(format!("Unknown topic config name: {name}")));
    }
    for config in catalogue::TOPIC.iter() {
        overrides.get(config.name).map(|raw| config.parse(raw)).transpose().map_err(invalid)?;
    }
    let lag = |name| overrides.get(name).and_then(|lag| lag.trim().parse::<i64>().ok());
    match (lag("min.compaction.lag.ms"), lag("max.compaction.lag.ms")) {
        (Some(min), Some(max)) if min > max => Err(invalid(format!(
            "conflict topic config setting min.compaction.lag.ms ({min}) > max.compaction.lag.ms ({max})"
        ))),
        _ => Ok(()),
    }
}

/// Only the controller knows that the cluster has no tiered storage.
pub(crate) fn check_topic_config_on_controller(overrides: &Properties) -> Result<(), ApiError> {
    check_topic_config(overrides)?;
    let tiered = overrides.get("remote.storage.enable");
    if tiered.is_some_and(|value| value.trim().eq_ignore_ascii_case("true")) {
        return Err(ErrorKind::InvalidConfiguration.saying(
            "Tiered Storage functionality is disabled in the broker. Topic cannot be configured with remote log storage.",
        ));
    }
    Ok(())
}

impl Cluster {
    pub(crate) fn alter_configs(
        &mut self,
        resource: &ConfigResource,
        changes: &[ConfigChange],
        via: Endpoint,
    ) -> Result<(), ApiError> {
        let names: BTreeSet<&str> = changes.iter().map(|change| change.name.as_str()).collect();
        if names.len() < changes.len() {
            return Err(ErrorKind::InvalidRequest.saying("Error due to duplicate config keys"));
        }
        let old = self.overrides(resource).cloned().unwrap_or_default();
        let mut new = old.clone();
        for ConfigChange { name, value } in changes {
            match value {
                Some(value) => new.insert(name.clone(), value.clone()),
                None => new.remove(name),
            };
        }
        if let Endpoint::Broker(_) = via {
            self.check_on_broker(resource, &new)?;
        }
        self.check_on_controller(resource, &old, &new, via)?;

        let differs = |change: &&ConfigChange| old.get(&change.name) != change.value.as_ref();
        for ConfigChange { name, value } in changes.iter().filter(differs).cloned() {
            let kind = EventKind::ConfigChanged { resource: resource.clone(), name, value };
            self.record(kind, Cause::Operator);
        }
        if new != old {
            let min_isr_changed = old.get(MIN_ISR) != new.get(MIN_ISR);
            self.store_configs(resource, new, min_isr_changed);
        }
        Ok(())
    }

    /// A broker vets broker configs before it forwards them.
    fn check_on_broker(&self, resource: &ConfigResource, new: &Properties) -> Result<(), ApiError> {
        if let ConfigResource::Topic(_) = resource {
            return Ok(());
        }
        let invalid = |message| ErrorKind::InvalidRequest.saying(message);
        let known = || new.iter().filter_map(|(name, raw)| Some((catalogue::broker(name)?, raw)));
        let refuse = |mode, complaint: &str| {
            let of_mode = known().filter(|(config, _)| config.update_mode() == mode);
            let names: Vec<&str> = of_mode.map(|(config, _)| config.name).collect();
            match names.is_empty() {
                true => Ok(()),
                false => Err(invalid(format!("{complaint}: [{}]", names.join(", ")))),
            }
        };
        refuse(UpdateMode::ReadOnly, "Cannot update these configs dynamically")?;
        known().try_for_each(|(config, raw)| config.parse(raw).map(drop)).map_err(invalid)?;
        let ConfigResource::Broker(id) = resource else {
            return refuse(
                UpdateMode::PerBroker,
                "Cannot update these configs at default cluster level, broker id must be specified",
            );
        };
        let cordoned: Vec<&str> =
            new.get(CORDONED_DIRS).map_or(vec![], |list| list_items(list).collect());
        let dirs = self.brokers.get(*id).map_or(&[][..], |broker| &broker.dirs);
        let is_unknown = |item: &&str| *item != "*" && !dirs.iter().any(|dir| dir.path == *item);
        let unknown: Vec<&str> = cordoned.iter().copied().filter(is_unknown).collect();
        if cordoned.contains(&"*") && cordoned.len() > 1 {
            Err(invalid(format!(
                "requirement failed: When {CORDONED_DIRS} is set to *, it must not contain other values"
            )))
        } else if !unknown.is_empty() {
            Err(invalid(format!(
                "requirement failed: All entries in {CORDONED_DIRS} must be present in log.dirs or log.dir. Missing entries : {}",
                unknown.join(", ")
            )))
        } else {
            Ok(())
        }
    }

    fn check_on_controller(
        &self,
        resource: &ConfigResource,
        old: &Properties,
        new: &Properties,
        via: Endpoint,
    ) -> Result<(), ApiError> {
        let invalid = |message: &str| Err(ErrorKind::InvalidConfiguration.saying(message));
        let cordoned = |configs: &Properties| -> BTreeSet<String> {
            let list = configs.get(CORDONED_DIRS).into_iter().flat_map(|list| list_items(list));
            list.map(str::to_owned).collect()
        };
        match resource {
            ConfigResource::Topic(name) => {
                check_topic_name(name)?;
                check_topic_config_on_controller(new)?;
                self.topics.named(name).map(drop).ok_or_else(|| {
                    let message = format!("The topic '{name}' does not exist.");
                    ErrorKind::UnknownTopicOrPartition.saying(message)
                })
            }
            ConfigResource::Broker(_) if new.contains_key(MIN_ISR) => {
                invalid("Broker-level min.insync.replicas cannot be altered while ELR is enabled.")
            }
            ConfigResource::BrokerDefaults if !new.contains_key(MIN_ISR) => {
                invalid("Cluster-level min.insync.replicas cannot be removed while ELR is enabled.")
            }
            _ if via == Endpoint::Controller && !cordoned(new).is_subset(&cordoned(old)) => {
                invalid(
                    "When updating cordoned.log.dirs via controllers,  the new value must be a subset of the current configuration value.",
                )
            }
            ConfigResource::Broker(id) if self.standing(*id) == Standing::Unregistered => {
                Err(ErrorKind::BrokerIdNotRegistered.saying(format!("No node with id {id} found.")))
            }
            _ => Ok(()),
        }
    }

    fn store_configs(&mut self, resource: &ConfigResource, new: Properties, clear_elr: bool) {
        match resource {
            ConfigResource::Topic(name) => {
                if let Some(slot) = self.topics.slot(name) {
                    self.topics.topic_mut(slot).overrides = new;
                    self.reconfigure_topic(slot, clear_elr);
                }
            }
            ConfigResource::Broker(id) => {
                self.configs.per_broker.insert(*id, new);
                self.configs.configure(&mut self.brokers[*id]);
            }
            ConfigResource::BrokerDefaults => {
                self.configs.defaults = new;
                self.brokers.iter_mut().for_each(|broker| self.configs.configure(broker));
                for slot in self.topics.slots().collect::<Vec<_>>() {
                    self.reconfigure_topic(slot, clear_elr);
                }
            }
        }
    }

    fn reconfigure_topic(&mut self, slot: TopicSlot, clear_elr: bool) {
        let settings = self.configs.topic_settings(&self.topics.topic(slot).overrides);
        if settings == self.topics.topic(slot).settings && !clear_elr {
            return;
        }
        self.topics.topic_mut(slot).settings = settings;
        for key in self.topics.keys_of(slot) {
            if clear_elr && !self.topics.partition(key).state.elr.is_empty() {
                self.record_for(
                    key,
                    PartitionEvent::ElrChanged { to: Vec::new() },
                    Cause::Operator,
                );
            }
            self.update_partition(key, Cause::Operator, |partition| {
                if clear_elr {
                    partition.state.forget_eligible_leaders();
                }
            });
        }
    }
}
