//! Calculators.

mod bc;
mod expr;
mod numfmt;

use crate::tool::Tool;

pub(super) const TOOLS: &[Tool] = &[bc::TOOL, expr::TOOL, numfmt::TOOL];
