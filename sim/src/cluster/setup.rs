//! Building a cluster from its description. Each part checks and loads its own share.

use std::rc::Rc;

use super::door::Door;
use super::machines::name_for_others;
use super::{Cluster, Endpoint, Parts, Provisions};
use crate::clients::TopicClients;
use crate::config::{ConfigTemplate, Properties, QuorumConfig, ServerProperties};
use crate::controller::{Controller, Decision};
use crate::env::Env;
use crate::error::ensure;
use crate::limits::END_OF_TIME;
use crate::quorum::{Departure, Elected, Quorum};
use crate::replication::{StartingData, plan_retention};
use crate::spec::{
    BrokerSpec, CONTROLLER_PORT, ClusterSpec, ControllerSpec, Deployment, GroupSpec, PartitionSpec,
    QuorumKind, TopicSpec, controllers_over,
};
use crate::topic::PartitionKey;
use crate::{
    Address, BrokerId, Bytes, Cause, ClusterId, ConfigChange, ConfigResource, Features, Format,
    MetadataVersion, NodeRelease, OFFSETS_TOPIC, PartitionState, Roles, SpecError, Timestamp,
    Voter,
};

impl Cluster {
    /// The cluster at [`Timestamp::START`], with one controller. The seed decides ids and random
    /// placement.
    pub fn new(spec: &ClusterSpec, seed: u64) -> Result<Self, SpecError> {
        Self::starting_at(spec, seed, Timestamp::START)
    }

    /// The same at an earlier time, for a cluster that is to have a past when a run starts.
    pub fn starting_at(spec: &ClusterSpec, seed: u64, now: Timestamp) -> Result<Self, SpecError> {
        Self::build(spec, &Deployment::default(), seed, now)
    }

    /// The same for a whole cluster file.
    pub fn deploy(deployment: &Deployment, seed: u64, now: Timestamp) -> Result<Self, SpecError> {
        Self::build(&deployment.cluster, deployment, seed, now)
    }

    /// Takes all but the brokers and their data from `layout`.
    fn build(
        spec: &ClusterSpec,
        layout: &Deployment,
        seed: u64,
        now: Timestamp,
    ) -> Result<Self, SpecError> {
        ensure(now <= END_OF_TIME, || "a cluster cannot start after the clock's end".to_owned())?;
        spec.check_counts()?;
        layout.check_against(spec)?;
        let controllers = controllers_over(spec, &layout.controllers);
        let (reserve, running): (Vec<_>, Vec<_>) =
            spec.brokers.iter().cloned().partition(|broker| broker.profile.is_some());
        ensure(!running.is_empty(), || "a cluster needs at least one broker".to_owned())?;

        let mut cluster = Self::empty(
            Provisions::of(spec, layout, &controllers, reserve)?,
            layout.quorum_kind(),
            Env::new(seed, now),
        );
        let is_broker = |id| running.iter().any(|broker| broker.id == id);
        for controller in controllers.iter().filter(|controller| !is_broker(controller.id)) {
            cluster.install_controller(controller)?;
        }
        for broker in &running {
            let is_combined = controllers.iter().any(|controller| controller.id == broker.id);
            cluster.install_broker(
                broker,
                if is_combined { Roles::Combined } else { Roles::Broker },
            )?;
        }
        cluster.reserve().iter().try_for_each(|broker| cluster.check_reserve(broker))?;
        if !layout.fresh {
            cluster.establish(&controllers, &running)?;
            cluster.load_data(spec, &running)?;
        }
        cluster.env.forget_history();
        plan_retention(&cluster.nodes, &mut cluster.env);
        cluster.check_disks();
        Ok(cluster)
    }

    fn empty(provisions: Provisions, kind: QuorumKind, mut env: Env) -> Self {
        let cluster_id = ClusterId::new(&env.random.uuid().to_string());
        Self {
            quorum: Quorum::unfounded(cluster_id, kind),
            door: Door::to(Controller::new(
                provisions.features,
                provisions.template.properties.clone(),
            )),
            env,
            nodes: Default::default(),
            replication: Default::default(),
            clients: Default::default(),
            writes: 0,
            provisions: Rc::new(provisions),
        }
    }

    /// Formats every disk, and makes the nodes a cluster that has run for long under its first
    /// controller. Brokers that are down leave the quorum once the data is loaded.
    fn establish(
        &mut self,
        controllers: &[ControllerSpec],
        brokers: &[BrokerSpec],
    ) -> Result<(), SpecError> {
        let format = Format::new(self.cluster_id().clone(), self.provisions.features);
        let is_down = |id| brokers.iter().any(|broker| broker.id == id && broker.down);
        let dedicated =
            controllers.iter().map(|it| it.id).filter(|&id| !self.nodes[id].roles().has_broker());
        let all: Vec<_> = brokers
            .iter()
            .map(|it| (it.id, it.down))
            .chain(dedicated.map(|id| (id, false)))
            .collect();
        for &(id, down) in &all {
            let config = self.nodes[id].config().clone();
            self.format_as_start_script(id, &config, &format)
                .map_err(|error| SpecError(error.message))?;
            self.nodes[id].begin_established(down, &mut self.env);
        }
        let is_dynamic = self.quorum.kind() == QuorumKind::Dynamic;
        let voter = |spec: &ControllerSpec| {
            let node = &self.nodes[spec.id];
            let listener = node.config().controller_listener().expect("it has the role");
            Voter::new(spec.id, node.metadata_dir().id().filter(|_| is_dynamic), listener)
        };
        self.quorum.found(format.cluster_id, controllers.iter().map(voter).collect());
        for &(id, _) in &all {
            let node = &self.nodes[id];
            self.quorum.join(
                node.identity().expect("it is established").key,
                node.roles().has_controller(),
                false,
            );
        }
        let leader = controllers
            .iter()
            .map(|it| it.id)
            .find(|&id| !is_down(id))
            .unwrap_or(controllers[0].id);
        self.quorum.install(
            &Elected { leader, has_empty_log: true },
            self.door.controller().settings(),
            &mut self.env,
        );
        self.begin_metadata_log(leader);
        all.iter().for_each(|&(id, _)| self.follow_leader(id));
        Ok(())
    }

    fn load_data(&mut self, spec: &ClusterSpec, brokers: &[BrokerSpec]) -> Result<(), SpecError> {
        brokers.iter().try_for_each(|broker| self.load_broker(broker))?;
        self.load_configs(&ConfigResource::BrokerDefaults, &spec.dynamic_config)?;
        for topic in &spec.topics {
            self.load_topic(topic).map_err(|fault| fault.within("topic", &topic.name))?;
        }
        for group in &spec.groups {
            let loaded = self.load_group(group, brokers[0].id);
            loaded.map_err(|fault| fault.within("group", &group.name))?;
        }
        self.check_data_fits()?;
        self.reshare();
        for broker in brokers.iter().filter(|broker| broker.down) {
            self.leave_quorum(broker.id, Departure::Silent, Cause::Operator);
        }
        Ok(())
    }

    fn load(&mut self, records: impl FnOnce(&Controller) -> Decision) -> Result<(), SpecError> {
        self.ask_controller(|controller, _| Ok(records(controller))).map_err(SpecError::refused)
    }

    fn load_broker(&mut self, spec: &BrokerSpec) -> Result<(), SpecError> {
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
        let data = StartingData::of(spec, &self.metadata().topic(slot).settings().log)?;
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

impl Provisions {
    fn of(
        spec: &ClusterSpec,
        layout: &Deployment,
        controllers: &[ControllerSpec],
        reserve: Vec<BrokerSpec>,
    ) -> Result<Self, SpecError> {
        let address = |it: &ControllerSpec| {
            (it.id, Address::new(name_for_others(&it.host_name()), CONTROLLER_PORT))
        };
        let template = ConfigTemplate {
            properties: Rc::new(ServerProperties::read(spec.config.clone())?),
            quorum: Rc::new(QuorumConfig::new(
                layout.quorum_kind(),
                controllers.iter().map(address).collect(),
            )),
        };
        let newest = NodeRelease::CURRENT.newest;
        let version =
            layout.formatted_for.as_ref().map(|release| MetadataVersion::parse(release, newest));
        let version =
            version.transpose().map_err(|error| SpecError(format!("formatted_for: {error}")))?;
        Ok(Self {
            hardware: spec.hardware.clone(),
            template,
            features: Features::of(version.unwrap_or(newest)),
            reserve,
        })
    }
}
