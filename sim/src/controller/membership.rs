//! The controller's side of a broker's life: registration, fencing and controlled shutdown.

use super::Proposal;
use crate::{ApiError, BrokerEvent, BrokerId, Cause, Cluster, ErrorKind, Standing};

impl Cluster {
    pub(crate) fn standing(&self, id: BrokerId) -> Standing {
        self.brokers.get(id).map_or(Standing::Unregistered, |broker| broker.standing)
    }

    /// Only now does the controller learn whether the broker's last stop was clean.
    pub(crate) fn register(&mut self, id: BrokerId) {
        let epoch = self.history.count();
        let broker = &mut self.brokers[id];
        let after_clean_stop = broker.standing != Standing::Unregistered
            && broker.clean_shutdown_epoch == Some(broker.epoch);
        broker.standing = Standing::Fenced;
        broker.epoch = epoch;
        self.record_of(id, BrokerEvent::Registered { after_clean_stop }, Cause::StartUp(id));
        if !after_clean_stop {
            let trusting = self.topics.keys_where(|partition| {
                partition.state.isr.contains(&id) || partition.state.elr.contains(&id)
            });
            for key in trusting {
                self.change_partition(key, &Proposal::Distrust(id), Cause::UncleanRestart(id));
            }
        }
    }

    pub(crate) fn unfence(&mut self, id: BrokerId, cause: Cause) {
        if self.standing(id) == Standing::Fenced {
            self.brokers[id].standing = Standing::Active;
            self.record_of(id, BrokerEvent::Unfenced, cause);
            self.revive_offline_partitions(cause);
        }
    }

    pub(crate) fn fence(&mut self, id: BrokerId, cause: Cause) {
        if self.standing(id).is_listed() {
            self.record_of(id, BrokerEvent::Fenced, cause);
            self.demote(id, Standing::Fenced, cause);
        }
    }

    /// Kafka checks nothing here: the broker may be running and hold replicas.
    pub(crate) fn unregister(&mut self, id: BrokerId) -> Result<(), ApiError> {
        if self.standing(id) == Standing::Unregistered {
            let message = format!("Broker ID {id} is not currently registered");
            return Err(ErrorKind::BrokerIdNotRegistered.saying(message));
        }
        self.record_of(id, BrokerEvent::Unregistered, Cause::Operator);
        self.demote(id, Standing::Unregistered, Cause::Unregistration(id));
        Ok(())
    }

    /// Takes a broker out of every ISR, and so out of every leadership.
    pub(crate) fn demote(&mut self, id: BrokerId, standing: Standing, cause: Cause) {
        self.brokers[id].standing = standing;
        for key in self.topics.keys_where(|partition| partition.state.isr.contains(&id)) {
            self.change_partition(key, &Proposal::Remove(id), cause);
        }
    }
}
