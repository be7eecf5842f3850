//! A deterministic model of an Apache Kafka cluster.

mod cluster;
mod ids;
pub mod spec;
mod units;

pub use cluster::Cluster;
pub use ids::{BrokerId, LeaderEpoch, Offset, PartitionIndex, TopicPartition, Uuid};
pub use units::{ByteRate, Bytes, Timestamp};
