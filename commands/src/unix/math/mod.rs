//! Calculators.

pub(super) mod bc;
pub(super) mod expr;
pub(super) mod numfmt;
