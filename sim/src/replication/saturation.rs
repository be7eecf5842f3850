//! Noticing when copies fill a broker's network, and when they let go of it.

use crate::{BrokerEvent, Cause, Cluster};

impl Cluster {
    pub(super) fn watch_saturation(&mut self) {
        let (now, mut shares_change) = (self.now, false);
        for id in std::mem::take(&mut self.replication.busy) {
            let broker = &mut self.brokers[id];
            let before = [broker.incoming.is_saturated(), broker.outgoing.is_saturated()];
            broker.incoming.note_strain(now);
            broker.outgoing.note_strain(now);
            let after = [broker.incoming.is_saturated(), broker.outgoing.is_saturated()];
            if broker.incoming.is_strained() || broker.outgoing.is_strained() {
                self.replication.busy.insert(id);
            }
            shares_change |= before != after;
            match (before.contains(&true), after.contains(&true)) {
                (false, true) => {
                    self.record_of(id, BrokerEvent::NetworkSaturated, Cause::Replication)
                }
                (true, false) => {
                    self.record_of(id, BrokerEvent::NetworkRelieved, Cause::Replication)
                }
                _ => {}
            }
        }
        if shares_change {
            self.reshare();
        }
    }
}
