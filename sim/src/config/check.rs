//! The checks on a set of dynamic configs that need no metadata.

use super::catalogue::{self, Definition, UpdateMode};
use super::{CORDONED_DIRS, Properties, cordoned_dirs};
use crate::{ApiError, ErrorKind};

/// Checks the names and values of a topic's configs, as both the tool and the controller do
/// (`LogConfig.validate`).
pub fn check_topic_config(overrides: &Properties) -> Result<(), ApiError> {
    let invalid = |message| ErrorKind::InvalidConfiguration.saying(message);
    if let Some(name) = overrides.keys().find(|name| catalogue::topic(name).is_none()) {
        return Err(invalid(format!("Unknown topic config name: {name}")));
    }
    for config in catalogue::TOPIC.iter() {
        overrides.get(config.name).map(|raw| config.parse(raw)).transpose().map_err(invalid)?;
    }
    let lag = |name| overrides.get(name).and_then(|lag| lag.trim().parse::<i64>().ok());
    match (lag("min.compaction.lag.ms"), lag("max.compaction.lag.ms")) {
        (Some(min), Some(max)) if min > max => Err(invalid(format!(
            "conflict topic config setting min.compaction.lag.ms ({min}) > max.compaction.lag.ms ({max})"
        ))),
        _ => Ok(()),
    }
}

/// Checks the dynamic configs of a broker with these log dirs (`DynamicBrokerConfig.validate`).
pub(crate) fn check_broker_config(configs: &Properties, log_dirs: &[&str]) -> Result<(), ApiError> {
    check_dynamic(configs)?;
    check_cordons(configs, log_dirs).map_err(invalid_request)
}

/// `KafkaConfig.validateCordonedLogDirs`
pub(super) fn check_cordons(configs: &Properties, log_dirs: &[&str]) -> Result<(), String> {
    let cordoned: Vec<&str> = cordoned_dirs(configs).collect();
    let is_unknown = |item: &&str| *item != "*" && !log_dirs.contains(item);
    let unknown: Vec<&str> = cordoned.iter().copied().filter(is_unknown).collect();
    if cordoned.contains(&"*") && cordoned.len() > 1 {
        Err(format!(
            "requirement failed: When {CORDONED_DIRS} is set to *, it must not contain other values"
        ))
    } else if !unknown.is_empty() {
        Err(format!(
            "requirement failed: All entries in {CORDONED_DIRS} must be present in log.dirs or log.dir. Missing entries : {}",
            unknown.join(", ")
        ))
    } else {
        Ok(())
    }
}

/// Checks the dynamic defaults for all brokers.
pub(crate) fn check_broker_defaults(configs: &Properties) -> Result<(), ApiError> {
    check_dynamic(configs)?;
    let complaint =
        "Cannot update these configs at default cluster level, broker id must be specified";
    refuse_any(configs, UpdateMode::PerBroker, complaint)
}

fn check_dynamic(configs: &Properties) -> Result<(), ApiError> {
    refuse_any(configs, UpdateMode::ReadOnly, "Cannot update these configs dynamically")?;
    known(configs)
        .try_for_each(|(config, raw)| config.parse(raw).map(drop))
        .map_err(invalid_request)
}

fn refuse_any(configs: &Properties, mode: UpdateMode, complaint: &str) -> Result<(), ApiError> {
    let of_mode = known(configs).filter(|(config, _)| config.update_mode() == mode);
    let names: Vec<&str> = of_mode.map(|(config, _)| config.name).collect();
    match names.is_empty() {
        true => Ok(()),
        false => Err(invalid_request(format!("{complaint}: [{}]", names.join(", ")))),
    }
}

/// A broker takes any name that it does not know, since a plug-in might.
fn known(configs: &Properties) -> impl Iterator<Item = (&'static Definition, &String)> {
    configs.iter().filter_map(|(name, raw)| Some((catalogue::broker(name)?, raw)))
}

fn invalid_request(message: String) -> ApiError {
    ErrorKind::InvalidRequest.saying(message)
}
