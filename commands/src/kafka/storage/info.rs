//! `kafka-storage info`

use kdrill_shell::fs::join;
use kdrill_sim::{META_PROPERTIES, MetaProperties, NodeConfig};

use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::joined;
use crate::kafka::jvm::Jvm;

pub(super) fn run(jvm: &Jvm, config: &NodeConfig) -> Outcome {
    let (mut found, mut problems, mut first) = (Vec::new(), Vec::new(), None);
    for dir in config.directories() {
        match jvm.cx.files().metadata(dir) {
            Err(_) => problems.push(format!("{dir} does not exist")),
            Ok(metadata) if !metadata.is_dir() => {
                problems.push(format!("{dir} is not a directory"))
            }
            Ok(_) => {
                found.push(dir.to_owned());
                problems.extend(check(jvm, dir, &mut first).err());
            }
        }
    }
    print_list(jvm, ["log directory", "log directories"], &found);
    if let Some(meta) = first {
        let mut lines = meta.lines();
        lines.sort();
        let lines = joined(lines.iter().map(|(name, value)| format!("{name}={value}")), ", ");
        jvm.println(format_args!("Found metadata: {{{lines}}}\n"));
    }
    print_list(jvm, ["problem", "problems"], &problems);
    if problems.is_empty() { Ok(()) } else { Err(Failure::Exit(1)) }
}

/// Compares a dir's `meta.properties` with the `first` that could be read.
fn check(jvm: &Jvm, dir: &str, first: &mut Option<MetaProperties>) -> Result<(), String> {
    let path = join(dir, META_PROPERTIES);
    let bytes = jvm.cx.files().read(&path).map_err(|_| format!("{dir} is not formatted."))?;
    let meta = MetaProperties::parse(&bytes).map_err(|why| {
        jvm.println(format_args!("java.lang.RuntimeException: {why}"));
        format!("Error loading {path}: {why}")
    })?;
    let first = first.get_or_insert_with(|| meta.clone());
    let mismatch = |what| Err(format!("Mismatched {what} IDs between storage directories."));
    if first.cluster_id != meta.cluster_id {
        mismatch("cluster")
    } else if first.node_id != meta.node_id {
        mismatch("node")
    } else {
        Ok(())
    }
}

fn print_list(jvm: &Jvm, [one, several]: [&str; 2], items: &[String]) {
    if !items.is_empty() {
        let title = if items.len() == 1 { one } else { several };
        jvm.println(format_args!("Found {title}:\n  {}\n", items.join("\n  ")));
    }
}
