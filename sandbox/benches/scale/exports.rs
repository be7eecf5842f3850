//! The exports of a large cluster, and a plan that drains one of its brokers.

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use serde_json::json;

pub(crate) const FILES: [&str; 4] = ["topics.txt", "log-dirs.txt", "brokers.txt", "plan.json"];

const PARTITIONS_PER_BROKER: usize = 200;
const PARTITIONS_PER_TOPIC: usize = 50;
const RACKS: usize = 4;
/// With three replicas of each partition, a terabyte on each broker.
const MEAN_SIZE: u64 = 1_666_666_667;
const DRAINED: usize = 0;

/// Each broker's partners change from one round of partitions to the next, but never its rack's.
fn replicas(partition: usize, brokers: usize) -> [usize; 3] {
    let round = partition / brokers;
    [0, 1 + RACKS * round, 2 + RACKS * round * 7].map(|step| (partition + step) % brokers)
}

/// From half of the mean to one and a half times it.
fn size(partition: usize) -> u64 {
    MEAN_SIZE / 2 + MEAN_SIZE * (partition as u64 * 37 % 101) / 100
}

pub(crate) fn write(folder: &Path, brokers: usize) -> io::Result<()> {
    let (mut topics, mut logs, mut moves) = (String::new(), vec![Vec::new(); brokers], Vec::new());
    for partition in 0..brokers * PARTITIONS_PER_BROKER {
        let topic = format!("events-{}", partition / PARTITIONS_PER_TOPIC);
        let (index, ids) = (partition % PARTITIONS_PER_TOPIC, replicas(partition, brokers));
        let mut line = |text| writeln!(topics, "{text}").expect("a string takes any text");
        if index == 0 {
            line(format!(
                "Topic: {topic}\tPartitionCount: {PARTITIONS_PER_TOPIC}\tReplicationFactor: 3\t\
                 Configs: min.insync.replicas=2"
            ));
        }
        let (leader, list) = (ids[0], ids.map(|id| id.to_string()).join(","));
        line(format!(
            "\tTopic: {topic}\tPartition: {index}\tLeader: {leader}\tReplicas: {list}\tIsr: {list}\t\
             Elr: \tLastKnownElr: "
        ));
        let size = size(partition);
        let log = format!(
            r#"{{"partition":"{topic}-{index}","size":{size},"offsetLag":0,"isFuture":false}}"#
        );
        ids.into_iter().for_each(|id| logs[id].push(log.clone()));
        if ids.contains(&DRAINED) {
            // The other brokers of its rack take turns.
            let heir = RACKS * (1 + moves.len() % (brokers / RACKS - 1));
            let target = ids.map(|id| if id == DRAINED { heir } else { id });
            moves.push(json!({ "topic": topic, "partition": index, "replicas": target }));
        }
    }
    let disks = logs.iter().enumerate().map(|(id, logs)| {
        let logs = logs.join(",");
        format!(r#"{{"broker":{id},"logDirs":[{{"partitions":[{logs}],"error":null,"logDir":"/data"}}]}}"#)
    });
    let disks = format!(r#"{{"brokers":[{}],"version":1}}"#, disks.collect::<Vec<_>>().join(","));
    let racks = (0..brokers)
        .map(|id| format!("kafka-{id}:9092 (id: {id} rack: zone-{}) -> (\n", id % RACKS));
    let plan = json!({ "version": 1, "partitions": moves }).to_string();

    fs::create_dir_all(folder)?;
    let texts = [topics, disks, racks.collect(), plan];
    FILES.iter().zip(texts).try_for_each(|(name, text)| fs::write(folder.join(name), text))
}
