//! Records what real programs print, for the tests to compare with.

pub(crate) mod kafka;
mod shell;

#[derive(clap::Subcommand)]
pub(crate) enum Program {
    /// Run the transcripts under fixtures/kafka on a real Kafka cluster
    Kafka(kafka::Options),
    /// Run the cases under fixtures/shell in real bash, with GNU's tools and jq
    Shell(shell::Options),
}

pub(crate) fn run(program: &Program) -> anyhow::Result<()> {
    match program {
        Program::Kafka(options) => kafka::run(options),
        Program::Shell(options) => shell::run(options),
    }
}
