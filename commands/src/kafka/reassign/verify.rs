//! `--verify`

use std::collections::BTreeMap;

use kdrill_sim::{BrokerId, ErrorKind, PartitionState, TopicPartition};

use super::dir_moves::ReplicaDirs;
use super::options::PRESERVE_THROTTLES;
use super::plan::Replica;
use super::{ReassignCall, traps};
use crate::kafka::failure::Outcome;
use crate::kafka::java::{Exception, hash_set, joined};

impl ReassignCall<'_> {
    pub(super) async fn verify(&self) -> Outcome {
        let plan = self.parse_plan(&self.plan_text().await?)?;
        let (targets, moves) = (plan.assignment(), self.moves().await?);
        let names = hash_set(plan.topics());
        let mut topics = BTreeMap::new();
        for (name, found) in names.iter().zip(self.admin.describe_topics(&names).await) {
            match found {
                Ok(topic) => topics.insert(*name, topic.partitions),
                Err(error) if error.is(ErrorKind::UnknownTopicOrPartition) => None,
                Err(error) => return Err(error.awaited().into()),
            };
        }

        let mut report = vec!["Status of partition reassignment:".to_owned()];
        for (partition, target) in &targets {
            let replicas = replicas(topics.get(&partition.topic), partition)?;
            report.push(if moves.contains_key(partition) {
                format!("Reassignment of partition {partition} is still in progress.")
            } else if replicas == target {
                format!("Reassignment of partition {partition} is completed.")
            } else {
                format!(
                    "There is no active reassignment of partition {partition}, but replica set is {} \
                     rather than {}.",
                    joined(replicas, ","),
                    joined(target, ",")
                )
            });
        }
        self.jvm.println(report.join("\n"));

        let dirs = self.planned_dirs(&plan).await?;
        let report =
            dirs.iter().map(|(replica, dirs)| dir_status(replica, dirs, &plan.dirs[replica]));
        self.jvm.println(joined(report, "\n"));
        if !moves.is_empty() {
            traps::verified_too_early(self.jvm, moves.keys().any(|it| targets.contains_key(it)));
        } else if dirs.values().all(ReplicaDirs::is_settled) && !self.args.has(PRESERVE_THROTTLES) {
            self.clear_throttles(&plan).await?;
        }
        Ok(())
    }
}

/// A partition that does not exist has no replicas. Kafka's bounds check is off by one, so the
/// first number past the end is a crash.
fn replicas<'a>(
    topic: Option<&'a Vec<PartitionState>>,
    partition: &TopicPartition,
) -> Result<&'a [BrokerId], Exception> {
    let index = partition.partition.0;
    let Some(states) = topic.filter(|states| i64::from(index) <= states.len() as i64) else {
        return Ok(&[]);
    };
    let state = usize::try_from(index).ok().and_then(|index| states.get(index));
    state.map(|state| &state.replicas[..]).ok_or_else(|| {
        let message = format!("Index {index} out of bounds for length {}", states.len());
        Exception::new("java.lang.IndexOutOfBoundsException", message)
    })
}

fn dir_status(replica: &Replica, dirs: &ReplicaDirs, target: &str) -> String {
    let Replica { partition, broker } = replica;
    match (&dirs.current, &dirs.future) {
        (None, _) => format!(
            "Partition {partition} is not found in any live log dir on broker {broker}. There is \
             likely an offline log directory on the broker."
        ),
        (Some(current), None) if current == target => {
            format!("Reassignment of replica {replica} completed successfully.")
        }
        (Some(current), None) => format!(
            "Partition {partition} on broker {broker} is not being moved from log dir {current} to {target}."
        ),
        (_, Some(future)) if future == target => {
            format!("Reassignment of replica {replica} is still in progress.")
        }
        (_, Some(future)) => format!(
            "Partition {partition} on broker {broker} is being moved to log dir {future} instead of {target}."
        ),
    }
}
