//! What a new machine must be like, and losing one.

use super::{Node, Nodes};
use crate::env::Env;
use crate::error::ensure;
use crate::limits::{self, FASTEST_RATE, LARGEST_DISK, MOST_LOG_DIRS, SLOWEST_NETWORK};
use crate::spec::{BrokerSpec, CONTROLLER_HOST, CONTROLLER_ID, Hardware};
use crate::{BrokerEvent, Cause, SpecError};

impl Node {
    pub(crate) fn is_destroyed(&self) -> bool {
        self.destroyed
    }

    /// Whether it runs or has any file, so that wiping it would make a difference.
    pub(crate) fn has_anything_to_lose(&self) -> bool {
        !self.process.is_down() || !self.dirs.iter().all(|dir| dir.is_blank())
    }

    /// Loses all files but the replicas, which the caller must then destroy one by one.
    pub(crate) fn lose_disks(&mut self, env: &mut Env) {
        debug_assert!(self.process.is_down());
        env.record_broker(self.id, BrokerEvent::DisksLost, Cause::Operator);
        self.clean_shutdown_epoch = None;
        for dir in &mut self.dirs {
            dir.id = None;
            dir.leftovers.clear();
        }
    }

    pub(crate) fn destroy(&mut self) {
        debug_assert!(!self.has_anything_to_lose());
        self.destroyed = true;
    }
}

/// Checks that a machine like this could stand beside `nodes`.
pub(crate) fn check_new_node(
    spec: &BrokerSpec,
    hardware: &Hardware,
    nodes: &Nodes,
) -> Result<(), SpecError> {
    let (id, host) = (spec.id, spec.host_name());
    limits::BROKERS.allows(nodes.len() + 1)?;
    ensure(id.0 >= 0, || format!("broker {id}: an id cannot be negative"))?;
    ensure(id != CONTROLLER_ID, || format!("{id} is the controller's id"))?;
    ensure(nodes.get(id).is_none(), || format!("there already is a broker {id}"))?;
    let is_host_character = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    ensure(!host.is_empty() && host.chars().all(is_host_character), || {
        format!("broker {id}: {host:?} is not a host name")
    })?;
    let taken = ["admin", "localhost", CONTROLLER_HOST].contains(&host.as_str())
        || nodes.values().any(|other| other.host == host);
    ensure(!taken, || format!("broker {id}: the host name {host} is taken"))?;
    ensure(spec.profile.is_none() || !spec.down && spec.dynamic_config.is_empty(), || {
        format!("broker {id}: under a profile it cannot be down or have dynamic configs")
    })?;
    check_hardware(hardware).map_err(|fault| fault.within("broker", id))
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
