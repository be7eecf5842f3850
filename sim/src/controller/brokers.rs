//! The requests that brokers make: registration, heartbeats and changes to an ISR.
//!
//! Heartbeats are not simulated one by one. A broker sends one when it has something to say, and
//! its session is taken to be alive until [`Controller::plan_session_expiry`] says otherwise.

use std::rc::Rc;

use super::change::Proposal;
use super::decision::MetadataRecord;
use super::{Controller, Decision, Listing, Registration, RegistrationState};
use crate::env::Env;
use crate::timers::Timer;
use crate::topic::{PartitionKey, PartitionSet};
use crate::{ApiError, BrokerId, Cause, ErrorKind, MetadataVersion, Timestamp};

/// The controller looks for expired sessions this many times in a session's length.
const CHECKS_PER_SESSION: u32 = 8;

/// Kafka's `BrokerRegistrationRequest`.
pub(crate) struct RegistrationRequest {
    pub id: BrokerId,
    pub listing: Listing,
    /// The epoch in the broker's `.kafka_cleanshutdown`, if it found that file (KIP-966).
    pub previous_epoch: Option<u64>,
}

/// Kafka's `BrokerHeartbeatRequest`. It says how things stand and not what has happened, so one
/// heartbeat makes up for any number that did not get through.
pub(crate) struct Heartbeat {
    pub id: BrokerId,
    pub intent: Intent,
    pub offline_replicas: PartitionSet,
}

/// What a broker asks for in a heartbeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    /// It is still loading its logs.
    StayFenced,
    Serve,
    /// A controlled shutdown: others are to take over what it leads.
    HandOver,
    /// This is its last heartbeat.
    Exit,
}

impl Controller {
    /// Registers a broker as fenced (`ClusterControlManager.registerBroker`). Only now does the
    /// controller learn whether the broker's last stop was clean.
    pub(crate) fn register_broker(
        &self,
        request: RegistrationRequest,
        env: &mut Env,
    ) -> Result<Decision, ApiError> {
        let RegistrationRequest { id, listing, previous_epoch } = request;
        let (known, old) = (self.metadata.is_registered(id), self.metadata.brokers.get(id));
        if known && env.timers.is_set(Timer::SessionExpiry(id)) {
            return Err(ErrorKind::DuplicateBrokerRegistration.into());
        }
        if listing.log_dirs.len() > 1
            && self.metadata.features.metadata_version() < MetadataVersion::V3_7_IV2
        {
            return Err(ErrorKind::UnsupportedVersion.into());
        }
        env.timers.cancel(Timer::SessionExpiry(id));
        let after_clean_stop = known && previous_epoch == old.map(Registration::epoch);
        let registration = Registration {
            state: RegistrationState::Fenced,
            // Kafka takes the offset of the record, for which the count of events stands in.
            epoch: env.history().count(),
            listing: Rc::new(listing),
            offline_replicas: old.map(|old| old.offline_replicas.clone()).unwrap_or_default(),
        };
        let record = MetadataRecord::RegisterBroker { id, registration, after_clean_stop };
        let decision = Decision::of(record, Cause::StartUp(id));
        Ok(if after_clean_stop {
            decision
        } else {
            decision.then(self.handle_unclean_shutdown(id))
        })
    }

    /// `ReplicationControlManager.processBrokerHeartbeat`
    pub(crate) fn heartbeat(&self, heartbeat: Heartbeat, cause: Cause, env: &mut Env) -> Decision {
        use RegistrationState::{Active, Fenced, ShuttingDown};
        let Heartbeat { id, intent, offline_replicas } = heartbeat;
        env.timers.cancel(Timer::SessionExpiry(id));
        let transition = match (self.metadata.state_of(id), intent) {
            (Fenced, Intent::Serve) => self.unfence(id, cause),
            (Active, Intent::HandOver) => self.withdraw(id, ShuttingDown, cause, cause),
            (Active | ShuttingDown, Intent::Exit) => self.withdraw(id, Fenced, cause, cause),
            _ => Decision::default(),
        };
        self.report_offline_replicas(id, offline_replicas, cause).then(transition)
    }

    /// Takes the whole list of a broker's replicas on failed log dirs, and takes those that are new
    /// on it out of their ISRs (`ReplicationControlManager.handleDirectoriesOffline`).
    pub(crate) fn report_offline_replicas(
        &self,
        id: BrokerId,
        offline: PartitionSet,
        cause: Cause,
    ) -> Decision {
        let known = self.metadata.brokers.get(id).map(|broker| &broker.offline_replicas);
        let Some(known) = known.filter(|&known| *known != offline) else {
            return Decision::default();
        };
        let is_new = |key: &PartitionKey| !known.contains(*key);
        let exists = |key: &PartitionKey| self.metadata.topics.contains(key.topic);
        let failed = self.metadata.in_order(offline.iter().filter(is_new).filter(exists));
        Decision::of(MetadataRecord::OfflineReplicas(id, offline), cause).then(Decision::proposing(
            failed,
            &Proposal::Offline(id),
            cause,
        ))
    }

    /// A leader's `AlterPartition` request for a follower that has caught up (KIP-497).
    pub(crate) fn expand_isr(&self, key: PartitionKey, follower: BrokerId) -> Decision {
        debug_assert!(self.metadata.is_active(follower), "a leader asks only for active brokers");
        Decision::proposing([key], &Proposal::ExpandIsr(follower), Cause::CaughtUp(follower))
    }

    /// The same request for followers that have lagged for too long.
    pub(crate) fn shrink_isr(&self, key: PartitionKey, laggards: Vec<BrokerId>) -> Decision {
        Decision::proposing([key], &Proposal::ShrinkIsr(laggards), Cause::FellBehind)
    }

    /// Sets the timer for the check that will find a broker's session expired, unless another
    /// heartbeat comes first.
    pub(crate) fn plan_session_expiry(
        &self,
        id: BrokerId,
        last_heartbeat: Timestamp,
        env: &mut Env,
    ) {
        let timeout = self.settings().session_timeout;
        let expiry = (last_heartbeat + timeout).max(env.now());
        env.timers.set_next_turn(Timer::SessionExpiry(id), timeout / CHECKS_PER_SESSION, expiry);
    }

    /// `ReplicationControlManager.maybeFenceOneStaleBroker`
    pub(crate) fn expire_session(&self, id: BrokerId) -> Decision {
        let cause = Cause::SessionExpired(id);
        match self.metadata.state_of(id).is_listed() {
            true => self.withdraw(id, RegistrationState::Fenced, cause, cause),
            false => Decision::default(),
        }
    }

    /// An operator's request. Kafka checks nothing here: the broker may be running and hold
    /// replicas (`ReplicationControlManager.unregisterBroker`).
    pub(crate) fn unregister_broker(&self, id: BrokerId) -> Result<Decision, ApiError> {
        if !self.metadata.is_registered(id) {
            let message = format!("Broker ID {id} is not currently registered");
            return Err(ErrorKind::BrokerIdNotRegistered.saying(message));
        }
        let state = RegistrationState::Unregistered;
        Ok(self.withdraw(id, state, Cause::Operator, Cause::Unregistration(id)))
    }

    /// A broker that is back may be able to lead what is offline
    /// (`ReplicationControlManager.handleBrokerUnfenced`).
    fn unfence(&self, id: BrokerId, cause: Cause) -> Decision {
        Decision::of(MetadataRecord::BrokerState(id, RegistrationState::Active), cause)
            .then(self.reconsider_leaderless(cause))
    }

    /// Gives a broker a state other than active, and takes it out of every ISR, and so out of
    /// every leadership.
    fn withdraw(
        &self,
        id: BrokerId,
        state: RegistrationState,
        cause: Cause,
        cause_for_partitions: Cause,
    ) -> Decision {
        let in_isr = |&key: &PartitionKey| self.metadata.partition(key).isr.contains(&id);
        let keys = self.metadata.in_order(self.metadata.naming(id).filter(in_isr));
        Decision::of(MetadataRecord::BrokerState(id, state), cause).then(Decision::proposing(
            keys,
            &Proposal::Offline(id),
            cause_for_partitions,
        ))
    }

    /// `ReplicationControlManager.handleBrokerUncleanShutdown`
    fn handle_unclean_shutdown(&self, id: BrokerId) -> Decision {
        let is_relied_on = |&key: &PartitionKey| {
            let state = self.metadata.partition(key);
            state.isr.contains(&id) || state.elr.contains(&id)
        };
        let keys = self.metadata.in_order(self.metadata.naming(id).filter(is_relied_on));
        Decision::proposing(keys, &Proposal::UncleanShutdown(id), Cause::UncleanRestart(id))
    }
}
