//! Noticing when copies fill a broker's network, and when they let go of it.

use super::{Network, Replication};
use crate::env::Env;
use crate::{BrokerEvent, Cause};

impl Network {
    fn saturation(&self) -> [bool; 2] {
        [self.incoming.is_saturated(), self.outgoing.is_saturated()]
    }
}

impl Replication {
    /// Ends a round on the busy links. Returns whether any has become or ceased to be saturated,
    /// which changes what it leaves for clients.
    pub(crate) fn watch_saturation(&mut self, env: &mut Env) -> bool {
        let mut has_changed = false;
        self.busy.retain(|&id| {
            let network = &mut self.networks[id];
            let before = network.saturation();
            network.incoming.note_strain(env.now());
            network.outgoing.note_strain(env.now());
            let after = network.saturation();
            has_changed |= before != after;
            match (before.contains(&true), after.contains(&true)) {
                (false, true) => {
                    env.record_broker(id, BrokerEvent::NetworkSaturated, Cause::Replication)
                }
                (true, false) => {
                    env.record_broker(id, BrokerEvent::NetworkRelieved, Cause::Replication)
                }
                _ => {}
            }
            network.incoming.is_strained() || network.outgoing.is_strained()
        });
        has_changed
    }
}
