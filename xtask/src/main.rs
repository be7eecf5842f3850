//! Builds, tests and records kdrill.

fn main() {}
