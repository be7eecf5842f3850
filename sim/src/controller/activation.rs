//! What a controller does when it becomes the active one (`QuorumController.claim`).

use std::rc::Rc;

use super::decision::MetadataRecord;
use super::{Controller, ControllerRegistration, Decision};
use crate::config::ServerProperties;
use crate::env::Env;
use crate::timers::Timer;
use crate::{BrokerId, Cause, Feature, Features};

impl Controller {
    /// Decides by another node's config from now on. The topics' defaults may differ in that.
    pub(crate) fn move_to(&mut self, properties: Rc<ServerProperties>) -> Decision {
        let mut decision = Decision::default();
        if !Rc::ptr_eq(&self.properties, &properties) {
            self.properties = properties;
            self.reconfigure_topics(self.metadata.configs().defaults(), false, &mut decision);
        }
        decision
    }

    /// Begins a metadata log with the features that the leader's disk was formatted for, and drops
    /// whatever an earlier log had (`ActivationRecordsGenerator.recordsForEmptyLog`).
    pub(crate) fn bootstrap(&self, features: Features) -> Decision {
        let mut decision = Decision::default();
        for slot in self.metadata.slots() {
            decision.push(MetadataRecord::RemoveTopic(slot), Cause::MetadataLost);
        }
        let has_elr = features.has(Feature::EligibleLeaderReplicas);
        let min_isr = has_elr.then(|| self.properties.min_isr().to_owned());
        decision.push(MetadataRecord::Bootstrap { features, min_isr }, Cause::ControllerElection);
        decision
    }

    /// `ClusterControlManager.registerController`
    pub(crate) fn register_controller(
        &self,
        id: BrokerId,
        new: ControllerRegistration,
    ) -> Decision {
        match self.metadata.controllers.get(&id) {
            Some(old) if *old == new => Decision::default(),
            _ => Decision::of(MetadataRecord::RegisterController(id, new), Cause::StartUp(id)),
        }
    }

    /// Sessions are not in the log, so a new controller gives every unfenced broker a whole one
    /// (`ClusterControlManager.activate`). Those that `is_silent` picks will let it expire.
    pub(crate) fn restart_timers(&self, is_silent: impl Fn(BrokerId) -> bool, env: &mut Env) {
        for (id, registration) in self.metadata.brokers() {
            env.timers.cancel(Timer::SessionExpiry(id));
            if registration.state.is_listed() && is_silent(id) {
                self.plan_session_expiry(id, env.now(), env);
            }
        }
        for key in self.metadata.topics.imbalanced().iter() {
            self.plan_elections(key, env);
        }
    }
}
