//! What the tools share.

mod call;
pub(crate) mod dates;
pub(crate) mod escapes;
mod failure;
pub(crate) mod numbers;
mod options;
mod tool;
mod walk;

pub(crate) use call::Call;
pub(crate) use failure::{Outcome, check_program, fail, gather, joined, within_limit};
pub(crate) use options::Order;
pub(crate) use tool::Tool;
pub(crate) use walk::{Visit, Walk};
