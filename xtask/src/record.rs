//! Records what real programs print, for the tests to compare with.

pub(crate) mod kafka;

#[derive(clap::Subcommand)]
pub(crate) enum Program {
    /// Run the transcripts under fixtures/kafka on a real Kafka cluster
    Kafka(kafka::Options),
}

pub(crate) fn run(program: &Program) -> anyhow::Result<()> {
    match program {
        Program::Kafka(options) => kafka::run(options),
    }
}
