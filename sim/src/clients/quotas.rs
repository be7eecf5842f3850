//! Holding clients to their quotas (`ClientQuotaManager`). Only `producer_byte_rate` takes effect.

use std::time::Duration;

use super::Clients;
use crate::controller::{PRODUCER_RATE, Quotas};
use crate::{BrokerId, ByteRate, Bytes, QuotaEntity, QuotaName, Timestamp};

/// Who a client is on a listener without authentication.
const ANONYMOUS: &str = "ANONYMOUS";

/// What a client id may write to each broker. The most specific entity wins, users first (KIP-55).
pub(super) fn producer_quota(quotas: &Quotas, client_id: &str) -> Option<ByteRate> {
    if quotas.is_empty() {
        return None;
    }
    let levels = |name: &str| [Some(QuotaName::Named(name.into())), Some(QuotaName::Default), None];
    let mut entities = levels(ANONYMOUS).into_iter().flat_map(|user| {
        levels(client_id).map(|client_id| QuotaEntity { user: user.clone(), client_id, ip: None })
    });
    let rate = entities.find_map(|entity| quotas.get(&entity)?.get(PRODUCER_RATE))?;
    Some(ByteRate(*rate as u64))
}

impl Clients {
    /// Counts a write against its client's quota, and returns how long the client must now pause.
    pub(crate) fn charge(
        &mut self,
        broker: BrokerId,
        client_id: &str,
        size: Bytes,
        quotas: &Quotas,
        now: Timestamp,
    ) -> Duration {
        let Some(limit) = producer_quota(quotas, client_id) else { return Duration::ZERO };
        let meter = self.meters.entry((broker, client_id.to_owned())).or_default();
        meter.set_limit(Some(limit));
        meter.charge(size, now);
        meter.client_delay(now)
    }
}
