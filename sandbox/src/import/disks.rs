//! Matching what `kafka-log-dirs` found on the disks with the partitions' replicas.

use std::collections::BTreeMap;

use kdrill_sim::BrokerId;

use super::findings::{Disks, Line, Log, Warnings};
use super::survey::{Partition, Stored, Survey, Topic};
use crate::Error;

/// Each topic's place in the survey.
#[expect(clippy::disallowed_types, reason = "it is never iterated")]
type Places<'a> = std::collections::HashMap<&'a str, usize>;

pub(super) fn place(
    disks: BTreeMap<BrokerId, Disks>,
    survey: &mut Survey,
    warnings: &mut Warnings,
) -> Result<(), Error> {
    let Some(first) = disks.values().next().map(|disks| disks.at) else { return Ok(()) };
    let has_logs = disks.values().any(|disks| !disks.logs.is_empty());
    let lines: BTreeMap<_, _> = disks.iter().map(|(&id, disks)| (id, disks.at)).collect();
    let places: Places = survey.topics.iter().map(|it| it.name.as_str()).zip(0..).collect();
    let mut of_topics = vec![Vec::new(); survey.topics.len()];
    for (&broker, Disks { at, logs, .. }) in &disks {
        for log in logs {
            match find(*at, &survey.topics, &places, &log.partition)? {
                Some((topic, index)) => of_topics[topic].push((topic, index, broker, at, log)),
                None => warnings.add(
                    *at,
                    format_args!("{} is of a topic that no other export has", log.partition),
                    "Such topics are left out, so the disks are fuller than they seem.",
                ),
            }
        }
    }
    // A large cluster does not fit the processor's cache, so its partitions are visited in order.
    for logs in &mut of_topics {
        logs.sort_by_key(|&(_, index, broker, _, log)| (index, broker, log.is_future));
    }
    for (topic, index, broker, &at, log) in of_topics.into_iter().flatten() {
        let partition = &mut survey.topics[topic].partitions[index];
        if partition.replicas.contains(&broker) {
            store(at, broker, log, partition)?;
        } else {
            warnings.add(
                at,
                format_args!("broker {broker} holds {} but is not its replica", log.partition),
                "Such data, stray or moved between two exports, is left out.",
            );
        }
    }
    first.require(!has_logs || survey.partitions().any(|it| !it.copies.is_empty()), || {
        "none of these logs is a replica in the other exports. Are they of one cluster?".to_owned()
    })?;
    warn_of_gaps(first, &lines, survey, warnings);
    Ok(())
}

/// A partition's topic among `topics`, and its index.
fn find(
    at: Line,
    topics: &[Topic],
    places: &Places,
    name: &str,
) -> Result<Option<(usize, usize)>, Error> {
    let (topic, index) = (name.rsplit_once('-'))
        .and_then(|(topic, index)| Some((topic, index.parse::<usize>().ok()?)))
        .ok_or_else(|| at.fault(format!("{name:?} is not the name of a partition")))?;
    let Some(&place) = places.get(topic) else {
        return Ok(None);
    };
    at.require(index < topics[place].partitions.len(), || {
        format!("{name} is on disk, but the other exports give {topic} no such partition")
    })?;
    Ok(Some((place, index)))
}

fn store(at: Line, broker: BrokerId, log: &Log, partition: &mut Partition) -> Result<(), Error> {
    let Log { dir, size, .. } = *log;
    match partition.copies.iter_mut().find(|copy| copy.broker == broker) {
        Some(copy) if log.is_future => copy.moving_to = Some(dir),
        // An export that was given twice.
        Some(copy) if (copy.dir, copy.size) == (dir, size) => {}
        Some(_) => {
            let name = &log.partition;
            return Err(at.fault(format!(
                "broker {broker} has two accounts of {name}. Give one export of the log dirs"
            )));
        }
        None if log.is_future => {}
        None => partition.copies.push(Stored { broker, dir, size, moving_to: None }),
    }
    Ok(())
}

/// `--topic-list` and `--broker-list` leave no mark on the output, so only the gaps show them.
fn warn_of_gaps(
    first: Line,
    lines: &BTreeMap<BrokerId, Line>,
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
                    lines.get(id).copied().unwrap_or(first),
                    format_args!("the log dirs lack the replica of {name}-{index} on broker {id}"),
                    "Such a replica is taken to be as large as the others.",
                );
            }
        }
    }
}
