//! Setting client quotas (`ClientQuotaControlManager`). Every kind is stored.

use super::decision::MetadataRecord;
use super::{Controller, Decision};
use crate::{ApiError, Cause, ErrorKind, QuotaEntity};

pub(crate) const PRODUCER_RATE: &str = "producer_byte_rate";

impl Controller {
    /// Sets quotas or, with no value, deletes them: all, or none.
    pub(crate) fn alter_quotas(
        &self,
        entity: &QuotaEntity,
        changes: &[(String, Option<f64>)],
    ) -> Result<Decision, ApiError> {
        changes.iter().try_for_each(|(name, value)| check(entity, name, *value))?;
        let record = MetadataRecord::ClientQuotas(Box::new(entity.clone()), changes.to_vec());
        Ok(Decision::of(record, Cause::Operator))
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
