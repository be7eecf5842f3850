//! Adding machines, at the start or later, and handing them their configs.

use super::Cluster;
use crate::node::{Node, check_new_node};
use crate::spec::{BrokerSpec, Hardware};
use crate::{BrokerId, FaultError, SpecError};

impl Cluster {
    /// Sets up a new machine and launches Kafka on it.
    pub fn add_broker(&mut self, spec: &BrokerSpec) -> Result<(), FaultError> {
        self.install(spec)?;
        self.start(spec.id)
    }

    /// The brokers that the cluster's description keeps under profiles.
    pub fn reserve(&self) -> &[BrokerSpec] {
        &self.provisions.reserve
    }

    /// Launches those brokers of a profile that are not running, and returns their ids.
    pub fn start_profile(&mut self, profile: &str) -> Result<Vec<BrokerId>, FaultError> {
        let provisions = self.provisions.clone();
        let mut members = provisions
            .reserve
            .iter()
            .filter(|spec| spec.profile.as_deref() == Some(profile))
            .peekable();
        members.peek().ok_or_else(|| FaultError::NoSuchProfile(profile.to_owned()))?;
        let mut launched = Vec::new();
        for spec in members {
            match self.nodes.get(spec.id) {
                None => self.add_broker(spec)?,
                Some(node) if node.process().is_down() => self.start(spec.id)?,
                Some(_) => continue,
            }
            launched.push(spec.id);
        }
        Ok(launched)
    }

    /// Sets up a machine on which nothing runs yet.
    pub(super) fn install(&mut self, spec: &BrokerSpec) -> Result<(), SpecError> {
        self.check_machine(spec)?;
        let (hardware, properties) = (self.hardware_of(spec), self.provisions.properties.clone());
        let (node, bandwidth) =
            (Node::new(spec, hardware, properties, self.now()), hardware.network);
        self.nodes.insert(spec.id, node);
        self.replication.add_broker(spec.id, bandwidth);
        self.reconfigure(spec.id);
        Ok(())
    }

    pub(super) fn check_machine(&self, spec: &BrokerSpec) -> Result<(), SpecError> {
        check_new_node(spec, self.hardware_of(spec), &self.nodes)
    }

    fn hardware_of<'a>(&'a self, spec: &'a BrokerSpec) -> &'a Hardware {
        spec.hardware.as_ref().unwrap_or(&self.provisions.hardware)
    }

    /// Has a broker take up the dynamic configs as they now are.
    pub(super) fn reconfigure(&mut self, id: BrokerId) {
        let throttles = self.nodes[id].reconfigure(self.quorum.controller().metadata().configs());
        self.replication.set_throttles(id, throttles);
    }
}
