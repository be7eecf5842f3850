//! A deterministic model of an Apache Kafka 4.3 cluster.
//!
//! The model does no I/O and reads no clock. Build a [`Cluster`] from a [`spec::ClusterSpec`], act
//! on it through [`Cluster::admin`] and the fault methods, and let time pass with
//! [`Cluster::advance_to`].

mod admin;
mod broker;
mod clients;
mod cluster;
mod config;
mod controller;
mod error;
mod event;
mod forecast;
mod ids;
mod limits;
mod log;
mod partition;
mod random;
mod replication;
mod setup;
pub mod spec;
mod timers;
mod topic;
mod units;
mod view;

pub use admin::{
    Admin, Endpoint, LogDirDescription, Node, OffsetSpec, Receipt, ReplicaInfo, TopicDescription,
    propose_placement,
};
pub use broker::{Process, Standing};
pub use clients::{Harm, QuotaEntity, QuotaName};
pub use cluster::Cluster;
pub use config::{
    ConfigChange, ConfigEntry, ConfigResource, ConfigSource, ConfigSynonym, broker_config_names,
    check_topic_config, throttle, topic_config_names,
};
pub use controller::{ElectionType, NewTopic, PartitionState, Placement};
pub use error::{ApiError, ConnectError, ErrorKind, FaultError, SpecError};
pub use event::{
    BrokerEvent, Cause, Event, EventKind, GroupEvent, History, PartitionEvent, Severity, TopicEvent,
};
pub use forecast::{Finish, Forecast, Task};
pub use ids::{
    BrokerId, LeaderEpoch, Offset, ParseTopicPartitionError, PartitionIndex, TopicPartition, Uuid,
    broker_list,
};
pub use log::{Batch, Record, Segment, StoredRecord};
pub use spec::Acks;
pub use topic::{OFFSETS_TOPIC, check_topic_name};
pub use units::{ByteRate, Bytes, Timestamp};
pub use view::{
    Bottleneck, BrokerView, DirKind, GroupView, Health, Limit, LogDirView, MemberView, NetworkUse,
    PartitionDir, PartitionView, ReplicaStatus, ReplicaView, TopicView,
};
