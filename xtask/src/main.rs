//! Builds, tests and records kdrill.

mod differential;
mod record;
mod run;
mod test;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, tests and records kdrill")]
enum Task {
    /// Run every linter and test
    Test,
    /// Record what real programs print
    #[command(subcommand)]
    Record(record::Program),
    /// Run random operations on real Kafka and on the simulator, and compare
    Differential(differential::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test => test::run(),
        Task::Record(program) => record::run(&program),
        Task::Differential(options) => differential::run(&options),
    }
}
