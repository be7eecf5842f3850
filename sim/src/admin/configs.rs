//! Reading and changing the configs of topics and brokers, and the quotas of clients.

use std::collections::BTreeMap;

use super::{Admin, Endpoint};
use crate::{ApiError, ConfigChange, ConfigEntry, ConfigResource, QuotaEntity};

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

    /// Every entity that has a quota, with its values.
    pub fn describe_quotas(&self) -> &BTreeMap<QuotaEntity, BTreeMap<String, f64>> {
        &self.cluster.clients.quotas
    }

    /// Sets quotas or, with no value, deletes them: all, or none.
    pub fn alter_quotas(
        &mut self,
        entity: &QuotaEntity,
        changes: &[(String, Option<f64>)],
    ) -> Result<(), ApiError> {
        self.cluster.alter_quotas(entity, changes)
    }
}
