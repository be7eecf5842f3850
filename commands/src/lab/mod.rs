//! What Kafka's tools cannot do: faults and traffic.

use crate::Command;

pub(crate) fn commands() -> Vec<Command> {
    vec![]
}
