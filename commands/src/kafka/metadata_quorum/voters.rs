//! `kafka-metadata-quorum add-controller` and `remove-controller`

use kdrill_shell::fs::join;
use kdrill_sim::{Address, BrokerId, Listener, META_PROPERTIES, MetaProperties, Uuid, Voter};

use crate::kafka::client::{AdminClient, Settings};
use crate::kafka::failure::Outcome;
use crate::kafka::java::{Exception, joined, parse_number, parse_uuid};
use crate::kafka::jvm::Jvm;

fn invalid(problem: &str) -> Exception {
    Exception::terse(format!("{problem}. Is this a valid controller configuration file?"))
}

/// The tool finds out whom to add from a controller's config, and from its disk on this host.
pub(super) async fn add(
    jvm: &Jvm,
    admin: &AdminClient<'_>,
    config: &Settings,
    is_dry: bool,
) -> Outcome {
    let (id, directory_id, listeners) =
        (node_id(config)?, directory_id(jvm, config)?, listeners(config)?);
    if !is_dry {
        let voter = Voter::new(id, Some(directory_id), listeners[0].clone());
        admin.call("addRaftVoter", |admin| admin.add_voter(voter.clone())).await?;
    }
    let (verb, endpoints) =
        (if is_dry { "DRY RUN of adding" } else { "Added" }, joined(listeners, ", "));
    jvm.println(format_args!(
        "{verb} controller {id} with directory id {directory_id} and endpoints: {endpoints}"
    ));
    Ok(())
}

fn node_id(config: &Settings) -> Result<BrokerId, Exception> {
    let id =
        config.get("node.id").ok_or_else(|| invalid("node.id not found in configuration file"))?;
    let id = BrokerId(parse_number(id)?);
    if id.0 < 0 {
        Err(invalid("node.id was negative in configuration file"))
    } else if !config.get("process.roles").is_some_and(|roles| roles.contains("controller")) {
        Err(invalid("process.roles did not contain 'controller' in configuration file"))
    } else {
        Ok(id)
    }
}

fn directory_id(jvm: &Jvm, config: &Settings) -> Result<Uuid, Exception> {
    let dir =
        config.get("metadata.log.dir").or_else(|| config.get("log.dirs")?.trim().split(',').next());
    let dir = dir.ok_or_else(|| invalid("Neither metadata.log.dir nor log.dirs were found"))?;
    let file = jvm.cx.files().read(&join(dir, META_PROPERTIES)).ok();
    let Some(meta) = file.and_then(|bytes| MetaProperties::parse(&bytes).ok()) else {
        jvm.note("`add-controller` reads the new controller's disk, so run it on that host, after `kafka-storage.sh format`.");
        return Err(Exception::terse(format!("Unable to read meta.properties from {dir}")));
    };
    meta.directory_id.ok_or_else(|| Exception::terse(format!("No directory id found in {dir}")))
}

/// There is at least one. An advertised address counts before the bound one.
fn listeners(config: &Settings) -> Outcome<Vec<Listener>> {
    let parse = |key| Listener::parse_all(config.get(key).unwrap_or_default());
    let all = [parse("listeners")?, parse("advertised.listeners")?].concat();
    let names = config
        .get("controller.listener.names")
        .ok_or_else(|| invalid("controller.listener.names was not found"))?;
    let find = |name: &str| {
        let name = name.to_uppercase();
        let unknown = || {
            Exception::terse(format!(
                "Cannot find information about controller listener name: {name}"
            ))
        };
        let Address { host, port, .. } =
            &all.iter().rfind(|it| it.name == name).ok_or_else(unknown)?.address;
        Ok(Listener::new(
            &name,
            Address::new(if host.is_empty() { "localhost" } else { host }, *port),
        ))
    };
    names.split(',').map(find).collect()
}

pub(super) async fn remove(
    jvm: &Jvm,
    admin: &AdminClient<'_>,
    id: BrokerId,
    directory: &str,
    is_dry: bool,
) -> Outcome {
    if id.0 < 0 {
        return Err(Exception::terse(format!("Invalid negative --controller-id: {id}")).into());
    }
    let directory_id = parse_uuid(directory).map_err(|why| {
        Exception::terse(format!("Failed to parse --controller-directory-id: {}", why.message()))
    })?;
    if !is_dry {
        admin.call("removeRaftVoter", |admin| admin.remove_voter(id, directory_id)).await?;
    }
    let verb = if is_dry { "DRY RUN of removing" } else { "Removed" };
    jvm.println(format_args!("{verb}  KRaft controller {id} with directory id {directory_id}"));
    Ok(())
}
