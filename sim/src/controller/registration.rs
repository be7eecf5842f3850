//! What the controller records about a broker.

use std::fmt;
use std::rc::Rc;

use crate::topic::PartitionSet;
use crate::{Address, NodeRelease};

/// What the controller has on record about a broker, whatever its process is doing (KIP-631).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegistrationState {
    Unregistered,
    /// Registered, but still starting or no longer heard from.
    Fenced,
    /// It may lead and be in an ISR.
    Active,
    /// In a controlled shutdown: clients still see it, but it is in no ISR (KIP-841).
    ShuttingDown,
}

impl RegistrationState {
    /// Whether clients find the broker in their metadata.
    pub fn is_listed(self) -> bool {
        matches!(self, Self::Active | Self::ShuttingDown)
    }
}

impl fmt::Display for RegistrationState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unregistered => "unregistered",
            Self::Fenced => "fenced",
            Self::Active => "active",
            Self::ShuttingDown => "shutting down",
        })
    }
}

/// What a broker says of itself when it registers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listing {
    pub address: Address,
    pub rack: Option<String>,
    /// The paths, by which `cordoned.log.dirs` names them.
    pub log_dirs: Vec<String>,
    /// This stands for the features that it supports.
    pub release: NodeRelease,
}

/// The controller's view of a broker: Kafka's `BrokerRegistration`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Registration {
    pub(super) state: RegistrationState,
    /// The broker epoch, which tells this registration from earlier ones with the same id.
    pub(super) epoch: u64,
    pub(super) listing: Rc<Listing>,
    /// The replicas that the broker last reported to be on failed log dirs. None of them may lead.
    /// Kafka's controller works this out from each replica's directory id (KIP-858).
    pub(super) offline_replicas: PartitionSet,
}

/// The same for a controller: Kafka's `ControllerRegistration` (KIP-919). None is ever removed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ControllerRegistration {
    pub address: Address,
    pub release: NodeRelease,
}

impl Registration {
    pub(crate) fn state(&self) -> RegistrationState {
        self.state
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn listing(&self) -> &Listing {
        &self.listing
    }
}
