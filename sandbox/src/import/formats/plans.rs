//! What `kafka-reassign-partitions` prints, and the plans that it reads.

use kdrill_shell::fs::base_name;
use kdrill_sim::{BrokerId, TopicPartition};
use serde::Deserialize;

use super::json::{Document, Heading};
use super::{Reader, broker_ids, listed, number};
use crate::Error;
use crate::import::PlanFile;
use crate::import::findings::{Findings, Plan, Row};
use crate::import::survey::Move;

#[derive(Deserialize)]
struct Assignment {
    partitions: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    topic: String,
    partition: u32,
    replicas: Vec<BrokerId>,
}

pub(super) fn read<'a>(
    document: &Document<'_, 'a>,
    heading: Option<Heading>,
    findings: &mut Findings<'a>,
) -> Result<(), Error> {
    if heading == Some(Heading::Current) {
        return take_as_the_cluster(document, findings);
    }
    document.parse::<Assignment>()?;
    let (at, text) = (document.at, format!("{}\n", document.text));
    findings.plans.push(Plan { at, text, is_proposed: heading == Some(Heading::Proposed) });
    Ok(())
}

fn take_as_the_cluster<'a>(
    document: &Document<'_, 'a>,
    findings: &mut Findings<'a>,
) -> Result<(), Error> {
    let at = document.at;
    for Entry { topic, partition, replicas } in document.parse::<Assignment>()?.partitions {
        findings.topic(at, &topic)?.is_assigned = true;
        findings.add_row(&topic, partition, Row::new(at, listed(at, replicas)?))?;
    }
    Ok(())
}

/// An assignment with no heading is a plan, unless nothing else describes the cluster.
pub(in crate::import) fn settle_plans(findings: &mut Findings) -> Result<Vec<PlanFile>, Error> {
    let mut plans = std::mem::take(&mut findings.plans);
    if findings.topics.is_empty()
        && let Some(first) = plans.iter().position(|plan| !plan.is_proposed)
    {
        let Plan { at, text, .. } = plans.remove(first);
        take_as_the_cluster(&Document::new(at, &text), findings)?;
    }
    let mut files: Vec<PlanFile> = Vec::new();
    for Plan { at, text, .. } in plans {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let stem = base_name(at.file).strip_suffix(".json");
        let stem = stem.filter(|stem| stem.chars().all(is_plain)).unwrap_or("plan");
        let mut name = format!("{stem}.json");
        if files.iter().any(|file| file.name == name) {
            name = format!("{stem}-{}.json", files.len() + 1);
        }
        files.push(PlanFile { name, text });
    }
    Ok(files)
}

/// A line of `--list`: `orders-1: replicas: 4,2,3,1. adding: 4. removing: 1.`
pub(super) fn move_in_flight(reader: &mut Reader) -> Result<bool, Error> {
    let (at, line) = (reader.at, reader.line());
    if line == "No partition reassignments found." {
        reader.take_line();
        return Ok(true);
    }
    let Some((name, lists)) = line.split_once(": replicas:") else { return Ok(false) };
    if !name.contains('-') || name.contains(' ') {
        return Ok(false);
    }
    let list = |label| {
        let after = lists.split_once(label).map_or("", |(_, after)| after);
        broker_ids(at, after.split('.').next().unwrap_or(after))
    };
    let moving = Move { adding: list("adding:")?, removing: list("removing:")? };
    at.require(lists.ends_with('.'), || "this move's line is cut off".to_owned())?;
    let moving = (moving != Move::default()).then(|| Box::new(moving));
    let row = Row { moving, ..Row::new(at, list("")?) };
    let TopicPartition { topic, partition } = number(at, "the name of a partition", name)?;
    reader.findings.add_row(&topic, partition.0.cast_unsigned(), row)?;
    reader.take_line();
    Ok(true)
}
