//! Where a node listens, and where it tells others to find it.

use std::fmt;

use super::Levels;
use super::value::list_items;
use crate::{Address, ServerError};

const PROTOCOL_MAP: &str = "listener.security.protocol.map";

/// An item of `listeners`; displays as `CONTROLLER://controller-1:9093`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listener {
    /// In capitals.
    pub name: String,
    pub address: Address,
}

impl Listener {
    pub fn new(name: &str, address: Address) -> Self {
        Self { name: name.to_uppercase(), address }
    }

    /// Reads a list of them (`SocketServerConfigs.listenerListToEndPoints`).
    pub fn parse_all(list: &str) -> Result<Vec<Self>, ServerError> {
        let parse = |item: &str| {
            let parts = item.rsplit_once("://");
            parts.and_then(|(name, rest)| Some(Self::new(name, Address::parse(rest)?))).ok_or_else(
                || {
                    let message = format!("Unable to parse {item} to a broker endpoint");
                    ServerError::new("org.apache.kafka.common.KafkaException", message)
                },
            )
        };
        list_items(list).map(parse).collect()
    }
}

impl fmt::Display for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.name, self.address)
    }
}

/// A node's listeners, told apart by whom they serve.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Listeners {
    /// Those for clients and other brokers, as they are bound.
    pub broker: Vec<Listener>,
    /// The same as they are advertised.
    pub advertised: Vec<Listener>,
    /// Those that `controller.listener.names` names.
    pub controller: Vec<Listener>,
}

impl Levels<'_> {
    pub(super) fn controller_listener_names(self) -> Vec<String> {
        let names = list_items(self.value("controller.listener.names").unwrap_or_default());
        names.map(str::to_uppercase).collect()
    }

    /// Whether a listener's name says how it is secured. A controller's listener is taken to be
    /// plain text unless there is a map (`AbstractKafkaConfig.effectiveListenerSecurityProtocolMap`).
    pub(super) fn has_protocol_for(self, name: &str) -> bool {
        let mut keys = list_items(self.value(PROTOCOL_MAP).unwrap_or_default())
            .filter_map(|pair| pair.split(':').next());
        keys.any(|key| key.trim().eq_ignore_ascii_case(name))
            || !self.fixed.contains_key(PROTOCOL_MAP)
                && self.controller_listener_names().iter().any(|it| it == name)
    }

    pub(super) fn listeners(self) -> Result<Listeners, ServerError> {
        // Without a map, Kafka first looks at the listeners' names to make one.
        let mut items = list_items(self.value("listeners").unwrap_or_default());
        if let Some(item) =
            items.find(|it| !it.contains(':') && !self.fixed.contains_key(PROTOCOL_MAP))
        {
            let message = format!("Unable to parse a listener name from {item}");
            return Err(ServerError::new("org.apache.kafka.common.KafkaException", message));
        }
        let bound = self.listener_list("listeners")?.unwrap_or_default();
        let advertised =
            self.listener_list("advertised.listeners")?.unwrap_or_else(|| bound.clone());
        let names = self.controller_listener_names();
        let is_for_controllers = |listener: &Listener| names.contains(&listener.name);
        let (controller, broker) = bound.into_iter().partition(is_for_controllers);
        let advertised = advertised.into_iter().filter(|it| !is_for_controllers(it)).collect();
        Ok(Listeners { broker, advertised, controller })
    }

    /// `AbstractKafkaConfig.listenerListToEndPoints`
    fn listener_list(self, key: &str) -> Result<Option<Vec<Listener>>, ServerError> {
        let Some(list) = self.value(key) else { return Ok(None) };
        let shown = format!("[{}]", list_items(list).collect::<Vec<_>>().join(", "));
        let listeners =
            Listener::parse_all(list).and_then(|all| self.check_listeners(key, all, &shown));
        listeners.map(Some).map_err(|cause| {
            let message = format!("Error creating broker listeners from '{shown}': {cause}");
            ServerError { cause: Some(Box::new(cause)), ..ServerError::illegal_argument(message) }
        })
    }

    fn check_listeners(
        self,
        key: &str,
        all: Vec<Listener>,
        shown: &str,
    ) -> Result<Vec<Listener>, ServerError> {
        let clash =
            |what| format!("Each listener must have a different {what}, listeners: {shown}");
        for (place, Listener { name, address }) in all.iter().enumerate() {
            let earlier = || all[..place].iter();
            return Err(ServerError::illegal_argument(if !self.has_protocol_for(name) {
                format!("No security protocol defined for listener {name}")
            } else if earlier().any(|other| other.name == *name) {
                clash("name")
            } else if key == "listeners"
                && earlier().any(|other| other.address.port == address.port)
            {
                clash("port")
            } else {
                continue;
            }));
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use crate::{NodeConfig, parse_properties};

    #[test]
    fn a_bare_port_is_refused_in_other_words_when_there_is_no_map() {
        let file = "process.roles=broker\nnode.id=1\ncontroller.listener.names=CONTROLLER\n\
                    controller.quorum.voters=9@controller:9093\nlisteners=9092";
        let refusal = NodeConfig::read(parse_properties(file.as_bytes()).unwrap()).unwrap_err();
        assert_eq!(refusal.message, "Unable to parse a listener name from 9092");
    }
}
