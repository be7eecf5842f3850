//! `cargo xtask test` and `bench`: every linter and test, and the page's measurements.

use anyhow::Result;

use crate::dist::{self, Build};
use crate::run::{Run, command, step};
use crate::scale;
use crate::setup::{npm_tool, playwright, wasm_cargo};

pub(crate) fn run() -> Result<()> {
    step("rustfmt");
    command("cargo").args(["fmt", "--all", "--check"]).run()?;
    step("clippy");
    command("cargo").args(["clippy", "--workspace", "--all-targets", "--", "-Dwarnings"]).run()?;
    step("clippy, for the browser");
    let deny = ["--no-deps", "--", "-Dwarnings"];
    wasm_cargo()?.arg("clippy").args(dist::wasm_selection()).args(deny).run()?;
    step("Rust tests");
    command("cargo").args(["test", "--workspace"]).run()?;

    // The glue is checked against the types that the build generates.
    dist::build(&Build::default())?;
    step("tsc");
    npm_tool("tsc")?.run()?;
    step("ESLint");
    npm_tool("eslint")?.args(["--max-warnings", "0"]).run()?;
    step("Browser tests");
    playwright()?.args(["test", "--project=tests"]).run()
}

pub(crate) fn bench() -> Result<()> {
    dist::build(&Build::default())?;
    // One missed target does not keep the other figures from being shown.
    let native = scale::measure();
    step("Measuring the page");
    let page = playwright()?.args(["test", "--project=bench", "--workers=1"]).run();
    native.and(page).and(scale::race_kafka())
}
