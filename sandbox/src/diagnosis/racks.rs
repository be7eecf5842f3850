//! Partitions on fewer racks than they could be.

use std::collections::BTreeSet;

use kdrill_sim::{Cluster, PartitionView, RegistrationState, Severity};

use super::{Finding, named};
use crate::words::ids;

/// A partition that is moving is judged by where it is going.
pub(crate) fn narrow(cluster: &Cluster) -> impl Iterator<Item = PartitionView<'_>> {
    let usable = cluster
        .brokers()
        .filter(|it| it.standing() != RegistrationState::Unregistered && !it.is_destroyed());
    let usable: Vec<_> = usable.collect();
    // Rack spread means nothing unless every broker has a rack.
    let racks: Option<BTreeSet<_>> = usable.iter().map(|broker| broker.rack()).collect();
    let available = racks.map_or(0, |racks| racks.len());
    cluster.partitions().filter(move |partition| {
        available > 1 && {
            let target = partition.state().target();
            cluster.rack_count(&target) < available.min(target.len())
        }
    })
}

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    let partitions: Vec<_> = narrow(cluster).collect();
    let Some(first) = partitions.first() else { return Vec::new() };
    let target = first.state().target();
    let racks: Vec<_> = target.iter().filter_map(|id| cluster.broker(*id)?.rack()).collect();
    let text = format!(
        "One rack's outage would take several replicas of {}: brokers {} of {} are in {}.",
        named(&partitions),
        ids(&target),
        first.name(),
        racks.join(", ")
    );
    let help = "Kafka spreads replicas only when it places them itself. Move one of those that \
                share a rack to a rack that has none.";
    vec![Finding::new(Severity::Warning, text, help).about(&partitions)]
}
