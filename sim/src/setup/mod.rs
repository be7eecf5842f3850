//! Building a cluster from its description.

mod machines;
mod topics;

use std::collections::BTreeMap;

use crate::config::BrokerConfigs;
use crate::limits::{self, END_OF_TIME, MOST_MEMBERS, TooLarge};
use crate::random::Random;
use crate::spec::ClusterSpec;
use crate::{
    BrokerId, Cluster, ConfigChange, ConfigResource, Endpoint, History, SpecError, Timestamp,
};

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), SpecError> {
    if holds { Ok(()) } else { Err(SpecError(fault())) }
}

/// Groups multiply what a description spells out, so a short one could fill all memory.
fn check_counts(spec: &ClusterSpec) -> Result<(), TooLarge> {
    limits::BROKERS.allows(spec.brokers.len())?;
    limits::GROUPS.allows(spec.groups.len())?;
    let partitions: BTreeMap<_, _> =
        spec.topics.iter().map(|topic| (&topic.name, topic.replicas.len())).collect();
    let (mut offsets, mut subscriptions) = (0, 0);
    for group in &spec.groups {
        let members = group.members.clamp(1, MOST_MEMBERS) as usize;
        subscriptions =
            members.saturating_mul(group.topics.len().max(1)).saturating_add(subscriptions);
        limits::SUBSCRIPTIONS.allows(subscriptions)?;
        for topic in &group.topics {
            offsets += partitions.get(topic).unwrap_or(&0);
            limits::GROUP_OFFSETS.allows(offsets)?;
        }
    }
    Ok(())
}

impl Cluster {
    /// The cluster at [`Timestamp::START`]. The seed decides ids and random placement.
    pub fn new(spec: &ClusterSpec, seed: u64) -> Result<Self, SpecError> {
        Self::starting_at(spec, seed, Timestamp::START)
    }

    /// The same at an earlier time, for a cluster that is to have a past when a run starts.
    pub fn starting_at(spec: &ClusterSpec, seed: u64, now: Timestamp) -> Result<Self, SpecError> {
        ensure(now <= END_OF_TIME, || "a cluster cannot start after the clock's end".to_owned())?;
        check_counts(spec)?;
        let configs = BrokerConfigs::new(spec.config.clone()).map_err(SpecError)?;
        let mut random = Random::new(seed);
        let (reserve, running): (Vec<_>, Vec<_>) =
            spec.brokers.iter().cloned().partition(|broker| broker.profile.is_some());
        let mut cluster = Self {
            id: random.uuid(),
            now,
            random,
            timers: Default::default(),
            history: History::default(),
            writes: 0,
            settings: configs.cluster_settings(),
            configs,
            brokers: Default::default(),
            topics: Default::default(),
            replication: Default::default(),
            clients: Default::default(),
            hardware: spec.hardware.clone(),
            reserve: reserve.into(),
        };
        ensure(!running.is_empty(), || "a cluster needs at least one broker".to_owned())?;
        for broker in &running {
            cluster.install_running(broker)?;
        }
        cluster.preset_configs(&ConfigResource::BrokerDefaults, &spec.dynamic_config)?;
        cluster.reserve.iter().try_for_each(|broker| cluster.check_broker(broker))?;
        for topic in &spec.topics {
            let in_topic = |fault| SpecError(format!("topic {}: {fault}", topic.name));
            cluster.load_topic(topic).map_err(in_topic)?;
        }
        for group in &spec.groups {
            let in_group = |fault| SpecError(format!("group {}: {fault}", group.name));
            cluster.load_group(group).map_err(in_group)?;
        }
        cluster.check_data_fits()?;
        cluster.reshare();
        cluster.history = History::default();
        cluster.plan_retention();
        cluster.check_disks();
        Ok(cluster)
    }

    fn preset_configs(
        &mut self,
        resource: &ConfigResource,
        configs: &BTreeMap<String, String>,
    ) -> Result<(), SpecError> {
        let set = |(name, value): (&String, &String)| ConfigChange {
            name: name.clone(),
            value: Some(value.clone()),
        };
        let changes: Vec<ConfigChange> = configs.iter().map(set).collect();
        // Any broker will do as the way in: it only selects the checks that a broker makes.
        self.alter_configs(resource, &changes, Endpoint::Broker(BrokerId(0)))
            .map_err(|error| SpecError(error.message))
    }

    fn check_data_fits(&self) -> Result<(), SpecError> {
        for (id, used) in self.use_of_every_dir() {
            for (dir, used) in self.brokers[id].dirs.iter().zip(used) {
                ensure(used < dir.capacity, || {
                    format!(
                        "broker {id}: {used} of replicas do not fit on a disk of {}",
                        dir.capacity
                    )
                })?;
            }
        }
        Ok(())
    }
}
