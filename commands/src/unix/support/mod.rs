//! What the tools share.

mod call;
pub(super) mod dates;
pub(super) mod escapes;
mod failure;
pub(super) mod numbers;
mod options;
mod tool;
mod walk;

pub(super) use call::Call;
pub(super) use failure::{Outcome, fail, within_limit};
pub(super) use options::Order;
pub(super) use tool::Tool;
pub(super) use walk::{Visit, Walk};
