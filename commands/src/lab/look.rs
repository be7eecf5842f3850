//! The verbs of `lab` that only look.

use std::collections::BTreeMap;

use kdrill_sim::{BrokerId, Cluster, QuorumRole};

use crate::Context;
use crate::host::listed_nodes;

pub(super) fn hosts(cluster: &Cluster) -> String {
    let rows = listed_nodes(cluster).map(|node| {
        let standing = cluster.broker(node.id()).map(|broker| broker.standing().to_string());
        let role = node.quorum_role().map(|role| match role {
            QuorumRole::Leader => "active controller".to_owned(),
            QuorumRole::Absent => "controller".to_owned(),
            other => format!("controller ({other})"),
        });
        let state = standing.into_iter().chain(role).collect::<Vec<_>>().join(", ");
        let rack = node.rack().unwrap_or("-").to_owned();
        [node.host().to_owned(), node.id().to_string(), rack, node.process().to_string(), state]
    });
    let heading = ["HOST", "ID", "RACK", "PROCESS", "STATE"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0) + 2;
    let widths = [0, 1, 2, 3].map(width);
    let line = |[cells @ .., last]: &[String; 5]| {
        let padded = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        format!("{}{last}\n", padded.collect::<String>())
    };
    rows.iter().map(line).collect()
}

/// Counts by the replica lists, so a dead broker shows for as long as any names it.
pub(super) fn distribution(cluster: &Cluster) -> String {
    let listed = cluster.brokers().filter(|broker| broker.standing().is_listed());
    let mut counts: BTreeMap<BrokerId, (u64, u64)> = listed.map(|it| (it.id(), (0, 0))).collect();
    for state in cluster.partitions().map(|partition| partition.state()) {
        for id in &state.replicas {
            let (replicas, leaders) = counts.entry(*id).or_default();
            *replicas += 1;
            *leaders += u64::from(state.leader == Some(*id));
        }
    }
    let line =
        |(id, (replicas, leaders))| format!("broker {id} replicas={replicas} leaders={leaders}\n");
    counts.into_iter().map(line).collect()
}

/// The command line that lists under-replicated partitions.
pub(super) fn under_replicated(cx: &Context) -> [String; 5] {
    let servers = crate::network::bootstrap_servers(&cx.cluster());
    let tool = format!("{}/bin/kafka-topics.sh", crate::host::KAFKA_HOME);
    [&tool, "--bootstrap-server", &servers, "--describe", "--under-replicated-partitions"]
        .map(String::from)
}
