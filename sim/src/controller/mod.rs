//! The KRaft controller: the record of who holds and leads what, and the rules for changing it.

mod change;
mod elections;
mod membership;
pub(crate) mod placement;
mod reassignment;
mod state;
mod topics;

pub(crate) use change::Proposal;
pub use elections::ElectionType;
pub use state::PartitionState;
pub use topics::{NewTopic, Placement};
