//! Producers and consumers that run all the time, and what happens to them.
//!
//! Like logs, they are rates that are evaluated when someone asks. Their state lives with each
//! partition, and is brought up to date whenever that partition changes.

mod groups;
mod inflow;
mod pressure;
mod quotas;
mod reader;

use std::collections::BTreeMap;

pub(crate) use groups::{Group, Member};
pub use inflow::Harm;
pub(crate) use inflow::Inflow;
pub(crate) use pressure::Pressure;
pub use quotas::{QuotaEntity, QuotaName};
pub(crate) use reader::Reader;

use crate::BrokerId;
use crate::replication::Quota;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Clients {
    pub groups: BTreeMap<String, Group>,
    pub quotas: BTreeMap<QuotaEntity, BTreeMap<String, f64>>,
    /// What each broker has lately taken from each client id that has a quota.
    meters: BTreeMap<(BrokerId, String), Quota>,
    /// Whether any client gets less than it wants because of a network or a quota.
    under_pressure: bool,
    /// What the producers of deleted topics had suffered.
    pub past_harm: Harm,
}
