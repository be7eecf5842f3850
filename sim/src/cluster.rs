//! The simulated cluster.

/// A Kafka cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {}
