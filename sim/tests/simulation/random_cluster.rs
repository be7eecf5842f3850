//! Small clusters with short timers, so that faults meet one another within a short run.

use std::collections::BTreeMap;

use kdrill_sim::spec::*;
use kdrill_sim::*;

use crate::dice::Dice;

/// The first is always there at the start, and is the one that the group reads.
pub(crate) const TOPICS: [&str; 3] = ["orders", "audit.log", "clicks-1"];
pub(crate) const GROUP: &str = "billing";
pub(crate) const SPARE_PROFILE: &str = "spare";
pub(crate) const AUTO_REBALANCE: &str = "auto.leader.rebalance.enable";

const LOG_DIRS: [&str; 3] = ["/a", "/b", "/c"];
/// It holds the starting data, and not much more.
const SMALL_DISK: Bytes = Bytes(30_000_000);
const LARGEST_TOPIC: Bytes = Bytes(12_000_000);

const STATIC_CONFIGS: &[(&str, &[&str])] = &[
    ("min.insync.replicas", &["1", "2", "2", "2", "3"]),
    ("unclean.leader.election.enable", &["false", "false", "false", "true"]),
    ("unclean.leader.election.interval.ms", &["7000", "300000"]),
    (AUTO_REBALANCE, &["true", "true", "false"]),
    ("leader.imbalance.check.interval.seconds", &["5", "20", "60"]),
    ("broker.session.timeout.ms", &["3000", "9000", "9000", "20000"]),
    ("replica.lag.time.max.ms", &["4000", "30000"]),
    ("replica.fetch.max.bytes", &["65536", "1048576"]),
    ("log.retention.check.interval.ms", &["4000", "15000", "60000"]),
    ("log.segment.bytes", &["1048576", "1073741824"]),
    ("log.segment.delete.delay.ms", &["0", "10000", "60000"]),
    ("offsets.topic.num.partitions", &["1"]),
    ("offsets.topic.replication.factor", &["1", "2"]),
];

pub(crate) const TOPIC_CONFIGS: &[(&str, &[&str])] = &[
    ("min.insync.replicas", &["1", "2", "3"]),
    ("unclean.leader.election.enable", &["true", "false"]),
    ("retention.ms", &["1000", "20000"]),
    ("retention.bytes", &["0", "2000000"]),
    ("segment.bytes", &["1048576", "4000000"]),
    ("segment.ms", &["10000"]),
    ("file.delete.delay.ms", &["0", "5000"]),
    ("cleanup.policy", &["compact", "delete"]),
];

pub(crate) fn deployment(dice: &mut Dice) -> Deployment {
    let mut deployment = Deployment::from(cluster(dice));
    // With none listed there is one, on a host of its own.
    let count = dice.pick(&[0, 1, 3, 3, 3, 5]);
    let is_combined = dice.one_in(3);
    let brokers =
        deployment.cluster.brokers.iter().filter(|it| is_combined && it.profile.is_none());
    let ids = brokers.map(|it| it.id).chain((9001..).map(BrokerId));
    deployment.controllers = ids.take(count).map(|id| ControllerSpec::new(id, None)).collect();
    deployment.quorum = Some(dice.pick(&[QuorumKind::Static, QuorumKind::Dynamic]));
    deployment.formatted_for = dice.one_in(4).then(|| "3.9".into());
    deployment
}

fn cluster(dice: &mut Dice) -> ClusterSpec {
    // ISR order depends on ids modulo 8 and 16.
    let (first_id, stride) = dice.pick(&[(1, 1), (0, 3), (101, 1)]);
    let ids = (0..).map(|place| BrokerId(first_id + place * stride));
    let mut brokers: Vec<_> = ids.take(dice.count(2..=5)).map(|id| broker(dice, id)).collect();
    brokers[1].down = dice.one_in(8);
    let hardware = hardware(dice);
    let names = &TOPICS[..dice.count(1..=2)];
    let topics = names.iter().map(|name| topic(dice, name, &brokers, &hardware)).collect();
    brokers.push(BrokerSpec { profile: Some(SPARE_PROFILE.into()), ..broker(dice, BrokerId(50)) });
    let groups = dice.one_in(3).then(|| GroupSpec {
        name: GROUP.into(),
        topics: vec![TOPICS[0].into()],
        members: dice.pick(&[0, 1, 2]),
        rate: None,
        lag: Bytes(dice.roll(0..=1_000_000)),
    });
    ClusterSpec {
        version: 1,
        config: values_for(dice, STATIC_CONFIGS),
        hardware,
        brokers,
        topics,
        groups: groups.into_iter().collect(),
        ..ClusterSpec::default()
    }
}

pub(crate) fn broker(dice: &mut Dice, id: BrokerId) -> BrokerSpec {
    let rack = dice.pick(&[None, Some("east"), Some("west")]).map(str::to_owned);
    BrokerSpec { id, rack, ..BrokerSpec::default() }
}

pub(crate) fn hardware(dice: &mut Dice) -> Hardware {
    Hardware {
        log_dirs: LOG_DIRS[..dice.pick(&[1, 1, 2, 2, 3])].iter().map(|&dir| dir.into()).collect(),
        disk: if dice.one_in(4) { SMALL_DISK } else { Hardware::default().disk },
        network: ByteRate(dice.pick(&[2_000_000, 10_000_000, 125_000_000])),
    }
}

pub(crate) fn traffic(dice: &mut Dice) -> ByteRate {
    ByteRate(dice.pick(&[0, 0, 700, 30_000, 200_000, 900_000]))
}

pub(crate) fn topic_config(dice: &mut Dice) -> BTreeMap<String, String> {
    let count = dice.count(0..=3);
    let chosen = dice.several(count, TOPIC_CONFIGS.to_vec());
    values_for(dice, &chosen)
}

fn values_for(dice: &mut Dice, configs: &[(&str, &[&str])]) -> BTreeMap<String, String> {
    configs.iter().map(|&(name, values)| (name.into(), dice.pick(values).into())).collect()
}

fn topic(dice: &mut Dice, name: &str, brokers: &[BrokerSpec], hardware: &Hardware) -> TopicSpec {
    let factor = dice.pick(&[1, 2, 2, 3, 3, 3, 4]);
    let placement: Vec<_> =
        (0..dice.count(1..=2)).map(|_| dice.several(factor, brokers.iter().collect())).collect();
    let partitions = (placement.iter().zip(0..))
        .filter_map(|(hosts, index)| {
            let in_trouble = dice.one_in(5) && hosts.len() > 1 && !hosts[0].down;
            in_trouble.then(|| troubled_partition(dice, PartitionIndex(index), hosts, hardware))
        })
        .collect();
    TopicSpec {
        name: name.into(),
        replicas: placement.iter().map(|hosts| hosts.iter().map(|it| it.id).collect()).collect(),
        config: topic_config(dice),
        size: if dice.one_in(4) { Bytes(0) } else { Bytes(dice.roll(0..=LARGEST_TOPIC.0)) },
        record_size: dice.pick(&[None, Some(Bytes(100)), Some(Bytes(90_000))]),
        traffic: traffic(dice),
        producer: ProducerSpec {
            client_id: None,
            acks: dice.pick(&[Acks::All, Acks::All, Acks::Leader]),
            retries: !dice.one_in(4),
        },
        id: None,
        partitions,
    }
}

/// As an import may find one: its last replica is behind, and perhaps is being added.
fn troubled_partition(
    dice: &mut Dice,
    index: PartitionIndex,
    hosts: &[&BrokerSpec],
    hardware: &Hardware,
) -> PartitionSpec {
    let (laggard, others) = hosts.split_last().unwrap();
    let isr: Vec<BrokerId> = others.iter().filter(|it| !it.down).map(|it| it.id).collect();
    let adding = if dice.one_in(2) { vec![laggard.id] } else { Vec::new() };
    let removing = if !adding.is_empty() && dice.one_in(2) { vec![isr[0]] } else { Vec::new() };
    let copy = CopySpec {
        broker: laggard.id,
        dir: None,
        size: Some(Bytes(dice.roll(0..=LARGEST_TOPIC.0 / 4))),
        moving_to: dice.one_in(3).then(|| dice.pick(&hardware.log_dirs)),
    };
    let state = StateSpec { leader: Some(isr[0]), isr, adding, removing, ..StateSpec::default() };
    PartitionSpec { index, size: None, state: Some(state), copies: vec![copy] }
}
