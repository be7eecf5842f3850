//! What is wrong with a cluster and what would help. `why`, the side panel and `check` share this.
//!
//! Unlike Kafka's tools it looks straight at the model. Commands in its sentences are in backticks.

mod applications;
pub(crate) mod boot;
pub(crate) mod brokers;
pub(crate) mod clients;
mod copies;
pub(crate) mod disks;
mod explain;
mod leaders;
mod machines;
pub(crate) mod quorum;
pub(crate) mod racks;
pub(crate) mod throttles;
mod trial;
mod way_out;
mod why;

use std::cmp::Reverse;

use kdrill_sim::{
    BrokerId, ByteRate, Cause, Cluster, Event, PartitionView, Severity, TopicPartition,
};

pub(crate) use self::why::command;
use crate::words::{clock, counted, listed, span};

/// One thing that is wrong, or under way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub text: String,
    /// What would help. Empty if there is only waiting to do.
    pub help: String,
    brokers: Vec<BrokerId>,
    partitions: Vec<TopicPartition>,
    /// It sums up copies, of which a partition's own facts say more.
    is_summary: bool,
    /// A throttle sets the pace of a move.
    is_throttled_move: bool,
    /// A throttle keeps a move from gaining, and would not if it were above this.
    needed_throttle: Option<ByteRate>,
}

impl Finding {
    fn new(severity: Severity, text: String, help: impl Into<String>) -> Self {
        let (brokers, partitions) = Default::default();
        Self {
            severity,
            text,
            help: help.into(),
            brokers,
            partitions,
            is_summary: false,
            is_throttled_move: false,
            needed_throttle: None,
        }
    }

    fn on(self, brokers: impl IntoIterator<Item = BrokerId>) -> Self {
        Self { brokers: brokers.into_iter().collect(), ..self }
    }

    fn about(self, partitions: &[PartitionView<'_>]) -> Self {
        Self { partitions: partitions.iter().map(|it| it.name()).collect(), ..self }
    }
}

/// The worst first, and causes before their effects.
pub(crate) fn diagnose(cluster: &Cluster) -> Vec<Finding> {
    let checks = [
        quorum::lost_metadata,
        quorum::findings,
        leaders::offline,
        boot::findings,
        machines::findings,
        brokers::out_of_service,
        disks::findings,
        disks::dead_cleaners,
        copies::deadlocks,
        copies::findings,
        clients::findings,
        applications::findings,
        throttles::findings,
        throttles::unreadable_lists,
        racks::findings,
        leaders::findings,
    ];
    let mut findings: Vec<_> = checks.into_iter().flat_map(|check| check(cluster)).collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

/// `orders-0 and orders-1`, or for many, `7 partitions (orders-0, ...)`.
fn named(partitions: &[PartitionView<'_>]) -> String {
    match partitions {
        [first, _, _, _, ..] => {
            // One of the user's own partitions says more than one of Kafka's.
            let example =
                partitions.iter().find(|it| !it.topic().starts_with("__")).unwrap_or(first);
            format!("{} ({}, ...)", counted(partitions.len(), "partition"), example.name())
        }
        _ => listed(partitions.iter().map(|it| it.name())).unwrap_or_default(),
    }
}

/// A cause, for a sentence about the past.
fn past(cause: Cause) -> String {
    match cause {
        Cause::Shutdown(id) => format!("broker {id} shut down"),
        cause => cause.to_string(),
    }
}

/// `at 09:00:12, 3 min 5 s ago`
fn when(cluster: &Cluster, event: &Event) -> String {
    format!("at {}, {} ago", clock(event.at), span(cluster.now().since(event.at)))
}
