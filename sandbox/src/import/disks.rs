//! Matching what `kafka-log-dirs` found on the disks with the partitions' replicas.

use std::collections::BTreeMap;

use kdrill_sim::BrokerId;

use super::findings::{Disks, Findings, Line, Log, Logs, Row, Warnings};
use super::survey::{Partition, Stored, Survey, Topic};
use crate::Error;

/// Takes the partitions from the disks, for want of any other export.
pub(super) fn infer_topics(findings: &mut Findings) -> Result<(), Error> {
    let Some(at) = findings.disks.values().next().map(|disks| disks.at) else { return Ok(()) };
    let mut holders: BTreeMap<(String, usize), Vec<BrokerId>> = BTreeMap::new();
    for (topic, logs) in &findings.logs {
        for log in logs.iter().filter(|log| !log.is_future) {
            holders.entry((topic.clone(), log.partition)).or_default().push(log.broker);
        }
    }
    let mut led: BTreeMap<BrokerId, usize> = BTreeMap::new();
    for ((topic, index), mut replicas) in holders {
        replicas.sort_by_key(|id| (led.get(id).copied(), *id));
        replicas.dedup();
        *led.entry(replicas[0]).or_default() += 1;
        findings.topic(at, &topic)?.count = Some(index + 1);
        findings.add_row(&topic, index as u32, Row::new(at, replicas))?;
    }
    let consequence = "They give no leaders, order of replicas or configs, so leaders are spread \
                       evenly. Add `kafka-topics --describe` before you judge a plan.";
    findings.warnings.add(at, "the partitions are known from the log dirs alone", consequence);
    Ok(())
}

pub(super) fn place(
    disks: &BTreeMap<BrokerId, Disks>,
    mut logs: Logs,
    survey: &mut Survey,
    warnings: &mut Warnings,
) -> Result<(), Error> {
    let Some(first) = disks.values().next().map(|disks| disks.at) else { return Ok(()) };
    let line_of = |broker| disks.get(&broker).map_or(first, |disks| disks.at);
    let has_logs = !logs.is_empty();
    for topic in &mut survey.topics {
        let of_topic = logs.remove(&topic.name).unwrap_or_default();
        place_in_topic(of_topic, topic, line_of, warnings)?;
    }
    for (topic, logs) in BTreeMap::from_iter(logs) {
        for Log { partition, broker, .. } in logs {
            warnings.add(
                line_of(broker),
                format_args!("{topic}-{partition} is of a topic that no other export has"),
                "Such topics are left out, so the disks are fuller than they seem.",
            );
        }
    }
    first.require(!has_logs || survey.partitions().any(|it| !it.copies.is_empty()), || {
        "none of these logs is a replica in the other exports. Are they of one cluster?".to_owned()
    })?;
    warn_of_gaps(first, line_of, survey, warnings);
    Ok(())
}

fn place_in_topic<'a>(
    mut logs: Vec<Log>,
    Topic { name: topic, partitions, .. }: &mut Topic,
    line_of: impl Fn(BrokerId) -> Line<'a>,
    warnings: &mut Warnings,
) -> Result<(), Error> {
    logs.sort_by_key(|log| (log.partition, log.broker, log.is_future));
    for Log { partition: index, broker, dir, size, is_future } in logs {
        let name = format_args!("{topic}-{index}");
        let fault = |message: String| line_of(broker).fault(message);
        let Partition { replicas, copies, .. } = partitions.get_mut(index).ok_or_else(|| {
            fault(format!(
                "{name} is on disk, but the other exports give {topic} no such partition"
            ))
        })?;
        match copies.iter_mut().find(|copy| copy.broker == broker) {
            _ if !replicas.contains(&broker) => warnings.add(
                line_of(broker),
                format_args!("broker {broker} holds {name} but is not its replica"),
                "Such data, stray or moved between two exports, is left out.",
            ),
            Some(copy) if is_future => copy.moving_to = Some(dir),
            // An export that was given twice.
            Some(copy) if (copy.dir, copy.size) == (dir, size) => {}
            Some(_) => {
                return Err(fault(format!(
                    "broker {broker} has two accounts of {name}. Give one export of the log dirs"
                )));
            }
            None if is_future => {}
            None => copies.push(Stored { broker, dir, size, moving_to: None }),
        }
    }
    Ok(())
}

/// `--topic-list` and `--broker-list` leave no mark on the output, so only the gaps show them.
fn warn_of_gaps<'a>(
    first: Line,
    line_of: impl Fn(BrokerId) -> Line<'a>,
    survey: &Survey,
    warnings: &mut Warnings,
) {
    for Topic { name, partitions, .. } in &survey.topics {
        for (index, partition) in partitions.iter().enumerate() {
            let is_missing = |id: &&BrokerId| {
                partition.is_in_sync(**id) && partition.copies.iter().all(|it| it.broker != **id)
            };
            if partition.size().is_none() {
                let case = format_args!("the log dirs give no size for {name}-{index}");
                warnings.add(first, case, "Such sizes are assumed.");
            } else if let Some(id) = partition.replicas.iter().find(is_missing) {
                warnings.add(
                    line_of(*id),
                    format_args!("the log dirs lack the replica of {name}-{index} on broker {id}"),
                    "Such a replica is taken to be as large as the others.",
                );
            }
        }
    }
}
