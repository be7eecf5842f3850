//! Describing a surveyed cluster to the simulator.

use std::collections::BTreeMap;

use kdrill_sim::spec::{
    BrokerSpec, ClusterSpec, CopySpec, Hardware, PartitionSpec, StateSpec, TopicSpec,
};
use kdrill_sim::throttle::REPLICATION_RATES;
use kdrill_sim::{BrokerId, PartitionIndex};

use super::assumptions::Resolved;
use super::survey::{Broker, Partition, Presence, Stored, Survey, Topic};
use crate::data_file::VERSION;

pub(super) fn cluster(survey: &Survey, assumed: &Resolved) -> ClusterSpec {
    // A broker whose disks are unknown, or that is added later, is taken to be like the others.
    let known = survey.brokers.iter().map(|broker| &broker.dirs).find(|dirs| !dirs.is_empty());
    let log_dirs = known.cloned().unwrap_or(Hardware::default().log_dirs);
    let hardware = Hardware { log_dirs, disk: assumed.disk, network: assumed.network };
    let dirs: Dirs = survey.brokers.iter().map(|broker| (broker.id, &broker.dirs[..])).collect();
    let topic = |(topic, &traffic): (&Topic, _)| TopicSpec {
        name: topic.name.clone(),
        id: topic.id,
        config: topic.config.clone(),
        traffic,
        replicas: topic.partitions.iter().map(|it| it.replicas.clone()).collect(),
        partitions: (topic.partitions.iter().zip(0..))
            .map(|(partition, index)| PartitionSpec {
                index: PartitionIndex(index),
                size: Some(assumed.size(topic, partition)),
                state: state(partition),
                copies: partition
                    .copies
                    .iter()
                    .filter_map(|it| copy(it, partition, &dirs))
                    .collect(),
            })
            .collect(),
        ..TopicSpec::default()
    };
    ClusterSpec {
        version: VERSION,
        dynamic_config: survey.throttles.clone(),
        brokers: survey.brokers.iter().map(|it| broker(it, &hardware, assumed)).collect(),
        topics: survey.topics.iter().zip(&assumed.traffic).map(topic).collect(),
        hardware,
        ..ClusterSpec::default()
    }
}

type Dirs<'a> = BTreeMap<BrokerId, &'a [String]>;

fn broker(broker: &Broker, usual: &Hardware, assumed: &Resolved) -> BrokerSpec {
    let own = || Hardware { log_dirs: broker.dirs.clone(), ..*usual };
    let mut dynamic_config = broker.throttles.clone();
    if let Some(rate) = assumed.throttle {
        dynamic_config.extend(REPLICATION_RATES.map(|name| (name.to_owned(), rate.0.to_string())));
    }
    BrokerSpec {
        id: broker.id,
        host: broker.host.clone(),
        rack: broker.rack.clone(),
        hardware: (!broker.dirs.is_empty()).then(own),
        down: broker.presence == Presence::Down || assumed.down.contains(&broker.id),
        dynamic_config,
        ..BrokerSpec::default()
    }
}

fn state(partition: &Partition) -> Option<StateSpec> {
    let moving = partition.moving.as_deref().cloned().unwrap_or_default();
    let elr = partition.elr.as_deref().cloned().unwrap_or_default();
    let (leader, isr) = match &partition.leadership {
        Some(known) => (known.leader, known.isr.clone()),
        None if partition.moving.is_none() => return None,
        None => {
            let old = partition.replicas.iter().filter(|id| !moving.adding.contains(id));
            (old.clone().next().copied(), old.copied().collect())
        }
    };
    Some(StateSpec {
        leader,
        isr,
        adding: moving.adding,
        removing: moving.removing,
        elr: elr.members,
        last_known_leader: elr.last_known,
    })
}

/// Nothing needs saying of an in-sync replica on a broker with one disk.
fn copy(stored: &Stored, partition: &Partition, dirs: &Dirs) -> Option<CopySpec> {
    let dirs = dirs.get(&stored.broker)?;
    (dirs.len() > 1 || partition.moving.is_some() || !partition.is_in_sync(stored.broker)).then(
        || CopySpec {
            broker: stored.broker,
            dir: dirs.get(stored.dir).cloned(),
            size: Some(stored.size),
            moving_to: stored.moving_to.and_then(|dir| dirs.get(dir).cloned()),
        },
    )
}
