//! Readers for the fields that have rules. They refuse a value as it is read, because only then
//! does the parser know its line.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use kdrill_sim::spec::Deployment;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Action, Step};
use crate::built_in;
use crate::data_file::VERSION;

const MAX_STEPS: usize = 200;
const MAX_WAIT_SECONDS: u64 = 30 * 24 * 3600;

pub(super) fn id<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let valid = |id: &String| !id.is_empty() && id.chars().all(allowed);
    require(field, valid, "an id is made of lower-case letters, digits and hyphens")
}

pub(super) fn https<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    require(field, |url: &String| url.starts_with("https://"), "a link must begin with https://")
}

pub(super) fn steps<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<Step>, D::Error> {
    let valid = |steps: &Vec<Step>| (1..=MAX_STEPS).contains(&steps.len());
    require(field, valid, &format!("a walkthrough has 1 to {MAX_STEPS} steps"))
}

pub(super) fn seconds<'de, D: Deserializer<'de>>(field: D) -> Result<Duration, D::Error> {
    let rule = format!("a wait is at most {MAX_WAIT_SECONDS} seconds");
    require(field, |&seconds| seconds <= MAX_WAIT_SECONDS, &rule).map(Duration::from_secs)
}

pub(super) fn cluster<'de, D: Deserializer<'de>>(field: D) -> Result<Deployment, D::Error> {
    let valid = |it: &TextOrTable<Deployment>| it.0.cluster.version == VERSION;
    require(field, valid, &format!("the cluster's version must be {VERSION}")).map(|it| it.0)
}

pub(super) fn actions<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<Action>, D::Error> {
    let actions = Vec::deserialize(field)?.into_iter();
    let tidy = |TextOrTable(Action { command, fails })| Action {
        command: command.trim().replace("\r\n", "\n"),
        fails,
    };
    Ok(actions.map(tidy).collect())
}

fn require<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
    valid: impl Fn(&T) -> bool,
    rule: &str,
) -> Result<T, D::Error> {
    Some(T::deserialize(field)?).filter(valid).ok_or_else(|| D::Error::custom(rule))
}

/// A table that can also be written as a string.
trait Shorthand: Sized {
    const EXPECTED: &str;

    fn expand(text: &str) -> Result<Self, crate::Error>;
}

impl Shorthand for Deployment {
    const EXPECTED: &str = "the name of a built-in cluster, or a table";

    fn expand(name: &str) -> Result<Self, crate::Error> {
        built_in::cluster(name)
    }
}

impl Shorthand for Action {
    const EXPECTED: &str = "a command, or { run = \"a command\", fails = true }";

    fn expand(command: &str) -> Result<Self, crate::Error> {
        Ok(Self { command: command.to_owned(), fails: false })
    }
}

/// Unlike an untagged enum, this keeps the line and the wording of a mistake inside the table.
struct TextOrTable<T>(T);

impl<'de, T: Shorthand + Deserialize<'de>> Deserialize<'de> for TextOrTable<T> {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        field.deserialize_any(Either(PhantomData)).map(Self)
    }
}

struct Either<T>(PhantomData<T>);

impl<'de, T: Shorthand + Deserialize<'de>> Visitor<'de> for Either<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        T::expand(text).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table))
    }
}
