//! Building a cluster from its description. Each part checks and loads its own share.

use std::rc::Rc;

use super::door::Quorum;
use super::{Cluster, Endpoint, Parts, Provisions};
use crate::clients::TopicClients;
use crate::config::{Properties, ServerProperties};
use crate::controller::{Controller, Decision};
use crate::env::Env;
use crate::error::ensure;
use crate::limits::END_OF_TIME;
use crate::replication::{StartingData, plan_retention};
use crate::spec::{BrokerSpec, ClusterSpec, GroupSpec, PartitionSpec, TopicSpec};
use crate::topic::PartitionKey;
use crate::{
    BrokerId, Bytes, ConfigChange, ConfigResource, OFFSETS_TOPIC, PartitionState, SpecError,
    Timestamp,
};

impl Cluster {
    /// The cluster at [`Timestamp::START`]. The seed decides ids and random placement.
    pub fn new(spec: &ClusterSpec, seed: u64) -> Result<Self, SpecError> {
        Self::starting_at(spec, seed, Timestamp::START)
    }

    /// The same at an earlier time, for a cluster that is to have a past when a run starts.
    pub fn starting_at(spec: &ClusterSpec, seed: u64, now: Timestamp) -> Result<Self, SpecError> {
        ensure(now <= END_OF_TIME, || "a cluster cannot start after the clock's end".to_owned())?;
        spec.check_counts()?;
        let properties = Rc::new(ServerProperties::read(spec.config.clone())?);
        let (reserve, running): (Vec<_>, Vec<_>) =
            spec.brokers.iter().cloned().partition(|broker| broker.profile.is_some());
        ensure(!running.is_empty(), || "a cluster needs at least one broker".to_owned())?;

        let mut env = Env::new(seed, now);
        let mut cluster = Self {
            quorum: Quorum::of(Controller::new(env.random.uuid(), properties.clone())),
            env,
            nodes: Default::default(),
            replication: Default::default(),
            clients: Default::default(),
            writes: 0,
            provisions: Rc::new(Provisions {
                hardware: spec.hardware.clone(),
                properties,
                reserve,
            }),
        };
        running.iter().try_for_each(|broker| cluster.load_broker(broker))?;
        cluster.load_configs(&ConfigResource::BrokerDefaults, &spec.dynamic_config)?;
        cluster.reserve().iter().try_for_each(|broker| cluster.check_machine(broker))?;
        for topic in &spec.topics {
            cluster.load_topic(topic).map_err(|fault| fault.within("topic", &topic.name))?;
        }
        for group in &spec.groups {
            let loaded = cluster.load_group(group, running[0].id);
            loaded.map_err(|fault| fault.within("group", &group.name))?;
        }
        cluster.check_data_fits()?;
        cluster.reshare();
        cluster.env.forget_history();
        plan_retention(cluster.provisions.properties.broker(), &mut cluster.env);
        cluster.check_disks();
        Ok(cluster)
    }

    fn load(&mut self, records: impl FnOnce(&Controller) -> Decision) -> Result<(), SpecError> {
        self.ask_controller(|controller, _| Ok(records(controller))).map_err(SpecError::refused)
    }

    fn load_broker(&mut self, spec: &BrokerSpec) -> Result<(), SpecError> {
        self.install(spec)?;
        self.nodes[spec.id].begin_established(spec.down, &mut self.env);
        let listing = self.nodes[spec.id].listing();
        self.load(|controller| controller.load_broker(spec.id, listing, spec.down))?;
        self.load_configs(&ConfigResource::Broker(spec.id), &spec.dynamic_config)
            .map_err(|fault| fault.within("broker", spec.id))
    }

    fn load_configs(
        &mut self,
        resource: &ConfigResource,
        configs: &Properties,
    ) -> Result<(), SpecError> {
        let set = |(name, value): (&String, &String)| ConfigChange {
            name: name.clone(),
            value: Some(value.clone()),
        };
        let changes: Vec<ConfigChange> = configs.iter().map(set).collect();
        self.forward_configs(resource, &changes).map_err(SpecError::refused)
    }

    fn load_topic(&mut self, spec: &TopicSpec) -> Result<(), SpecError> {
        ensure(!spec.replicas.is_empty(), || "it has no partitions".to_owned())?;
        TopicClients::check_traffic(spec.traffic)?;
        self.controller().check_topic_spec(spec)?;
        let details = spec.details_of_each_partition()?;

        // An id is drawn even if one is given, so that giving one changes nothing else.
        let id = spec.id.unwrap_or(self.env.random.uuid());
        self.load(|controller| controller.load_topic(spec, id))?;
        let slot = self.metadata().slot(&spec.name).expect("the topic has just been loaded");
        let data = StartingData::of(spec, self.metadata().topic(slot).settings())?;
        self.clients.load_producer(slot, spec);
        self.replication.reserve_partitions(slot, details.len());

        let (mut states, plain) = (Vec::with_capacity(details.len()), PartitionSpec::default());
        for ((key, replicas), detail) in slot.keys(details.len()).zip(&spec.replicas).zip(details) {
            let state = self.load_partition(key, replicas, detail.unwrap_or(&plain), &data);
            states.push(state.map_err(|fault| fault.within("partition", key.index))?);
        }
        self.load(|controller| controller.load_partitions(slot, states))
    }

    fn load_partition(
        &mut self,
        key: PartitionKey,
        replicas: &[BrokerId],
        spec: &PartitionSpec,
        data: &StartingData,
    ) -> Result<Rc<PartitionState>, SpecError> {
        let state = Rc::new(self.controller().starting_state(replicas, spec.state.as_ref())?);
        let Parts { replication, mut cx, .. } = self.parts();
        let log = data.log(spec.size, cx.env.now());
        replication.load_partition(key, state.clone(), log, &spec.copies, &mut cx)?;
        Ok(state)
    }

    fn load_group(&mut self, spec: &GroupSpec, bootstrap: BrokerId) -> Result<(), SpecError> {
        self.clients.check_group_spec(spec)?;
        self.ensure_offsets_topic(Endpoint::Broker(bootstrap))
            .map_err(|error| SpecError(format!("{OFFSETS_TOPIC}: {error}")))?;
        for topic in &spec.topics {
            let unknown = || SpecError(format!("there is no topic {topic}"));
            let keys = self.metadata().keys_of(self.metadata().slot(topic).ok_or_else(unknown)?);
            let lag = Bytes(spec.lag.0 / keys.len() as u64);
            for key in keys {
                let (log, now) = (self.replication.partition(key).log(), self.now());
                let offset = log.point_at(log.end(now).position - lag, now).offset;
                self.store_offset(key, &spec.name, offset);
            }
        }
        self.clients.load_group(spec, &mut self.env);
        Ok(())
    }

    fn check_data_fits(&self) -> Result<(), SpecError> {
        for (id, used) in self.replication.disk_use(&self.nodes, self.now()).iter() {
            for ((_, dir), &used) in self.nodes[id].dirs().zip(used) {
                let capacity = dir.capacity();
                ensure(used < capacity, || {
                    format!("broker {id}: {used} of replicas do not fit on a disk of {capacity}")
                })?;
            }
        }
        Ok(())
    }
}
