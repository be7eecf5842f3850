//! The whole cluster: the layer that joins the parts.
//!
//! It holds none of Kafka's rules. It knows which part must hear of what, and in which order.

mod clients;
mod door;
mod faults;
mod life_cycle;
mod machines;
mod partitions;
mod replication;
mod setup;

use std::rc::Rc;

pub use door::Endpoint;

use crate::clients::{Brokers, Clients};
use crate::config::ServerProperties;
use crate::controller::{Controller, Metadata};
use crate::env::Env;
use crate::limits::END_OF_TIME;
use crate::node::Nodes;
use crate::replication::{Context, Replication};
use crate::spec::{BrokerSpec, Hardware};
use crate::timers::Timer;
use crate::{History, Timestamp, Uuid};
use door::Quorum;

/// A Kafka cluster: a controller that never fails, brokers, their disks and their traffic.
///
/// A clone is a fork. It shares most of its memory with the original, and neither sees the
/// other's changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    env: Env,
    quorum: Quorum,
    nodes: Nodes,
    replication: Replication,
    clients: Clients,
    /// How many writes and offset commits clients have made. They are too many to be events.
    writes: u64,
    provisions: Rc<Provisions>,
}

/// What the cluster's description holds for brokers that are added later.
#[derive(Debug, PartialEq)]
struct Provisions {
    /// What one gets unless it says otherwise.
    hardware: Hardware,
    /// The lines that the `server.properties` of all nodes share.
    properties: Rc<ServerProperties>,
    /// Those that wait under a profile.
    reserve: Vec<BrokerSpec>,
}

impl Cluster {
    pub fn id(&self) -> Uuid {
        self.metadata().cluster_id()
    }

    pub fn now(&self) -> Timestamp {
        self.env.now()
    }

    pub fn events(&self) -> &History {
        self.env.history()
    }

    /// Rises whenever a request or a fault changes anything. Looking leaves it alone.
    pub fn revision(&self) -> u64 {
        self.events().count() + self.writes
    }

    /// When the model next has work to do. Until then only steady traffic flows.
    pub fn next_timer(&self) -> Option<Timestamp> {
        self.env.timers.next().map(|(at, _)| at).filter(|&at| at <= END_OF_TIME)
    }

    /// Lets time pass. The result is the same however the span is cut into calls.
    /// The clock stops twenty years after [`Timestamp::START`].
    pub fn advance_to(&mut self, time: Timestamp) {
        while let Some(timer) = self.env.advance_towards(time.min(END_OF_TIME)) {
            self.fire(timer);
        }
    }

    fn fire(&mut self, timer: Timer) {
        match timer {
            Timer::SessionExpiry(id) => self.run_on_controller(timer, |it| it.expire_session(id)),
            Timer::LifeCycle(id) => self.advance_life_cycle(id),
            Timer::Heartbeat(id) => self.catch_up_with_controller(id),
            Timer::Fetch => self.run_fetchers(),
            Timer::Reshare => self.reshare(),
            Timer::LagCheck => self.shrink_isrs(),
            Timer::LeaderRebalance => self.run_on_controller(timer, Controller::rebalance_leaders),
            Timer::UncleanElection => {
                self.run_on_controller(timer, Controller::elect_unclean_leaders)
            }
            Timer::Retention => self.enforce_retention(),
            Timer::DirCleanup(id) => self.nodes[id].clear_deleted_dirs(&mut self.env),
            Timer::DiskCheck => self.check_disks(),
        }
    }

    /// The controller, to look at. Its decisions count only through [`Self::ask_controller`].
    pub(crate) fn controller(&self) -> &Controller {
        self.quorum.controller()
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        self.controller().metadata()
    }

    pub(crate) fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub(crate) fn replication(&self) -> &Replication {
        &self.replication
    }

    pub(crate) fn clients(&self) -> &Clients {
        &self.clients
    }

    pub(crate) fn as_clients_see_it(&self) -> Brokers<'_> {
        Brokers { metadata: self.metadata(), replication: &self.replication }
    }

    fn parts(&mut self) -> Parts<'_> {
        let metadata = self.quorum.controller().metadata();
        let cx = Context { metadata, nodes: &mut self.nodes, env: &mut self.env };
        Parts { replication: &mut self.replication, clients: &mut self.clients, cx }
    }
}

/// The parts, borrowed one by one so that each can be handed the others.
struct Parts<'a> {
    replication: &'a mut Replication,
    clients: &'a mut Clients,
    cx: Context<'a>,
}
