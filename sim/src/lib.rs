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
//! | `clients` | steady traffic, consumer groups, transactions, what quotas hold back | disks |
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
mod hashing;
mod ids;
mod limits;
mod log;
mod meter;
mod node;
mod prefetch;
mod quorum;
mod random;
mod replication;
mod resource;
mod roster;
mod security;
pub mod spec;
mod timers;
mod topic;
mod units;
mod view;

pub use admin::{
    Admin, FeatureDescription, ListEdit, ListedOffset, LogDirDescription, Node,
    ReassignmentRequest, ReplicaInfo, Socket, TopicDescription, propose_placement,
};
pub use clients::{
    Consumer, ConsumerState, GroupProtocol, GroupState, Harm, JoinRequest, Lockout, MemberStatus,
    Transaction, TransactionState,
};
pub use cluster::{Cluster, Endpoint};
pub use config::{
    ClientKind, ConfigChange, ConfigEntry, ConfigSource, ConfigSynonym, Listener, NodeConfig,
    Roles, broker_config_names, check_client_config, check_topic_config, config_type, has_effect,
    jaas_option, java_double, missing_class, parse_double, parse_duration, parse_properties,
    repeated_items_warning, throttle, topic_config_names,
};
pub use controller::{
    ElectionType, FeatureUpdate, MAX_RECORDS_PER_OPERATION, NewTopic, PartitionState, Placement,
    RegistrationState, UpgradeType,
};
#[expect(deprecated, reason = "released programs may use the old names")]
pub use deprecated::Standing;
pub use error::{ApiError, ConnectError, ErrorKind, FaultError, ServerError, SpecError};
pub use event::{
    BrokerEvent, Cause, Estrangement, Event, EventKind, GroupEvent, History, PartitionEvent,
    QuorumEvent, Refusal, RefusalKind, Severity, TopicEvent,
};
pub use feature::{Feature, Features, MetadataVersion, NodeRelease};
pub use forecast::{Finish, Forecast, Task};
pub use hashing::{controller_bucket, java_hash};
pub use ids::{
    Address, BrokerId, ClusterId, FeatureLevel, LeaderEpoch, Offset, ParseTopicPartitionError,
    PartitionIndex, Peer, ProducerEpoch, ProducerId, TopicPartition, Uuid, broker_list,
};
pub use log::{
    AbortedTransaction, Batch, EncodedBatch, Fetch, IsolationLevel, Marker, ProducerIdentity,
    ProducerState, Record, Segment, SegmentFile, Stamp, StoredBatch, StoredRecord,
};
pub use meter::MeterReading;
pub use node::{
    CONFIG_PATH, FORMATTER_EXCEPTION, Format, META_PROPERTIES, METADATA_LOG, MetaProperties,
    Process, Rhythm,
};
pub use quorum::{QuorumDescription, QuorumReplica, Voter};
pub use replication::{
    Bottleneck, Limit, Metered, NetworkUse, OffsetSpec, Receipt, Resource, Speeds, ThrottleSearch,
};
pub use resource::{ConfigEntity, ConfigResource, QuotaEntity, QuotaName};
pub use security::{
    AccessControlEntry, AclBinding, AclOperation, CLUSTER_NAME, Denial, Login, PatternType,
    Permission, ResourcePattern, ResourceType, ScramCredential, ScramMechanism, Session,
};
pub use spec::Acks;
pub use topic::{OFFSETS_TOPIC, TRANSACTIONS_TOPIC, check_topic_name};
pub use units::{ByteRate, Bytes, Timestamp};
pub use view::{
    ApplicationView, BrokerView, DirKind, DiskSurvey, GroupView, Health, HostedReplica, LogDirView,
    MemberView, NodeView, PartitionDir, PartitionView, QuorumRole, QuorumView, ReplicaGauges,
    ReplicaStatus, ReplicaView, TopicView,
};
