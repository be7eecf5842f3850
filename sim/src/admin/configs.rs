//! Reading and changing the configs of topics and brokers.

use super::{Admin, Endpoint};
use crate::{ApiError, ConfigChange, ConfigEntry, ConfigResource};

impl Admin<'_> {
    /// Every config of a topic or broker, or the dynamic defaults for all brokers; sorted by name.
    pub fn describe_configs(
        &self,
        resource: &ConfigResource,
    ) -> Result<Vec<ConfigEntry>, ApiError> {
        if let ConfigResource::Broker(id) = resource {
            self.reach(*id)?;
        }
        self.cluster.describe_configs(resource)
    }

    /// Makes all of the changes, or none.
    pub fn alter_configs(
        &mut self,
        resource: &ConfigResource,
        changes: &[ConfigChange],
    ) -> Result<(), ApiError> {
        if let (ConfigResource::Broker(id), Endpoint::Broker(_)) = (resource, self.endpoint) {
            self.reach(*id)?;
        }
        self.cluster.alter_configs(resource, changes, self.endpoint)
    }

    /// Whether the controller holds dynamic configs for the resource, even one that is gone.
    pub fn has_dynamic_configs(&self, resource: &ConfigResource) -> bool {
        self.cluster.overrides(resource).is_some_and(|overrides| !overrides.is_empty())
    }
}
