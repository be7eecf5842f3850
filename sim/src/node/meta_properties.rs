//! `meta.properties`, which ties a log dir to one node of one cluster, and the checks on it.

use std::collections::BTreeMap;

use crate::config::parse_properties;
use crate::{BrokerId, ClusterId, ServerError, Uuid};

pub const META_PROPERTIES: &str = "meta.properties";

/// Kafka's `MetaProperties`, of version 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MetaProperties {
    pub cluster_id: ClusterId,
    pub node_id: BrokerId,
    /// A node that finds none makes one as it starts.
    pub directory_id: Option<Uuid>,
}

impl MetaProperties {
    /// The error is the reason why Kafka cannot read the file (`MetaProperties.Builder`).
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let lines = parse_properties(bytes).map_err(|error| error.message)?;
        let line = |name: &str| lines.get(name).ok_or_else(|| format!("Failed to find {name}"));
        if line("version")? != "1" {
            return Err(format!("Unknown meta.properties version number {}", line("version")?));
        }
        let directory_id = lines.get("directory.id").cloned().map(Uuid::try_from).transpose();
        Ok(Self {
            cluster_id: ClusterId::new(line("cluster.id")?),
            node_id: line("node.id")?
                .parse()
                .map_err(|_| "Unable to read node.id as a base-10 number.")?,
            directory_id: directory_id.map_err(|_| "Unable to read directory.id as a Uuid.")?,
        })
    }

    /// In the order in which Kafka writes them.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let mut lines = vec![("node.id", self.node_id.to_string())];
        lines.extend(self.directory_id.map(|id| ("directory.id", id.to_string())));
        lines.extend([("version", "1".to_owned()), ("cluster.id", self.cluster_id.to_string())]);
        lines
    }
}

/// Checks that the formatted dirs, sorted by path, are those of one node of one cluster
/// (`MetaPropertiesEnsemble.verify`).
pub(super) fn verify(
    dirs: &[(&str, MetaProperties)],
    cluster_id: Option<&ClusterId>,
    node_id: BrokerId,
) -> Result<(), ServerError> {
    let mut seen = BTreeMap::new();
    for (dir, meta) in dirs {
        let (path, expected) =
            (format!("{dir}/{META_PROPERTIES}"), cluster_id.unwrap_or(&dirs[0].1.cluster_id));
        let twin = meta.directory_id.and_then(|id| Some((id, seen.insert(id, dir)?)));
        return Err(ServerError::runtime(if meta.cluster_id != *expected {
            format!(
                "Invalid cluster.id in: {path}. Expected {expected}, but read {}",
                meta.cluster_id
            )
        } else if meta.node_id != node_id {
            format!(
                "Stored node id {} doesn't match previous node id {node_id} in {path}. If you moved your data, make sure your configured node id matches. If you intend to create a new node, you should remove all data in your data directories.",
                meta.node_id
            )
        } else if let Some((id, other)) = twin {
            format!(
                "Duplicate directory ID Optional[{id}] found. It was the ID of {other}, but also of {dir}"
            )
        } else {
            continue;
        }));
    }
    Ok(())
}
