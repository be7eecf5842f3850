//! Client quotas. All kinds are stored; `producer_byte_rate` is the one that takes effect.

use std::fmt;
use std::time::Duration;

use crate::{ApiError, BrokerId, ByteRate, Bytes, Cause, Cluster, ErrorKind, EventKind};

const PRODUCER_RATE: &str = "producer_byte_rate";
/// Who a client is on a listener without authentication.
const ANONYMOUS: &str = "ANONYMOUS";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QuotaName {
    Default,
    Named(String),
}

/// Whom a quota is for: a user, a client id, a user's client id, or an address.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct QuotaEntity {
    pub user: Option<QuotaName>,
    pub client_id: Option<QuotaName>,
    pub ip: Option<QuotaName>,
}

impl fmt::Display for QuotaEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            [("user-principal", &self.user), ("client-id", &self.client_id), ("ip", &self.ip)];
        let words = parts.into_iter().filter_map(|(kind, name)| {
            Some(match name.as_ref()? {
                QuotaName::Default => format!("the default {kind}"),
                QuotaName::Named(name) => format!("{kind} '{name}'"),
            })
        });
        f.write_str(&words.collect::<Vec<_>>().join(", "))
    }
}

fn check(entity: &QuotaEntity, name: &str, value: Option<f64>) -> Result<(), ApiError> {
    let whole_number = match (name, &entity.ip) {
        (PRODUCER_RATE | "consumer_byte_rate", None) | ("connection_creation_rate", Some(_)) => {
            Some(true)
        }
        ("request_percentage" | "controller_mutation_rate", None) => Some(false),
        _ => None,
    };
    let fault = match (whole_number, value) {
        (_, None) => return Ok(()),
        (None, _) => format!("Invalid configuration key {name}"),
        (_, Some(value)) if value.is_nan() || value <= 0.0 => {
            format!("Quota {name} must be greater than 0")
        }
        (Some(true), Some(value)) if value.fract() != 0.0 => {
            format!("{name} cannot be a fractional value.")
        }
        _ => return Ok(()),
    };
    Err(ErrorKind::InvalidRequest.saying(fault))
}

impl Cluster {
    pub(crate) fn alter_quotas(
        &mut self,
        entity: &QuotaEntity,
        changes: &[(String, Option<f64>)],
    ) -> Result<(), ApiError> {
        changes.iter().try_for_each(|(name, value)| check(entity, name, *value))?;
        let mut values = self.clients.quotas.remove(entity).unwrap_or_default();
        for (name, value) in changes.iter().cloned() {
            let old = match value {
                Some(value) => values.insert(name.clone(), value),
                None => values.remove(&name),
            };
            if old != value {
                self.record(
                    EventKind::QuotaChanged { entity: entity.clone(), name, value },
                    Cause::Operator,
                );
            }
        }
        if !values.is_empty() {
            self.clients.quotas.insert(entity.clone(), values);
        }
        self.reshare();
        Ok(())
    }

    /// What a client id may write to each broker. The most specific entity wins, users first.
    pub(crate) fn producer_quota(&self, client_id: &str) -> Option<ByteRate> {
        if self.clients.quotas.is_empty() {
            return None;
        }
        let levels =
            |name: &str| [Some(QuotaName::Named(name.into())), Some(QuotaName::Default), None];
        let mut entities = levels(ANONYMOUS).into_iter().flat_map(|user| {
            levels(client_id).map(|client_id| QuotaEntity {
                user: user.clone(),
                client_id,
                ip: None,
            })
        });
        let rate =
            entities.find_map(|entity| self.clients.quotas.get(&entity)?.get(PRODUCER_RATE))?;
        Some(ByteRate(*rate as u64))
    }

    /// Counts a write against its client's quota, and returns how long the client must now pause.
    pub(crate) fn charge_client(
        &mut self,
        broker: BrokerId,
        client_id: &str,
        size: Bytes,
    ) -> Duration {
        let Some(limit) = self.producer_quota(client_id) else { return Duration::ZERO };
        let meter = self.clients.meters.entry((broker, client_id.to_owned())).or_default();
        meter.limit = Some(limit);
        meter.charge(size, self.now);
        meter.client_delay(self.now)
    }
}
