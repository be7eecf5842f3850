//! What Kafka's tools read, for a driver that wants to repeat their calls elsewhere.

use kdrill_sim::{BrokerId, TopicPartition};

/// One input of a running tool, as the tool understood it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// The subcommand, by its full name.
    Subcommand(&'static str),
    /// An option by its full name, without dashes, however it was abbreviated or spelled.
    Option { name: &'static str, value: Option<String> },
    /// A file or a pipe that an option named.
    File { path: String, bytes: Vec<u8> },
    /// A line of standard input.
    Line(String),
    /// The partitions of a reassignment plan, each with its replicas.
    Plan(Vec<(TopicPartition, Vec<BrokerId>)>),
}
