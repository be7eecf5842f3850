//! Adding machines, at the start or later.

use super::ensure;
use crate::broker::Broker;
use crate::limits::{self, FASTEST_RATE, LARGEST_DISK, MOST_LOG_DIRS, SLOWEST_NETWORK};
use crate::spec::{BrokerSpec, CONTROLLER_HOST, CONTROLLER_ID, Hardware};
use crate::{BrokerId, Cluster, ConfigResource, FaultError, Process, SpecError};

impl Cluster {
    /// Sets up a new machine and launches Kafka on it.
    pub fn add_broker(&mut self, spec: &BrokerSpec) -> Result<(), FaultError> {
        self.install(spec)?;
        self.start(spec.id)
    }

    /// The brokers that the cluster's description keeps under profiles.
    pub fn reserve(&self) -> &[BrokerSpec] {
        &self.reserve
    }

    /// Launches those brokers of a profile that are not running, and returns their ids.
    pub fn start_profile(&mut self, profile: &str) -> Result<Vec<BrokerId>, FaultError> {
        let reserve = self.reserve.clone();
        let mut members =
            reserve.iter().filter(|spec| spec.profile.as_deref() == Some(profile)).peekable();
        members.peek().ok_or_else(|| FaultError::NoSuchProfile(profile.to_owned()))?;
        let mut launched = Vec::new();
        for spec in members {
            match self.brokers.get(spec.id) {
                None => self.add_broker(spec)?,
                Some(broker) if broker.process.is_down() => self.start(spec.id)?,
                Some(_) => continue,
            }
            launched.push(spec.id);
        }
        Ok(launched)
    }

    /// Sets up a broker that is there from the start.
    pub(super) fn install_running(&mut self, spec: &BrokerSpec) -> Result<(), SpecError> {
        self.install(spec)?;
        self.begin_as(spec.id, if spec.down { Process::Crashed } else { Process::Running });
        self.preset_configs(&ConfigResource::Broker(spec.id), &spec.dynamic_config)
            .map_err(|fault| SpecError(format!("broker {}: {fault}", spec.id)))
    }

    fn install(&mut self, spec: &BrokerSpec) -> Result<(), SpecError> {
        self.check_broker(spec)?;
        let mut broker =
            Broker::new(spec, spec.hardware.as_ref().unwrap_or(&self.hardware), self.now);
        self.configs.configure(&mut broker);
        self.brokers.insert(broker);
        Ok(())
    }

    pub(super) fn check_broker(&self, spec: &BrokerSpec) -> Result<(), SpecError> {
        let (id, host) = (spec.id, spec.host_name());
        limits::BROKERS.allows(self.brokers.len() + 1)?;
        ensure(id.0 >= 0, || format!("broker {id}: an id cannot be negative"))?;
        ensure(id != CONTROLLER_ID, || format!("{id} is the controller's id"))?;
        ensure(self.brokers.get(id).is_none(), || format!("there already is a broker {id}"))?;
        let is_host_character = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        ensure(!host.is_empty() && host.chars().all(is_host_character), || {
            format!("broker {id}: {host:?} is not a host name")
        })?;
        let taken = ["admin", "localhost", CONTROLLER_HOST].contains(&host.as_str())
            || self.brokers.iter().any(|other| other.host == host);
        ensure(!taken, || format!("broker {id}: the host name {host} is taken"))?;
        ensure(spec.profile.is_none() || !spec.down && spec.dynamic_config.is_empty(), || {
            format!("broker {id}: under a profile it cannot be down or have dynamic configs")
        })?;
        check_hardware(spec.hardware.as_ref().unwrap_or(&self.hardware))
            .map_err(|fault| SpecError(format!("broker {id}: {fault}")))
    }
}

fn check_hardware(Hardware { log_dirs, disk, network }: &Hardware) -> Result<(), SpecError> {
    ensure((1..=MOST_LOG_DIRS).contains(&log_dirs.len()), || {
        format!("it needs between 1 and {MOST_LOG_DIRS} log dirs")
    })?;
    for (place, path) in log_dirs.iter().enumerate() {
        let is_plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(',');
        ensure(path.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_plain)), || {
            format!("the log dir {path:?} is not a plain absolute path")
        })?;
        let holds =
            |outer: &str, inner: &str| format!("{inner}/").starts_with(&format!("{outer}/"));
        ensure(
            !log_dirs[..place].iter().any(|other| holds(other, path) || holds(path, other)),
            || format!("the log dir {path} overlaps another"),
        )?;
    }
    ensure(*disk <= LARGEST_DISK, || format!("a disk is limited to {LARGEST_DISK}"))?;
    ensure((SLOWEST_NETWORK..=FASTEST_RATE).contains(network), || {
        format!("its network must be between {SLOWEST_NETWORK} and {FASTEST_RATE}")
    })
}
