//! What a simulation needs and no export says.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use kdrill_sim::spec::{BrokerSpec, ClusterSpec, Hardware};
use kdrill_sim::throttle::lists_replicas;
use kdrill_sim::{BrokerId, ByteRate, Bytes, Cluster, SpecError};
use serde::{Deserialize, Serialize};

use super::survey::{Partition, Presence, Survey, Topic};
use crate::data_file::VERSION;
use crate::words::ids;

const PARTITION_SIZE: Bytes = Bytes(1_000_000_000);
const THROTTLE: ByteRate = ByteRate(10_000_000);
const SMALLEST_DISK: Bytes = Bytes(500_000_000_000);
/// 1, 10, 25 and 100 Gbit/s.
const NETWORKS: [u64; 4] = [125_000_000, 1_250_000_000, 3_125_000_000, 12_500_000_000];
/// Kafka's default retention, which also stands in where nothing expires.
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);
/// However short the retention, a segment stays until it has rolled.
const SHORTEST_TURNOVER: Duration = Duration::from_secs(3600);

/// Something that the user can tell kdrill about an imported cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Assumption {
    Size,
    Traffic,
    Disk,
    Network,
    Throttle,
    Down,
}

impl Assumption {
    const ALL: [Self; 6] =
        [Self::Size, Self::Traffic, Self::Disk, Self::Network, Self::Throttle, Self::Down];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Size => "size",
            Self::Traffic => "traffic",
            Self::Disk => "disk",
            Self::Network => "network",
            Self::Throttle => "throttle",
            Self::Down => "down",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Size => "each partition of unknown size",
            Self::Traffic => "what producers write in all",
            Self::Disk => "each log dir",
            Self::Network => "each broker, each way",
            Self::Throttle => "the rate for the moves in flight",
            Self::Down => "brokers that are not running",
        }
    }
}

impl FromStr for Assumption {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|it| it.name() == name).ok_or_else(|| {
            format!("`{name}` is not one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

/// An assumption in force.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assumed {
    pub assumption: Assumption,
    pub value: String,
    /// Where the value comes from.
    pub basis: &'static str,
}

/// What the user has said.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Choices {
    pub(super) size: Option<Bytes>,
    pub(super) traffic: Option<ByteRate>,
    pub(super) disk: Option<Bytes>,
    pub(super) network: Option<ByteRate>,
    pub(super) throttle: Option<ByteRate>,
    pub(super) down: Option<Vec<BrokerId>>,
}

/// The user's choices, and kdrill's for the rest.
pub(super) struct Resolved<'a> {
    choices: &'a Choices,
    survey: &'a Survey,
    /// For each topic.
    pub(super) traffic: Vec<ByteRate>,
    pub(super) disk: Bytes,
    pub(super) network: ByteRate,
    pub(super) throttle: Option<ByteRate>,
    pub(super) down: Vec<BrokerId>,
}

impl Choices {
    pub(super) fn set(&mut self, what: Assumption, text: &str, of: &Survey) -> Result<(), String> {
        let text = Some(text).filter(|text| !text.is_empty());
        match what {
            Assumption::Size => self.size = text.map(str::parse).transpose()?,
            Assumption::Traffic => self.traffic = text.map(rate).transpose()?,
            Assumption::Disk => {
                let disk = text.map(str::parse).transpose()?;
                disk.map(|disk| check_hardware(Hardware { disk, ..Hardware::default() }))
                    .transpose()?;
                self.disk = disk;
            }
            Assumption::Network => {
                let network = text.map(rate).transpose()?;
                network
                    .map(|network| check_hardware(Hardware { network, ..Hardware::default() }))
                    .transpose()?;
                self.network = network;
            }
            Assumption::Throttle => self.throttle = text.map(rate).transpose()?,
            Assumption::Down => self.down = text.map(|text| doubtful(text, of)).transpose()?,
        }
        Ok(())
    }

    pub(super) fn resolve<'a>(&'a self, survey: &'a Survey) -> Resolved<'a> {
        let is_throttled = |topic: &Topic| {
            lists_replicas(&topic.config) && topic.partitions.iter().any(|it| it.moving.is_some())
        };
        let lacks_rate = !survey.has_throttle_rates() && survey.topics.iter().any(is_throttled);
        let mut resolved = Resolved {
            choices: self,
            survey,
            traffic: Vec::new(),
            disk: Bytes(0),
            network: ByteRate(0),
            throttle: self.throttle.or(lacks_rate.then_some(THROTTLE)),
            down: self.down.clone().unwrap_or_else(|| survey.brokers_that_are(Presence::Doubtful)),
        };
        resolved.traffic = resolved.shares_of_traffic();
        resolved.disk = self.disk.unwrap_or_else(|| resolved.roomy_disk());
        resolved.network = self.network.unwrap_or_else(|| resolved.roomy_network());
        resolved
    }
}

/// Kafka's own rates are bare numbers of bytes per second, and networks are sold in bits.
fn rate(text: &str) -> Result<ByteRate, String> {
    let in_bits =
        ["bit/s", "bits/s", "bit", "bps", "bE"].iter().find_map(|unit| text.strip_suffix(unit));
    // In `10 Gb/s` only the capital tells that its writer minds the case.
    let in_bits =
        in_bits.or_else(|| text.strip_suffix("b/s").filter(|it| it.ends_with(['M', 'G'])));
    match in_bits.and_then(|amount| format!("{amount}B").parse().ok()) {
        Some(Bytes(bits)) => Ok(ByteRate(bits / 8)),
        None => text.parse().map(ByteRate).or_else(|_| text.parse()),
    }
}

/// Asks the simulator now, so that a value is refused where it is given.
fn check_hardware(hardware: Hardware) -> Result<(), String> {
    let spec = ClusterSpec {
        version: VERSION,
        hardware,
        brokers: vec![BrokerSpec::default()],
        ..ClusterSpec::default()
    };
    let refusal = |error: SpecError| error.to_string().trim_start_matches("broker 0: ").to_owned();
    Cluster::new(&spec, 0).map(drop).map_err(refusal)
}

fn doubtful(text: &str, survey: &Survey) -> Result<Vec<BrokerId>, String> {
    let open = survey.brokers_that_are(Presence::Doubtful);
    let id = |word: &str| {
        word.trim().parse().ok().filter(|id| open.contains(id)).ok_or_else(|| match &open[..] {
            [] => {
                "the exports leave no broker's state in doubt; use `lab stop` or `lab start`".into()
            }
            _ => format!("give `none`, or some of the brokers in doubt: {}", ids(&open)),
        })
    };
    if text == "none" { Ok(Vec::new()) } else { text.split(',').map(id).collect() }
}

fn number(topic: &Topic, config: &str) -> Option<u64> {
    topic.config.get(config)?.parse().ok()
}

impl Resolved<'_> {
    pub(super) fn size(&self, topic: &Topic, partition: &Partition) -> Bytes {
        let kept = || number(topic, "retention.bytes").map_or(PARTITION_SIZE, Bytes);
        partition.size().or(self.choices.size).unwrap_or_else(|| kept().min(PARTITION_SIZE))
    }

    /// A topic in a steady state takes in its own size once in each retention period.
    fn shares_of_traffic(&self) -> Vec<ByteRate> {
        let steady = |topic: &Topic| {
            let size: Bytes = topic.partitions.iter().map(|it| self.size(topic, it)).sum();
            let retention = number(topic, "retention.ms").map_or(WEEK, Duration::from_millis);
            size.0 as f64 / retention.max(SHORTEST_TURNOVER).as_secs_f64()
        };
        let mut shares: Vec<f64> = self.survey.topics.iter().map(steady).collect();
        if let Some(ByteRate(total)) = self.choices.traffic {
            if shares.iter().all(|&share| share == 0.0) {
                shares = self.survey.topics.iter().map(|it| it.partitions.len() as f64).collect();
            }
            let factor = total as f64 / shares.iter().sum::<f64>();
            shares.iter_mut().for_each(|share| *share *= factor);
        }
        shares.into_iter().map(|share| ByteRate(share.round() as u64)).collect()
    }

    /// The first of 500 GB, 1 TB, 2 TB and so on that is at most half full.
    fn roomy_disk(&self) -> Bytes {
        let mut used: BTreeMap<_, Bytes> = BTreeMap::new();
        for topic in &self.survey.topics {
            for partition in &topic.partitions {
                let size = self.size(topic, partition);
                for &broker in &partition.replicas {
                    let copy = partition.copies.iter().find(|copy| copy.broker == broker);
                    *used.entry((broker, copy.map_or(0, |copy| copy.dir))).or_default() += size;
                }
            }
        }
        let fullest = used.into_values().max().unwrap_or_default();
        let multiple = (fullest + fullest).0.div_ceil(SMALLEST_DISK.0).next_power_of_two();
        Bytes(SMALLEST_DISK.0.saturating_mul(multiple))
    }

    /// The slowest usual network that the steady traffic at most half fills.
    fn roomy_network(&self) -> ByteRate {
        let mut loads: BTreeMap<BrokerId, [ByteRate; 2]> = BTreeMap::new();
        for (topic, traffic) in self.survey.topics.iter().zip(&self.traffic) {
            for partition in &topic.partitions {
                let rate = ByteRate(traffic.0 / topic.partitions.len() as u64);
                for &broker in &partition.replicas {
                    loads.entry(broker).or_default()[0] += rate;
                    if let Some(leader) = partition.leader().filter(|&leader| leader != broker) {
                        loads.entry(leader).or_default()[1] += rate;
                    }
                }
            }
        }
        let ByteRate(busiest) = loads.into_values().flatten().max().unwrap_or_default();
        let [.., fastest] = NETWORKS;
        ByteRate(NETWORKS.into_iter().find(|&speed| busiest <= speed / 2).unwrap_or(fastest))
    }

    pub(super) fn listed(&self) -> Vec<Assumed> {
        let (choices, survey) = (self.choices, self.survey);
        let assumed = |assumption| {
            let (value, is_given, basis) = match assumption {
                Assumption::Size => {
                    survey.partitions().find(|partition| partition.size().is_none())?;
                    let size = choices.size.unwrap_or(PARTITION_SIZE);
                    (size.to_string(), choices.size.is_some(), "kafka-log-dirs would tell")
                }
                Assumption::Traffic => {
                    let total = choices.traffic.unwrap_or(self.traffic.iter().copied().sum());
                    let basis = "each topic's size over its retention time";
                    (total.to_string(), choices.traffic.is_some(), basis)
                }
                Assumption::Disk => {
                    (self.disk.to_string(), choices.disk.is_some(), "at most half full")
                }
                Assumption::Network => {
                    (self.network.to_string(), choices.network.is_some(), "at most half used")
                }
                Assumption::Throttle => {
                    let basis = "kafka-configs would tell";
                    (self.throttle?.to_string(), choices.throttle.is_some(), basis)
                }
                Assumption::Down => {
                    survey.brokers.iter().find(|it| it.presence == Presence::Doubtful)?;
                    let down = if self.down.is_empty() { "none".into() } else { ids(&self.down) };
                    (down, choices.down.is_some(), "they are in sync nowhere")
                }
            };
            Some(Assumed { assumption, value, basis: if is_given { "as you said" } else { basis } })
        };
        Assumption::ALL.into_iter().filter_map(assumed).collect()
    }
}
