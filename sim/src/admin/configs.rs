//! Reading and changing the configs of topics and brokers, and the quotas of clients.

use std::collections::BTreeMap;

use super::Admin;
use crate::controller::Via;
use crate::{
    ApiError, ConfigChange, ConfigEntry, ConfigResource, Endpoint, ErrorKind, QuotaEntity,
    check_topic_name,
};

impl Admin<'_> {
    /// Every config of a topic or broker, or the dynamic defaults for all brokers; sorted by name.
    pub fn describe_configs(
        &self,
        resource: &ConfigResource,
    ) -> Result<Vec<ConfigEntry>, ApiError> {
        let (metadata, shared) =
            (self.cluster.metadata(), self.cluster.controller().config_levels());
        match resource {
            ConfigResource::Topic(name) => {
                check_topic_name(name)?;
                let topic = metadata.topic_named(name).ok_or(ErrorKind::UnknownTopicOrPartition)?;
                // Whichever broker is asked answers with its own defaults.
                let levels = match self.endpoint {
                    Endpoint::Broker(id) => self.cluster.nodes().get(id).map(|node| {
                        metadata.configs().levels(id, node.config().properties.lines())
                    }),
                    Endpoint::Controller => None,
                };
                Ok(levels.unwrap_or(shared).describe_topic(topic.overrides()))
            }
            &ConfigResource::Broker(id) => {
                self.send_to(id)?;
                let fixed = self.cluster.nodes()[id].config().lines();
                Ok(metadata.configs().levels(id, &fixed).describe_broker())
            }
            ConfigResource::BrokerDefaults => Ok(shared.describe_defaults()),
        }
    }

    /// Makes all of the changes, or none.
    pub fn alter_configs(
        &mut self,
        resource: &ConfigResource,
        changes: &[ConfigChange],
    ) -> Result<(), ApiError> {
        if self.endpoint == Endpoint::Controller {
            return self
                .cluster
                .ask_controller(|it, _| it.alter_configs(resource, changes, Via::Directly));
        }
        if let &ConfigResource::Broker(id) = resource {
            self.send_to(id)?;
        }
        self.cluster.forward_configs(resource, changes)
    }

    /// Every entity that has a quota, with its values.
    pub fn describe_quotas(&self) -> &BTreeMap<QuotaEntity, BTreeMap<String, f64>> {
        self.cluster.metadata().quotas()
    }

    /// Sets quotas or, with no value, deletes them: all, or none.
    pub fn alter_quotas(
        &mut self,
        entity: &QuotaEntity,
        changes: &[(String, Option<f64>)],
    ) -> Result<(), ApiError> {
        self.cluster.ask_controller(|controller, _| controller.alter_quotas(entity, changes))
    }
}
