//! The KRaft controller: the record of who holds and leads what, and the rules for changing it.
//!
//! It is built like Kafka's `QuorumController`. A request is a method that takes `&self`: it checks
//! what was asked against the [`Metadata`], and returns an error or a [`Decision`]. Only
//! [`Controller::commit`] changes the metadata, one record of a decision at a time, and it returns
//! the [`Change`] that the brokers must then act on.
//!
//! The controller knows of a broker only what that broker has told it. It sees no disk, log or
//! traffic, so its tests need none.

mod activation;
mod brokers;
mod change;
mod configs;
mod decision;
mod elections;
mod entity_configs;
mod features;
mod load;
mod metadata;
pub(crate) mod placement;
mod prefetch;
mod quotas;
mod reassignment;
mod registration;
mod security;
mod state;
mod topic_store;
mod topics;

use std::rc::Rc;

pub(crate) use brokers::{Heartbeat, Intent, RegistrationRequest};
pub(crate) use configs::Via;
pub use decision::MAX_RECORDS_PER_OPERATION;
pub(crate) use decision::{Change, Decision, Entry, check_operation_size};
pub use elections::ElectionType;
pub use features::{FeatureUpdate, UpgradeType};
pub(crate) use metadata::{Metadata, Quotas};
pub(crate) use quotas::{CONSUMER_RATE, PRODUCER_RATE};
pub use registration::RegistrationState;
pub(crate) use registration::{ControllerRegistration, Listing, Registration};
pub use state::PartitionState;
pub(crate) use topic_store::TopicMetadata;
pub use topics::{NewTopic, Placement};

use crate::config::{ControllerSettings, Levels, ServerProperties};
use crate::{Feature, Features};

/// Whichever controller is active. The standbys have the same metadata, so one copy serves for all.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Controller {
    /// Those of the node that is active, or was last.
    properties: Rc<ServerProperties>,
    metadata: Metadata,
}

impl Controller {
    /// The controller of a cluster that has yet to be [bootstrapped](Self::bootstrap).
    pub(crate) fn new(features: Features, properties: Rc<ServerProperties>) -> Self {
        Self { properties, metadata: Metadata::new(features) }
    }

    fn has_elr(&self) -> bool {
        self.metadata.features().has(Feature::EligibleLeaderReplicas)
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The configs from which topics take their defaults.
    pub(crate) fn config_levels(&self) -> Levels<'_> {
        Levels::cluster_wide(self.metadata.configs().defaults(), &self.properties)
    }

    pub(crate) fn settings(&self) -> &ControllerSettings {
        self.properties.controller()
    }
}

#[cfg(test)]
mod tests;
