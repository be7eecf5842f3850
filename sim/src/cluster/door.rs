//! The one door to the controller.
//!
//! Every request goes through it, an operator's or a broker's, and every decision comes back
//! through it to the other parts. No other module can get at the controller to commit anything.
//!
//! The door fails while the quorum has no leader. An operator then gets a retriable error. A broker
//! carries on with what it knows, and tries again with each heartbeat until it has caught up.

use std::time::Duration;

use super::Cluster;
use crate::config::{
    BrokerSettings, Properties, altered, check_broker_config, check_broker_defaults,
};
use crate::controller::{Change, Controller, Decision, Via};
use crate::env::Env;
use crate::timers::Timer;
use crate::{ApiError, BrokerId, Cause, ConfigChange, ConfigResource, ErrorKind};

/// How soon a periodic task of the controller's comes round again if there was nobody to run it.
const MISSED_TASK_DELAY: Duration = Duration::from_secs(1);

/// The node to which a client has connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Broker(BrokerId),
    Controller,
}

/// The controllers, as far as anyone outside can tell.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Quorum {
    controller: Controller,
    /// The quorum is one controller that no fault reaches, so only this module's tests clear this.
    has_leader: bool,
}

impl Quorum {
    pub(super) fn of(controller: Controller) -> Self {
        Self { controller, has_leader: true }
    }

    pub(super) fn controller(&self) -> &Controller {
        &self.controller
    }

    fn active_controller(&self) -> Result<&Controller, NoActiveController> {
        self.has_leader.then_some(&self.controller).ok_or(NoActiveController)
    }
}

#[derive(Debug)]
pub(super) struct NoActiveController;

impl From<NoActiveController> for ApiError {
    fn from(_: NoActiveController) -> Self {
        ErrorKind::NotController.into()
    }
}

impl Cluster {
    /// Makes a request of the active controller. When this returns, the brokers have acted on its
    /// decision.
    pub(crate) fn ask_controller(
        &mut self,
        request: impl FnOnce(&Controller, &mut Env) -> Result<Decision, ApiError>,
    ) -> Result<(), ApiError> {
        let decision = request(self.quorum.active_controller()?, &mut self.env)?;
        self.carry_out(decision);
        Ok(())
    }

    /// The same for a broker's report, which the controller never refuses. Returns whether it got
    /// through. If not, nothing needs to be remembered: the broker will
    /// [catch up](Self::catch_up_with_controller) from the state that it is then in.
    pub(super) fn tell_controller(
        &mut self,
        sender: BrokerId,
        report: impl FnOnce(&Controller, &mut Env) -> Decision,
    ) -> bool {
        let got_through = self.ask_controller(|it, env| Ok(report(it, env))).is_ok();
        if !got_through {
            let retry = self.now() + self.nodes[sender].settings().heartbeat_interval;
            self.env.timers.set_by(Timer::Heartbeat(sender), retry);
        }
        got_through
    }

    /// Runs the periodic task for which one of the controller's timers has fired.
    pub(super) fn run_on_controller(
        &mut self,
        timer: Timer,
        task: impl FnOnce(&Controller) -> Decision,
    ) {
        if self.ask_controller(|controller, _| Ok(task(controller))).is_err() {
            self.env.timers.set_by(timer, self.env.now() + MISSED_TASK_DELAY);
        }
    }

    /// A broker says again all that it has to say: in a heartbeat, and about each ISR that it leads.
    pub(super) fn catch_up_with_controller(&mut self, id: BrokerId) {
        self.send_heartbeat(id, Cause::Resumption(id));
        self.refresh_partitions_of(id, Cause::Resumption(id));
    }

    /// Commits a decision record by record, and has the other parts act on each at once.
    fn carry_out(&mut self, decision: Decision) {
        for entry in decision.into_entries() {
            if let Some(change) = self.quorum.controller.commit(entry, &mut self.env) {
                self.publish(change);
            }
        }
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
        }
    }

    /// The settings by which a request to this node is handled.
    pub(crate) fn settings_at(&self, endpoint: Endpoint) -> &BrokerSettings {
        let node = match endpoint {
            Endpoint::Broker(id) => self.nodes.get(id),
            Endpoint::Controller => None,
        };
        node.map_or(self.provisions.properties.broker(), |node| node.settings())
    }

    /// Changes configs by way of a broker, which checks those of brokers before it forwards them
    /// (`ConfigAdminManager.preprocess`).
    pub(crate) fn forward_configs(
        &mut self,
        resource: &ConfigResource,
        changes: &[ConfigChange],
    ) -> Result<(), ApiError> {
        let result = |old: &Properties| altered(old, changes);
        match *resource {
            ConfigResource::Topic(_) => {}
            ConfigResource::Broker(id) => {
                let new = result(self.metadata().configs().of_broker(id))?;
                check_broker_config(&new, &self.nodes[id].dir_paths())?;
            }
            ConfigResource::BrokerDefaults => {
                check_broker_defaults(&result(self.metadata().configs().defaults())?)?;
            }
        }
        self.ask_controller(|controller, _| {
            controller.alter_configs(resource, changes, Via::Broker)
        })
    }
}

#[cfg(test)]
mod tests;
