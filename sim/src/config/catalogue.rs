//! The configs that Kafka 4.3.1 knows, with their types and defaults.

use std::sync::LazyLock;

/// A row of one of the two tables, which are sorted by name.
#[derive(Debug)]
pub(super) struct Definition {
    pub name: &'static str,
    pub kind: &'static str,
    pub default: Option<&'static str>,
    /// `-`, a range such as `1..`, choices such as `a|b`, or `replicas`.
    pub valid: &'static str,
    /// Listed only where someone has set it.
    pub hidden: bool,
    last_column: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UpdateMode {
    ReadOnly,
    PerBroker,
    ClusterWide,
}

pub(super) static TOPIC: LazyLock<Vec<Definition>> =
    LazyLock::new(|| read(include_str!("topic_configs.tsv")));
pub(super) static BROKER: LazyLock<Vec<Definition>> =
    LazyLock::new(|| read(include_str!("broker_configs.tsv")));

fn read(table: &'static str) -> Vec<Definition> {
    let definition = |row: &'static str| {
        // For cells this short, an array is a faster pattern than a `char`.
        let mut cells = row.split(['\t']);
        Some(Definition {
            name: cells.next()?,
            kind: cells.next()?,
            default: Some(cells.next()?).filter(|&default| default != "null"),
            valid: cells.next()?,
            hidden: cells.next()? == "hidden",
            last_column: cells.next()?,
        })
    };
    table.lines().skip(1).filter_map(definition).collect()
}

fn find(table: &'static [Definition], name: &str) -> Option<&'static Definition> {
    table.binary_search_by_key(&name, |definition| definition.name).ok().map(|i| &table[i])
}

pub(super) fn topic(name: &str) -> Option<&'static Definition> {
    find(&TOPIC, name)
}

pub(super) fn broker(name: &str) -> Option<&'static Definition> {
    find(&BROKER, name)
}

/// The configs that a topic can have, sorted.
pub fn topic_config_names() -> impl Iterator<Item = &'static str> {
    TOPIC.iter().filter(|definition| !definition.hidden).map(|definition| definition.name)
}

/// The broker configs that can be changed at run time, sorted.
pub fn broker_config_names() -> impl Iterator<Item = &'static str> {
    let dynamic = BROKER.iter().filter(|config| config.update_mode() != UpdateMode::ReadOnly);
    dynamic.map(|definition| definition.name)
}

impl Definition {
    /// For a topic config, the broker config that gives its default.
    pub(super) fn broker_synonym(&self) -> Option<&'static str> {
        Some(self.last_column).filter(|&name| name != "-")
    }

    pub(super) fn update_mode(&self) -> UpdateMode {
        match self.last_column {
            "per-broker" => UpdateMode::PerBroker,
            "cluster-wide" => UpdateMode::ClusterWide,
            _ => UpdateMode::ReadOnly,
        }
    }
}

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;

/// Broker configs that set one thing in different units, strongest first, each with the factor
/// that turns it into the first.
const FAMILIES: [&[(&str, i64)]; 4] = [
    &[("log.roll.ms", 1), ("log.roll.hours", HOUR)],
    &[("log.roll.jitter.ms", 1), ("log.roll.jitter.hours", HOUR)],
    &[("log.retention.ms", 1), ("log.retention.minutes", MINUTE), ("log.retention.hours", HOUR)],
    &[("log.flush.interval.ms", 1), ("log.flush.scheduler.interval.ms", 1)],
];

pub(super) fn family(name: &str) -> Option<&'static [(&'static str, i64)]> {
    FAMILIES.into_iter().find(|family| family.iter().any(|&(member, _)| member == name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_whole_sorted_and_has_a_valid_default() {
        let tables = [
            (&TOPIC, include_str!("topic_configs.tsv")),
            (&BROKER, include_str!("broker_configs.tsv")),
        ];
        for (definitions, text) in tables {
            assert_eq!(definitions.len(), text.lines().count() - 1);
            assert!(definitions.is_sorted_by_key(|definition| definition.name));
            for definition in definitions.iter() {
                if let Some(default) = definition.default {
                    assert_eq!(definition.parse(default).as_deref(), Ok(default));
                }
            }
        }
    }
}
