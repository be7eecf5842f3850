//! Finalising features (`FeatureControlManager`).

use super::decision::MetadataRecord;
use super::{Controller, Decision};
use crate::config::MIN_ISR;
use crate::{
    ApiError, BrokerId, Cause, ConfigChange, ConfigResource, ErrorKind, Feature, FeatureLevel,
    Features, MetadataVersion, NodeRelease,
};

/// Which way a request may move a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpgradeType {
    Upgrade,
    /// Only if no metadata is lost.
    SafeDowngrade,
    UnsafeDowngrade,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FeatureUpdate {
    pub name: String,
    pub level: FeatureLevel,
    pub direction: UpgradeType,
}

impl FeatureUpdate {
    pub fn new(name: &str, level: FeatureLevel, direction: UpgradeType) -> Self {
        Self { name: name.to_owned(), level, direction }
    }

    /// What a whole request is answered with when one update is refused (`QuorumController.updateFeatures`).
    pub(crate) fn failing_all(refusal: ApiError) -> ApiError {
        refusal.kind.saying(format!(
            "The update failed for all features since the following feature had an error: {refusal}"
        ))
    }

    fn refused(&self, reason: impl std::fmt::Display) -> ApiError {
        let Self { name, level, .. } = self;
        ErrorKind::InvalidUpdateVersion
            .saying(format!("Invalid update version {level} for feature {name}. {reason}"))
    }

    /// `QuorumFeatures.reasonNotSupported`
    fn check_support(
        &self,
        who: std::fmt::Arguments<'_>,
        release: NodeRelease,
    ) -> Result<(), ApiError> {
        match release.supports(&self.name) {
            None if self.level.0 == 0 => Ok(()),
            None => Err(self.refused(format_args!("{who} does not support this feature."))),
            Some((min, max)) if (min..=max).contains(&self.level) => Ok(()),
            Some((min, max)) => {
                Err(self.refused(format_args!("{who} only supports versions {min}-{max}")))
            }
        }
    }
}

impl Controller {
    /// The features after all of these updates, or the first refusal. `now` has the quorum's own
    /// level of `kraft.version`.
    pub(crate) fn check_feature_updates(
        &self,
        (leader, release): (BrokerId, NodeRelease),
        now: Features,
        updates: &[FeatureUpdate],
    ) -> Result<Features, ApiError> {
        let proposed = updates.iter().find(|update| update.name == MetadataVersion::NAME);
        let version = proposed.map_or(now.metadata_version().level(), |update| update.level);
        updates.iter().try_fold(now, |features, update| {
            if update.level.0 < 0 {
                return Err(update.refused("A feature version cannot be less than 0."));
            }
            update.check_support(format_args!("Local controller {leader}"), release)?;
            for (id, broker) in self.metadata.brokers() {
                update.check_support(format_args!("Broker {id}"), broker.listing.release)?;
            }
            for (id, controller) in &self.metadata.controllers {
                update.check_support(format_args!("Controller {id}"), controller.release)?;
            }
            apply(features, update, version, release)
        })
    }

    /// Writes the features that differ. ELR relies on one minimum ISR for the whole cluster, so
    /// switching it on first sees to that (`ConfigurationControlManager.maybeGenerateElrSafetyRecords`).
    pub(crate) fn finalize(&self, features: Features) -> Result<Decision, ApiError> {
        let mut decision = Decision::default();
        if features.has(Feature::EligibleLeaderReplicas) && !self.has_elr() {
            let change = |value| [ConfigChange { name: MIN_ISR.to_owned(), value }];
            let configs = self.metadata.configs();
            if !configs.defaults().contains_key(MIN_ISR) {
                let own = change(Some(self.properties.min_isr().to_owned()));
                decision = self.write_configs(&ConfigResource::BrokerDefaults, &own)?;
            }
            for id in configs.brokers() {
                decision =
                    decision.then(self.write_configs(&ConfigResource::Broker(id), &change(None))?);
            }
        }
        decision.push(MetadataRecord::Features(features), Cause::Operator);
        Ok(decision)
    }
}

/// `FeatureControlManager.updateFeature`, once every node is known to support the level. The
/// request leaves the metadata version at `version`.
fn apply(
    features: Features,
    update: &FeatureUpdate,
    version: FeatureLevel,
    release: NodeRelease,
) -> Result<Features, ApiError> {
    let FeatureUpdate { name, level, direction } = update;
    let (feature, present) = (Feature::named(name), features.metadata_version());
    let new_version =
        MetadataVersion::at_level(*level, release.newest).filter(|_| name == MetadataVersion::NAME);
    let current = match (feature, new_version) {
        (Some(feature), _) => features.level(feature),
        (None, Some(_)) => present.level(),
        (None, None) => return Err(update.refused(format_args!("Feature {name} not found."))),
    };
    if *level < current && *direction == UpgradeType::Upgrade {
        return Err(update.refused(
            "Can't downgrade the version of this feature without setting the upgrade type to either safe or unsafe downgrade.",
        ));
    } else if *level > current && *direction != UpgradeType::Upgrade {
        return Err(update.refused("Can't downgrade to a newer version."));
    }
    match (feature, new_version) {
        (Some(Feature::Kraft), _) if *level < current => {
            Err(update.refused("Can't downgrade the version of this feature."))
        }
        (Some(feature), _) => {
            feature.check(*level, version).map_err(|error| update.refused(error))?;
            Ok(features.with(feature, *level))
        }
        (None, Some(new)) if present.fits_into(new) => Ok(features.at(new)),
        (None, _) => {
            let reason = match direction {
                UpgradeType::UnsafeDowngrade => {
                    "Unsafe metadata downgrade is not supported in this version."
                }
                _ => {
                    "Refusing to perform the requested downgrade because it might delete metadata information."
                }
            };
            let message = format!(
                "Unsupported metadata.version downgrade from {current} to {level}. {reason}"
            );
            Err(ErrorKind::InvalidUpdateVersion.saying(message))
        }
    }
}
