//! From a file to a running config: what a node reads as it is launched, and what it makes of it.

use std::rc::Rc;

use super::{DirIndex, Node};
use crate::config::parse_properties;
use crate::env::Env;
use crate::quorum::ReplicaKey;
use crate::{
    BrokerEvent, Cause, ClusterId, Estrangement, Listener, NodeConfig, ServerError, Timestamp,
};

/// Where the service finds its config.
pub const CONFIG_PATH: &str = "/opt/kafka/config/server.properties";

/// The `server.properties` that a machine's service is started with.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum ConfigFile {
    /// That of `Node::installed`. Its text is made only when someone looks.
    AsInstalled,
    Edited {
        bytes: Rc<Vec<u8>>,
        at: Timestamp,
    },
    Removed,
}

/// A config as it was read at a launch, or what stood in the way.
pub(crate) type ConfigAtLaunch = Result<Rc<NodeConfig>, ServerError>;

/// Who a running node is to the others, as its metadata dir said when it started.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Identity {
    pub cluster_id: ClusterId,
    pub key: ReplicaKey,
}

impl Node {
    /// The text of its `server.properties` and, if that has been edited, when.
    pub(crate) fn config_file(&self) -> Option<(Rc<Vec<u8>>, Option<Timestamp>)> {
        match &self.config_file {
            ConfigFile::AsInstalled => Some((Rc::new(self.installed.to_text().into_bytes()), None)),
            ConfigFile::Edited { bytes, at } => Some((bytes.clone(), Some(*at))),
            ConfigFile::Removed => None,
        }
    }

    /// Replaces the file or, with `None`, removes it. The process does not notice.
    pub(crate) fn write_config_file(&mut self, bytes: Option<Vec<u8>>, now: Timestamp) {
        let edited = |bytes| ConfigFile::Edited { bytes: Rc::new(bytes), at: now };
        self.config_file = bytes.map_or(ConfigFile::Removed, edited);
    }

    pub(crate) fn read_config_file(&self) -> ConfigAtLaunch {
        match &self.config_file {
            // This is the only mistake that a generated config can have.
            ConfigFile::AsInstalled if self.installed.is_unlisted_controller() => {
                NodeConfig::read(self.installed.lines()).map(Rc::new)
            }
            ConfigFile::AsInstalled => Ok(self.installed.clone()),
            ConfigFile::Edited { bytes, .. } => {
                NodeConfig::read(parse_properties(bytes)?).map(Rc::new)
            }
            ConfigFile::Removed => {
                Err(ServerError::new("java.nio.file.NoSuchFileException", CONFIG_PATH))
            }
        }
    }

    /// Whether a process could run here with this config, on the disks as they are.
    pub(crate) fn check_boot(&self, config: &NodeConfig) -> Result<(), ServerError> {
        self.check_storage(config)?;
        let listeners = &config.listeners;
        let bound = listeners.broker.iter().chain(&listeners.controller);
        // Other hosts would take `localhost` for themselves, and fail to replicate from this one.
        let may_be_local =
            self.installed.listeners.advertised.iter().any(|it| it.address.is_local());
        let stray = (bound.filter(|it| !it.address.is_local()))
            .chain(
                listeners.advertised.iter().filter(|it| !(may_be_local && it.address.is_local())),
            )
            .find(|it| !it.address.host.is_empty() && it.address.host != self.host);
        // Nodes reach one another by id, and would not notice that nothing listens where they are sent.
        let is_unbound = |it: &&Listener| {
            listeners.broker.iter().all(|bound| bound.address.port != it.address.port)
        };
        let known_port = self
            .installed
            .listeners
            .controller
            .first()
            .filter(|_| !may_be_local)
            .map(|it| it.address.port);
        let has_moved = |it: &&Listener| known_port.is_some_and(|port| port != it.address.port);
        let what = match (
            stray,
            listeners.advertised.iter().find(is_unbound),
            listeners.controller.first().filter(has_moved),
        ) {
            (Some(listener), ..) => {
                format!("the listener {listener}, whose host is not {},", self.host)
            }
            (_, Some(listener), _) => format!("advertising {listener}, where nothing listens,"),
            (.., Some(listener)) => format!("moving a controller to {listener}"),
            _ => return Ok(()),
        };
        Err(ServerError::not_simulated(what))
    }

    /// What it was launched with, if it can go on with that.
    pub(crate) fn take_launch_config(&mut self) -> ConfigAtLaunch {
        let config = self.launch_config.take().expect("a node boots once for each launch")?;
        self.check_boot(&config).map(|()| config)
    }

    /// Runs by a config that has passed [`Self::check_boot`]. Returns the dirs that are no longer
    /// among its log dirs.
    pub(crate) fn adopt(&mut self, config: Rc<NodeConfig>, env: &mut Env) -> Vec<DirIndex> {
        self.complete_meta_properties(env);
        self.metadata_dir = self.find_dir(&config.metadata_dir).expect("the checks have found it");
        self.has_been_broker |= config.roles.has_broker();
        let mut dropped = Vec::new();
        for (index, dir) in (0..).map(DirIndex).zip(&mut self.dirs) {
            let is_listed = config.log_dirs.contains(&dir.path);
            dropped.extend((dir.is_log_dir && !is_listed).then_some(index));
            dir.is_log_dir = is_listed;
        }
        self.config = config;
        let meta = self.dir(self.metadata_dir).meta_properties().and_then(Result::ok);
        self.identity = meta.and_then(|meta| {
            let key = ReplicaKey { id: self.id, directory_id: meta.directory_id? };
            Some(Identity { cluster_id: meta.cluster_id, key })
        });
        dropped
    }

    /// There is one from its first boot on.
    pub(crate) fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    /// Reports why the process is about to exit, and keeps the reason until the next launch.
    pub(crate) fn report_boot_failure(&mut self, error: ServerError, env: &mut Env) {
        self.boot_failure = Some(Rc::new(error.clone()));
        self.record(BrokerEvent::BootFailed(Box::new(error)), Cause::StartUp(self.id), env);
    }

    pub(crate) fn boot_failure(&self) -> Option<&ServerError> {
        self.boot_failure.as_deref()
    }

    pub(crate) fn estrangement(&self) -> Option<Estrangement> {
        self.estrangement
    }

    pub(crate) fn set_estrangement(&mut self, why: Option<Estrangement>, env: &mut Env) {
        if let Some(new) = why.filter(|_| why != self.estrangement) {
            self.record(BrokerEvent::Estranged(new), Cause::StartUp(self.id), env);
        }
        self.estrangement = why;
    }
}
