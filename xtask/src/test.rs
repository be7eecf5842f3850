//! `cargo xtask test`: every linter and test.

use anyhow::Result;

use crate::run::{Run, command, step};

pub(crate) fn run() -> Result<()> {
    step("rustfmt");
    command("cargo").args(["fmt", "--all", "--check"]).run()?;
    step("clippy");
    command("cargo").args(["clippy", "--workspace", "--all-targets", "--", "-Dwarnings"]).run()?;
    step("Rust tests");
    command("cargo").args(["test", "--workspace"]).run()
}
