//! Finalised features, and the behaviour that they govern.

use kdrill_sim::*;

use crate::harness::Lab;

const ELR: &str = "eligible.leader.replicas.version";

fn old_format() -> Lab {
    Lab::deployed("formatted_for = '3.9'")
}

fn lose_every_replica(lab: &mut Lab) {
    [3, 2, 1].into_iter().for_each(|id| lab.shut_down(id));
}

#[test]
fn without_elr_only_the_last_member_of_the_isr_can_lead_again() {
    let mut lab = old_format();
    lose_every_replica(&mut lab);
    lab.bring_back(2);
    assert_eq!(lab.row(), "replicas=1,2,3 isr=1");
    lab.bring_back(1);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2");
}

#[test]
fn without_elr_the_last_member_leads_even_with_an_empty_disk() {
    let mut lab = old_format();
    lose_every_replica(&mut lab);
    lab.wipe(BrokerId(1)).unwrap();
    lab.bring_back(1);
    assert_eq!((&*lab.row(), lab.first().size()), ("leader=1 replicas=1,2,3 isr=1", Bytes(0)));
}

#[test]
fn elr_needs_a_newer_metadata_version_and_is_not_part_of_it() {
    let mut lab = old_format();
    assert_eq!(lab.upgrade(ELR, 1), Err(ErrorKind::InvalidUpdateVersion));
    assert_eq!(lab.upgrade(MetadataVersion::NAME, 30), Ok(()));
    assert!(!lab.features().has(Feature::EligibleLeaderReplicas));
    assert_eq!(lab.upgrade(ELR, 1), Ok(()));
    lose_every_replica(&mut lab);
    lab.bring_back(2);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2 elr=1");
}

#[test]
fn finalising_elr_leaves_one_minimum_isr_for_all_brokers() {
    let (mut lab, first) = (old_format(), ConfigResource::Broker(BrokerId(1)));
    lab.configure(first.clone(), "min.insync.replicas", "3").unwrap();
    assert_eq!(lab.first().min_isr(), 3);
    lab.upgrade(MetadataVersion::NAME, 30).unwrap();
    lab.upgrade(ELR, 1).unwrap();
    assert_eq!(lab.first().min_isr(), 2);
    let refusal = lab.configure(first, "min.insync.replicas", "3").unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::InvalidConfiguration);
}

#[test]
fn a_request_changes_all_of_its_features_or_none() {
    let mut lab = old_format();
    let before = lab.client().describe_features(None).unwrap().finalized;
    let up = |name, level| FeatureUpdate::new(name, FeatureLevel(level), UpgradeType::Upgrade);
    let both = [up(ELR, 1), up(MetadataVersion::NAME, 30)];
    let with_mistake = [both[0].clone(), both[1].clone(), up("group.version", 9)];
    assert!(lab.client().update_features(&with_mistake, false).is_err());
    assert_eq!(lab.client().update_features(&both, true), Ok(()));
    assert_eq!(lab.features(), before);

    assert_eq!(lab.client().update_features(&both, false), Ok(()));
    let after = lab.client().describe_features(Some(BrokerId(2))).unwrap().finalized;
    assert_eq!(after.metadata_version(), MetadataVersion::V4_3_IV0);
    assert!(after.has(Feature::EligibleLeaderReplicas));
}

#[test]
fn a_level_that_is_unknown_or_would_lose_metadata_is_refused() {
    use UpgradeType::{SafeDowngrade, UnsafeDowngrade, Upgrade};
    let mut lab = Lab::deployed("controller = [{id = 11}]");
    for (name, level, direction, words) in [
        (MetadataVersion::NAME, 31, Upgrade, "only supports versions 7-30"),
        (MetadataVersion::NAME, 29, Upgrade, "without setting the upgrade type"),
        (MetadataVersion::NAME, 29, SafeDowngrade, "might delete metadata information"),
        (MetadataVersion::NAME, 29, UnsafeDowngrade, "not supported in this version"),
        ("kraft.version", 0, SafeDowngrade, "Can't downgrade the version of this feature."),
        ("group.version", -1, SafeDowngrade, "cannot be less than 0"),
        ("nonsense", 1, Upgrade, "does not support this feature"),
    ] {
        let update = FeatureUpdate::new(name, FeatureLevel(level), direction);
        let refusal = lab.client().update_features(&[update], false).unwrap_err().to_string();
        assert!(refusal.contains(words), "{name}={level}: {refusal}");
    }
}

#[test]
fn without_elr_a_partition_that_begins_offline_gets_its_leader_back() {
    let mut lab = Lab::deploy(
        "formatted_for = '3.9'
        broker = [{id = 1}, {id = 2, down = true}]
        topic = [{name = 'orders', replicas = [[2]]}]",
    );
    assert_eq!(lab.row(), "replicas=2 isr=2");
    lab.bring_back(2);
    assert_eq!(lab.row(), "leader=2 replicas=2 isr=2");
}
