//! A deterministic model of an Apache Kafka 4.3 cluster.
//!
//! The model does no I/O and reads no clock. Build a [`Cluster`] from a [`spec::ClusterSpec`], act
//! on it through [`Cluster::admin`] and the fault methods, and let time pass with
//! [`Cluster::advance_to`].
//!
//! # How the parts fit
//!
//! Each part keeps its state to itself and imports only from the rows below its own, which
//! `tests/sim/layers.rs` checks. A part that needs something of a higher one returns a value that
//! says so, and `cluster` carries it there.
//!
//! | part | owns | does not know |
//! |---|---|---|
//! | `admin`, `forecast`, `view` | the ways in and out | |
//! | `cluster` | the parts, and the order in which they hear of a change | Kafka's rules |
//! | `clients` | steady traffic, consumer groups, what quotas hold back | disks |
//! | `replication` | each partition's log and replicas; fetchers, networks and throttles | clients |
//! | `node` | a machine: its log dirs, its process and its config | other nodes |
//! | `controller` | the metadata: requests in, decisions out | disks, logs, traffic |
//! | `quorum` | the voters, the leader, and how far each node has the metadata log | what that log says |
//! | `config`, `log` | catalogues and checks; runs and segments | the cluster |
//! | `env` and the rest | the clock, chance, timers, events, names and units | all of the above |

mod admin;
mod clients;
mod cluster;
mod config;
mod controller;
mod deprecated;
mod env;
mod error;
mod event;
mod feature;
mod forecast;
mod ids;
mod limits;
mod log;
mod node;
mod quorum;
mod random;
mod replication;
mod resource;
mod roster;
pub mod spec;
mod timers;
mod topic;
mod units;
mod view;

pub use admin::{
    Admin, FeatureDescription, LogDirDescription, Node, ReplicaInfo, TopicDescription,
    propose_placement,
};
pub use clients::Harm;
pub use cluster::{Cluster, Endpoint};
pub use config::{
    ConfigChange, ConfigEntry, ConfigSource, ConfigSynonym, Listener, NodeConfig, Roles,
    broker_config_names, check_topic_config, parse_properties, throttle, topic_config_names,
};
pub use controller::{
    ElectionType, FeatureUpdate, NewTopic, PartitionState, Placement, RegistrationState,
    UpgradeType,
};
#[expect(deprecated, reason = "released programs may use the old names")]
pub use deprecated::Standing;
pub use error::{ApiError, ConnectError, ErrorKind, FaultError, ServerError, SpecError};
pub use event::{
    BrokerEvent, Cause, Estrangement, Event, EventKind, GroupEvent, History, PartitionEvent,
    QuorumEvent, Severity, TopicEvent,
};
pub use feature::{Feature, Features, MetadataVersion, NodeRelease};
pub use forecast::{Finish, Forecast, Task};
pub use ids::{
    Address, BrokerId, ClusterId, FeatureLevel, LeaderEpoch, Offset, ParseTopicPartitionError,
    PartitionIndex, TopicPartition, Uuid, broker_list,
};
pub use log::{Batch, Record, Segment, SegmentFile, StoredRecord};
pub use node::{
    CONFIG_PATH, FORMATTER_EXCEPTION, Format, META_PROPERTIES, METADATA_LOG, MetaProperties,
    Process,
};
pub use quorum::{QuorumDescription, QuorumReplica, Voter};
pub use replication::{Bottleneck, Limit, NetworkUse, OffsetSpec, Receipt};
pub use resource::{ConfigResource, QuotaEntity, QuotaName};
pub use spec::Acks;
pub use topic::{OFFSETS_TOPIC, check_topic_name};
pub use units::{ByteRate, Bytes, Timestamp};
pub use view::{
    BrokerView, DirKind, GroupView, Health, LogDirView, MemberView, NodeView, PartitionDir,
    PartitionView, QuorumRole, QuorumView, ReplicaStatus, ReplicaView, TopicView,
};
