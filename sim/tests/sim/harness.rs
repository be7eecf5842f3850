//! A cluster with shorthand for what the tests do to it.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use kdrill_sim::*;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lab(Cluster);

impl Deref for Lab {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.0
    }
}

impl DerefMut for Lab {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.0
    }
}

pub(crate) fn ids(numbers: &[i32]) -> Vec<BrokerId> {
    numbers.iter().copied().map(BrokerId).collect()
}

pub(crate) fn orders(index: i32) -> TopicPartition {
    TopicPartition::new("orders", PartitionIndex(index))
}

impl Lab {
    pub(crate) fn from_toml(text: &str) -> Self {
        Self(Cluster::new(&toml::from_str(text).unwrap(), 1).unwrap())
    }

    /// Brokers 1 to 5 with min ISR 2; `topic` holds more lines for the topic `orders`.
    pub(crate) fn with(hardware: &str, topic: &str) -> Self {
        Self::from_toml(&format!(
            "version = 1
            broker = [{{id = 1}}, {{id = 2}}, {{id = 3}}, {{id = 4}}, {{id = 5}}]
            config = {{ 'min.insync.replicas' = '2' }}
            [hardware]
            {hardware}
            [[topic]]
            name = 'orders'
            {topic}"
        ))
    }

    /// orders-0 on 1,2,3.
    pub(crate) fn holding(size: &str) -> Self {
        Self::with("", &format!("replicas = [[1, 2, 3]]\nsize = '{size}'"))
    }

    /// Brokers 1 to 4 with min ISR 2, and orders-0 on 1,2,3; `layout` holds more lines of the file.
    pub(crate) fn deployed(layout: &str) -> Self {
        Self::deploy(&format!(
            "broker = [{{id = 1}}, {{id = 2}}, {{id = 3}}, {{id = 4}}]
            config = {{ 'min.insync.replicas' = '2' }}
            topic = [{{name = 'orders', replicas = [[1, 2, 3]], size = '1 MB'}}]
            {layout}"
        ))
    }

    /// These nodes, with blank disks and nothing running.
    pub(crate) fn unpacked(nodes: &str) -> Self {
        Self::deploy(&format!("fresh = true\n{nodes}"))
    }

    /// A cluster file, less its version.
    pub(crate) fn deploy(text: &str) -> Self {
        let deployment = toml::from_str(&format!("version = 1\n{text}")).unwrap();
        Self(Cluster::deploy(&deployment, 1, Timestamp::START).unwrap())
    }

    pub(crate) fn node(&self, id: i32) -> NodeView<'_> {
        self.machine(BrokerId(id)).unwrap()
    }

    /// Appends to a node's `server.properties`, in which the last value of a name counts.
    pub(crate) fn set_line(&mut self, id: i32, line: &str) {
        let (text, _) = self.node(id).config_file().unwrap();
        let edited = [&text[..], line.as_bytes(), b"\n"].concat();
        self.write_config_file(BrokerId(id), Some(edited)).unwrap();
    }

    pub(crate) fn upgrade(&mut self, feature: &str, level: i16) -> Result<(), ErrorKind> {
        let update = FeatureUpdate::new(feature, FeatureLevel(level), UpgradeType::Upgrade);
        self.client().update_features(&[update], false).map_err(|error| error.kind)
    }

    pub(crate) fn client(&mut self) -> Admin<'_> {
        self.0.admin(Endpoint::Broker(BrokerId(1)))
    }

    pub(crate) fn wait(&mut self, seconds: u64) {
        let until = self.now() + Duration::from_secs(seconds);
        self.advance_to(until);
    }

    pub(crate) fn reassign(&mut self, target: &[i32]) {
        self.client().reassign_partition(&orders(0), &ids(target), true).unwrap();
    }

    pub(crate) fn configure(
        &mut self,
        resource: ConfigResource,
        name: &str,
        value: &str,
    ) -> Result<(), ApiError> {
        let value = (!value.is_empty()).then(|| value.to_owned());
        self.client().alter_configs(&resource, &[ConfigChange { name: name.to_owned(), value }])
    }

    pub(crate) fn configure_topic(&mut self, name: &str, value: &str) {
        self.configure(ConfigResource::Topic("orders".into()), name, value).unwrap();
    }

    /// Lists every replica of `orders`, and sets both rates on every broker.
    pub(crate) fn throttle(&mut self, rate: u64) {
        for side in ["leader", "follower"] {
            self.configure_topic(&format!("{side}.replication.throttled.replicas"), "*");
            let name = format!("{side}.replication.throttled.rate");
            self.configure(ConfigResource::BrokerDefaults, &name, &rate.to_string()).unwrap();
        }
    }

    pub(crate) fn write(&mut self, records: u64, acks: Acks) -> Result<Receipt, ApiError> {
        self.client().produce(&orders(0), &Batch::filler(1, Bytes(100)), records, acks)
    }

    pub(crate) fn crash(&mut self, broker: i32) {
        self.kill(BrokerId(broker)).unwrap();
        self.wait(11);
    }

    pub(crate) fn shut_down(&mut self, broker: i32) {
        self.stop(BrokerId(broker)).unwrap();
        self.wait(15);
    }

    pub(crate) fn bring_back(&mut self, broker: i32) {
        self.start(BrokerId(broker)).unwrap();
        self.wait(6);
    }

    /// Seconds until no move is in flight, or `None` after a day.
    pub(crate) fn time_to_finish(&mut self) -> Option<u64> {
        (0..86_400).find(|_| {
            let done = self.health().moving == 0;
            self.wait(u64::from(!done));
            done
        })
    }

    pub(crate) fn first(&self) -> PartitionView<'_> {
        self.partition(&orders(0)).unwrap()
    }

    /// orders-0 in a line, without the lists that are empty.
    pub(crate) fn row(&self) -> String {
        let state = self.first().state();
        let columns = [
            ("leader", state.leader.as_slice()),
            ("replicas", &state.replicas),
            ("isr", &state.isr),
            ("adding", &state.adding),
            ("removing", &state.removing),
            ("elr", &state.elr),
            ("last", state.last_known_leader.as_slice()),
        ];
        let column = |(name, ids): (&str, &[BrokerId])| {
            let ids: Vec<String> = ids.iter().map(BrokerId::to_string).collect();
            (!ids.is_empty()).then(|| format!("{name}={}", ids.join(",")))
        };
        columns.into_iter().filter_map(column).collect::<Vec<_>>().join(" ")
    }

    /// The entries of a broker's log dirs, each dir ended by `;`, with random tags cut out.
    pub(crate) fn listing(&self, broker: i32) -> String {
        let name = |entry: PartitionDir| match entry.name.split_once('.') {
            Some((partition, rest)) => format!("{partition}{}", &rest[32..]),
            None => entry.name,
        };
        let dirs = self.broker(BrokerId(broker)).unwrap().log_dirs();
        dirs.map(|dir| dir.entries().into_iter().map(name).collect::<Vec<_>>().join(" ") + ";")
            .collect()
    }

    pub(crate) fn has_said(&self, words: &str) -> bool {
        self.events().iter().any(|event| event.to_string().contains(words))
    }
}
