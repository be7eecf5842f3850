//! The one door to the controller.
//!
//! Every request goes through it, an operator's or a broker's, and every decision comes back
//! through it to the other parts. No other module can get at the controller to commit anything.
//!
//! The door fails while the quorum has no leader. An operator then gets a retriable error. A broker
//! carries on with what it knows, and catches up once there is an active controller again.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Cluster;
use crate::config::{BrokerSettings, ProposedConfigs, ServerProperties};
use crate::controller::{Change, Controller, Decision, Entry, Via};
use crate::env::Env;
use crate::node::Node;
use crate::{ApiError, BrokerId, Cause, ConfigChange, ConfigResource, ErrorKind, Peer};

/// The node to which a client has connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Broker(BrokerId),
    /// Any of the controllers, since a client goes on from there to the active one.
    Controller,
}

/// The controller, kept where only this module can commit to it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Door {
    controller: Controller,
    /// The brokers that have had something to report while there was no active controller.
    unheard: BTreeSet<BrokerId>,
}

impl Door {
    pub(super) fn to(controller: Controller) -> Self {
        Self { controller, unheard: BTreeSet::new() }
    }

    pub(super) fn controller(&self) -> &Controller {
        &self.controller
    }
}

impl Cluster {
    /// The id of the active controller, or the error that a request for it gets.
    pub(crate) fn reach_controller(&self) -> Result<BrokerId, ApiError> {
        self.quorum.leader().ok_or(ErrorKind::NotController.into())
    }

    /// Makes a request of the active controller. When this returns, the brokers have acted on its
    /// decision.
    pub(crate) fn ask_controller(
        &mut self,
        request: impl FnOnce(&Controller, &mut Env) -> Result<Decision, ApiError>,
    ) -> Result<(), ApiError> {
        if self.quorum.leader().is_none() {
            return Err(ErrorKind::NotController.into());
        }
        let decision = request(&self.door.controller, &mut self.env)?;
        self.carry_out(decision);
        Ok(())
    }

    /// The same for a broker's report, which the controller never refuses. Returns whether it got
    /// through. If not, the report need not be kept: the broker will
    /// [catch up](Self::catch_up_with_controller) from the state that it is then in.
    pub(super) fn tell_controller(
        &mut self,
        sender: BrokerId,
        report: impl FnOnce(&Controller, &mut Env) -> Decision,
    ) -> bool {
        let got_through = !self.nodes[sender].is_cut_from(Peer::Controllers)
            && self.ask_controller(|it, env| Ok(report(it, env))).is_ok();
        if !got_through {
            self.door.unheard.insert(sender);
        }
        got_through
    }

    /// Has the active controller do something of its own accord. If there is none, the next one
    /// will set its timers afresh.
    pub(super) fn run_on_controller(&mut self, task: impl FnOnce(&Controller) -> Decision) {
        if self.quorum.leader().is_some() {
            self.carry_out(task(&self.door.controller));
        }
    }

    /// Puts a new leader behind the door, and has the brokers that were waiting speak to it.
    pub(super) fn open_door_to(&mut self, properties: Rc<ServerProperties>) {
        let decision = self.door.controller.move_to(properties);
        self.carry_out(decision);
        for id in std::mem::take(&mut self.door.unheard) {
            self.nodes[id].greet_new_controller(&mut self.env);
        }
    }

    /// A broker says again all that it has to say: in a heartbeat, and about each ISR that it leads.
    #[inline(never)]
    pub(super) fn catch_up_with_controller(&mut self, id: BrokerId) {
        self.send_heartbeat(id, Cause::Resumption(id));
        self.refresh_partitions_of(id, Cause::Resumption(id));
    }

    /// Commits a decision record by record, and has the other parts act on each at once.
    fn carry_out(&mut self, decision: Decision) {
        self.edit_each(decision.into_entries(), Entry::partition, |cluster, entry| {
            cluster.quorum.append_record();
            if let Some(change) = cluster.door.controller.commit(entry, &mut cluster.env) {
                cluster.publish(change);
            }
        });
    }

    /// Kafka's `BrokerMetadataPublisher`, for all brokers.
    fn publish(&mut self, change: Change) {
        match change {
            Change::Partition(key, cause) => self.refresh_partition(key, cause),
            Change::TopicCreated(slot) => {
                self.replication.add_topic(slot);
                self.clients.add_topic(slot);
            }
            Change::PartitionsAdded(slot, cause) => self.add_partitions(slot, cause),
            Change::TopicDeleted(slot, topic) => self.remove_topic(slot, &topic),
            Change::BrokerConfigs(id) => self.reconfigure(id),
            Change::BrokerDefaults => {
                self.nodes.ids().to_vec().into_iter().for_each(|id| self.reconfigure(id));
            }
            Change::ClientQuotas => self.reshare(),
            Change::Acls if self.clients.have_users() => self.reshare(),
            Change::Acls => {}
        }
    }

    /// The settings by which a request to this node is handled.
    pub(crate) fn settings_at(&self, endpoint: Endpoint) -> &BrokerSettings {
        self.node_at(endpoint).map_or(self.provisions.template.properties.broker(), Node::settings)
    }

    pub(crate) fn node_at(&self, endpoint: Endpoint) -> Option<&Node> {
        match endpoint {
            Endpoint::Broker(id) => self.nodes.get(id),
            Endpoint::Controller => self.nodes.get(self.quorum.leader()?),
        }
    }

    /// What a broker that runs asks of a change to its configs, beyond [`Self::forward_configs`].
    pub(crate) fn check_reconfiguration(
        &self,
        id: BrokerId,
        resource: &ConfigResource,
        changes: &[ConfigChange],
    ) -> Result<(), ApiError> {
        let (node, configs) = (&self.nodes[id], self.metadata().configs());
        let fixed = node.config().lines();
        let old = configs.levels(id, &fixed);
        match resource {
            ConfigResource::Topic(_) => Ok(()),
            ConfigResource::Broker(_) => {
                let own = ProposedConfigs::new(configs.of_broker(id), changes)?;
                own.check_at_run_time()?;
                old.check_step_to(old.with_own(&own.configs), &node.dir_paths())
            }
            ConfigResource::BrokerDefaults => {
                let defaults = ProposedConfigs::new(configs.defaults(), changes)?;
                defaults.check_at_run_time()?;
                defaults.check_as_defaults()?;
                old.check_step_to(old.with_defaults(&defaults.configs), &node.dir_paths())
            }
        }
    }

    pub(crate) fn set_log_levels(
        &mut self,
        id: BrokerId,
        changes: &[ConfigChange],
    ) -> Result<(), ApiError> {
        self.nodes[id].set_log_levels(changes, &mut self.env)
    }

    /// Changes configs by way of a broker, which checks those of brokers before it forwards them
    /// (`ConfigAdminManager.preprocess`).
    pub(crate) fn forward_configs(
        &mut self,
        resource: &ConfigResource,
        changes: &[ConfigChange],
    ) -> Result<(), ApiError> {
        let configs = self.metadata().configs();
        match *resource {
            ConfigResource::Topic(_) => {}
            ConfigResource::Broker(id) => {
                let own = ProposedConfigs::new(configs.of_broker(id), changes)?;
                own.check_for_broker(&self.nodes[id].dir_paths())?;
            }
            ConfigResource::BrokerDefaults => {
                ProposedConfigs::new(configs.defaults(), changes)?.check_as_defaults()?;
            }
        }
        self.ask_controller(|controller, _| {
            controller.alter_configs(resource, changes, Via::Broker)
        })
    }
}

#[cfg(test)]
mod tests;
