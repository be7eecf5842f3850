//! The clusters and scenarios under `fixtures/`, which `build.rs` lists.

use kdrill_sim::spec::Deployment;

use crate::{Error, data_file};

/// Names and contents.
type Files = &'static [(&'static str, &'static str)];
const CLUSTERS: Files = include!(concat!(env!("OUT_DIR"), "/clusters.rs"));
pub(crate) const SCENARIOS: Files = include!(concat!(env!("OUT_DIR"), "/scenarios.rs"));

/// The names of the built-in clusters.
pub fn clusters() -> impl Iterator<Item = &'static str> {
    CLUSTERS.iter().map(|(name, _)| *name)
}

pub(crate) fn cluster(name: &str) -> Result<Deployment, Error> {
    let unknown = || Error::UnknownCluster {
        name: name.to_owned(),
        known: clusters().collect::<Vec<_>>().join(", "),
    };
    let (_, text) = CLUSTERS.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?;
    data_file::read(text).map_err(Error::ClusterFile)
}
