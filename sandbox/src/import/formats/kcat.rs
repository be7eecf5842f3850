//! `kcat -L`, with and without `-J`.

use kdrill_sim::BrokerId;
use serde::Deserialize;

use super::json::Document;
use super::{Reader, broker_id, broker_ids, excerpt, host_and_port, leader, listed, number};
use crate::Error;
use crate::import::findings::{self, Findings, Line, Row};
use crate::import::survey::Leadership;
use crate::words::counted;

#[derive(Deserialize)]
struct Metadata {
    brokers: Vec<Broker>,
    topics: Vec<Topic>,
}

#[derive(Deserialize)]
struct Broker {
    id: BrokerId,
    name: String,
}

#[derive(Deserialize)]
struct Topic {
    topic: String,
    partitions: Vec<Partition>,
}

#[derive(Deserialize)]
struct Partition {
    partition: u32,
    leader: BrokerId,
    replicas: Vec<Replica>,
    isrs: Vec<Replica>,
}

#[derive(Deserialize)]
struct Replica {
    id: BrokerId,
}

pub(super) fn read_json<'a>(
    document: &Document<'_, 'a>,
    findings: &mut Findings<'a>,
) -> Result<(), Error> {
    let (at, Metadata { brokers, topics }) = (document.at, document.parse()?);
    for Broker { id, name } in brokers {
        add_broker(findings, at, id, &name)?;
    }
    let ids = |replicas: Vec<Replica>| listed(at, replicas.iter().map(|it| it.id).collect());
    for Topic { topic, partitions } in topics {
        add_topic(findings, at, &topic, partitions.len())?;
        for Partition { partition, leader, replicas, isrs } in partitions {
            let leader = Some(leader).filter(|id| id.0 >= 0);
            let leadership = Some(Leadership { leader, isr: ids(isrs)? });
            findings.add_row(
                &topic,
                partition,
                Row { leadership, ..Row::new(at, ids(replicas)?) },
            )?;
        }
    }
    Ok(())
}

fn add_broker<'a>(
    findings: &mut Findings<'a>,
    at: Line<'a>,
    id: BrokerId,
    address: &str,
) -> Result<(), Error> {
    let (host, port) = host_and_port(address);
    findings.add_broker(id, findings::Broker { at, host, port, rack: None, is_live: true })
}

fn add_topic<'a>(
    findings: &mut Findings<'a>,
    at: Line<'a>,
    name: &str,
    count: usize,
) -> Result<(), Error> {
    if count == 0 {
        let case = format_args!("kcat found no partitions of {}", excerpt(name));
        findings.warnings.add(at, case, "Such topics are left out.");
        return Ok(());
    }
    findings.whole_topic(at, name, count).map(drop)
}

/// The list of brokers or of topics, each of which begins with its length.
pub(super) fn listing(reader: &mut Reader) -> Result<bool, Error> {
    let at = reader.at;
    let (count, noun, entry): (_, _, fn(&mut Reader) -> _) = match reader.line().split_once(' ') {
        Some((count, "brokers:")) => (count, "broker", broker_line),
        Some((count, "topics:")) => (count, "topic", topic_lines),
        _ => return Ok(false),
    };
    let Ok(count) = count.parse() else { return Ok(false) };
    reader.take_line();
    for found in 0..count {
        reader.skip_blank_lines();
        at.require(reader.line().starts_with(noun), || {
            format!("this list of {} ends after {found}. Is it cut off?", counted(count, noun))
        })?;
        entry(reader)?;
    }
    if noun == "broker" {
        reader.skip_blank_lines();
        let has_topics = reader.line().ends_with(" topics:");
        reader.at.require(has_topics, || "kcat's list of topics should begin here".to_owned())?;
    }
    Ok(true)
}

/// `broker 2 at broker-2:9092 (controller)`
fn broker_line(reader: &mut Reader) -> Result<(), Error> {
    let at = reader.at;
    match reader.take_line().split_whitespace().collect::<Vec<_>>()[..] {
        ["broker", id, "at", address, ..] => {
            add_broker(reader.findings, at, broker_id(at, id)?, address)
        }
        _ => Err(at.fault("this is not one of kcat's lines for a broker")),
    }
}

/// `topic "orders" with 1 partitions:`, and a line for each of those.
fn topic_lines(reader: &mut Reader) -> Result<(), Error> {
    let at = reader.at;
    let words: Vec<_> = reader.take_line().split_whitespace().collect();
    let ["topic", name, "with", count, ..] = words[..] else {
        return Err(at.fault("this is not one of kcat's lines for a topic"));
    };
    let name = name.trim_matches(['"', '“', '”']);
    add_topic(reader.findings, at, name, number(at, "the number of partitions", count)?)?;
    loop {
        reader.skip_blank_lines();
        if !reader.line().starts_with("partition") {
            return Ok(());
        }
        partition_line(reader, name)?;
    }
}

/// `partition 0, leader 1, replicas: 1,2, isrs: 1,2`, perhaps with an error after another comma.
fn partition_line(reader: &mut Reader, topic: &str) -> Result<(), Error> {
    let (at, line) = (reader.at, reader.take_line());
    let fields = || {
        let (index, rest) = line.strip_prefix("partition")?.split_once("leader")?;
        let (leader, rest) = rest.split_once("replicas:")?;
        let (replicas, rest) = rest.split_once("isrs:")?;
        let isr = rest.split("Broker:").next()?.split("Local:").next()?;
        Some([index, leader, replicas, isr].map(|field| field.trim().trim_end_matches(',')))
    };
    let [index, led_by, replicas, isr] =
        fields().ok_or_else(|| at.fault("this partition's line is not whole"))?;
    let leadership = Some(Leadership { leader: leader(at, led_by)?, isr: broker_ids(at, isr)? });
    let row = Row { leadership, ..Row::new(at, broker_ids(at, replicas)?) };
    reader.findings.add_row(topic, number(at, "the partition's number", index)?, row)
}
