//! Builds, tests and records kdrill.

mod run;
mod test;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, tests and records kdrill")]
enum Task {
    /// Run every linter and test
    Test,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test => test::run(),
    }
}
