//! The interface through which tools reach the cluster, shaped like Kafka's own.
//!
//! Calls return at once. Where a real client would wait and try again, the error is
//! [retriable](crate::ErrorKind::is_retriable), and the waiting is left to the caller.

mod configs;
mod groups;
mod log_dirs;
mod partitions;
mod records;
mod topics;

pub use log_dirs::{LogDirDescription, ReplicaInfo};
pub use records::{OffsetSpec, Receipt};
pub use topics::{TopicDescription, propose_placement};

use crate::broker::{Broker, Standing};
use crate::spec::{CONTROLLER_HOST, CONTROLLER_PORT, PORT};
use crate::{ApiError, BrokerId, Cluster, ConnectError, ErrorKind, Uuid};

/// What a client has bootstrapped from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Broker(BrokerId),
    Controller,
}

/// A broker as clients see it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: BrokerId,
    pub host: String,
    pub port: u16,
    pub rack: Option<String>,
    pub fenced: bool,
}

/// A connected client.
#[derive(Debug)]
pub struct Admin<'a> {
    cluster: &'a mut Cluster,
    endpoint: Endpoint,
}

impl Cluster {
    /// Finds what answers at an address.
    pub fn connect(&self, host: &str, port: u16) -> Result<Endpoint, ConnectError> {
        if host == CONTROLLER_HOST {
            return (port == CONTROLLER_PORT)
                .then_some(Endpoint::Controller)
                .ok_or(ConnectError::Refused);
        }
        let mut machines = self.brokers.iter();
        let broker =
            machines.find(|broker| broker.host == host).ok_or(ConnectError::UnknownHost)?;
        if port != PORT {
            return Err(ConnectError::Refused);
        }
        broker.answers().map(|()| Endpoint::Broker(broker.id))
    }

    /// A client that bootstrapped from `endpoint`, as [`Cluster::connect`] returned it.
    pub fn admin(&mut self, endpoint: Endpoint) -> Admin<'_> {
        Admin { cluster: self, endpoint }
    }
}

impl Admin<'_> {
    pub fn cluster_id(&self) -> Uuid {
        self.cluster.id
    }

    /// The registered brokers, fenced ones included, by id.
    pub fn nodes(&self) -> Vec<Node> {
        let registered = |broker: &&Broker| broker.standing != Standing::Unregistered;
        let node = |broker: &Broker| Node {
            id: broker.id,
            host: broker.host.clone(),
            port: PORT,
            rack: broker.rack.clone(),
            fenced: broker.standing == Standing::Fenced,
        };
        self.cluster.brokers.iter().filter(registered).map(node).collect()
    }

    /// Checks that a call addressed to one broker would get an answer.
    pub fn reach(&self, id: BrokerId) -> Result<(), ApiError> {
        let broker = self.cluster.brokers.get(id).filter(|broker| broker.standing.is_listed());
        let answer = broker.ok_or(ErrorKind::NoSuchNode)?.answers();
        answer.map_err(|why| ErrorKind::Unreachable(id, why).into())
    }

    pub fn unregister_broker(&mut self, id: BrokerId) -> Result<(), ApiError> {
        self.cluster.unregister(id)
    }
}
