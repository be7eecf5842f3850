//! Themes for the chooser that concern controllers, features and the nodes' own configs.

use std::time::Duration;

use kdrill_sim::spec::QuorumKind;
use kdrill_sim::*;

use crate::action::Action;
use crate::config_edits::{CUT_OFF, FATAL, SOUND, mended};
use crate::dice::Dice;

const FAULTS: [fn(BrokerId) -> Action; 3] = [Action::Stop, Action::Kill, Action::Pause];

/// Half of the time it is the active one.
fn controller(dice: &mut Dice, cluster: &Cluster) -> Option<BrokerId> {
    let active = cluster.controller_quorum().leader().filter(|_| dice.one_in(2));
    active.or_else(|| dice.any(cluster.controllers().map(NodeView::id)))
}

fn pause_of(dice: &mut Dice, longest: u64) -> Action {
    Action::Wait(Duration::from_millis(dice.roll(1..=longest)))
}

/// Whether to take a node's disk. Once the metadata is lost there is little left to check, so a
/// disk that the quorum may need is mostly spared.
pub(crate) fn dares_to_wipe(dice: &mut Dice, cluster: &Cluster, id: BrokerId) -> bool {
    let quorum = cluster.controller_quorum();
    let others = quorum.present_voters().filter(|voter| voter.id != id).count();
    quorum.voters().iter().all(|voter| voter.id != id)
        || others >= quorum.majority()
        || dice.one_in(6)
}

/// Nothing can make up for a static quorum's majority, or for the last broker.
pub(crate) fn can_be_spared(cluster: &Cluster, id: BrokerId) -> bool {
    let is_other = |it: &NodeView<'_>| it.id() != id && !it.is_destroyed();
    let has_spare_controller =
        cluster.controllers().count() >= 3 && !cluster.controllers().any(NodeView::is_destroyed);
    let listed = cluster.machine(id).map(|it| it.installed_config().lines()).unwrap_or_default();
    let is_sole_static_voter =
        listed.get("controller.quorum.voters").is_some_and(|it| !it.contains(','));
    cluster.brokers().any(|it| is_other(&it))
        && (cluster.controllers().all(|it| it.id() != id)
            || has_spare_controller && !is_sole_static_voter)
}

pub(crate) fn controller_outage(dice: &mut Dice, cluster: &Cluster) -> Option<Vec<Action>> {
    Some(vec![dice.pick(&FAULTS)(controller(dice, cluster)?)])
}

/// Sometimes for longer than a broker tries to register.
pub(crate) fn lose_majority(dice: &mut Dice, cluster: &Cluster) -> Option<Vec<Action>> {
    let quorum = cluster.controller_quorum();
    let present: Vec<_> = quorum.present_voters().map(|voter| voter.id).collect();
    let count = (present.len() + 1).checked_sub(quorum.majority())?;
    let victims = dice.several(count, present);
    let mut actions: Vec<_> = victims.into_iter().map(|id| dice.pick(&FAULTS)(id)).collect();
    if dice.one_in(4) {
        let id = dice.any(cluster.brokers())?.id();
        actions.extend([Action::Kill(id), Action::Start(id), pause_of(dice, 100_000)]);
    }
    Some(actions)
}

pub(crate) fn lose_controller_disk(dice: &mut Dice, cluster: &Cluster) -> Option<Vec<Action>> {
    let id = controller(dice, cluster).filter(|&id| dares_to_wipe(dice, cluster, id))?;
    let dir = cluster.machine(id)?.config().metadata_dir().to_owned();
    let delete = |name: &str| Action::DeleteFile { broker: id, dir, name: name.into() };
    Some(match dice.roll(1..=6) {
        1 => vec![delete(METADATA_LOG)],
        2 => vec![delete(META_PROPERTIES)],
        3 if can_be_spared(cluster, id) => vec![Action::Destroy(id)],
        _ => vec![Action::Wipe(id), Action::Start(id)],
    })
}

/// A static quorum refuses all of these but the upgrade.
pub(crate) fn change_voters(dice: &mut Dice, cluster: &Cluster) -> Option<Vec<Action>> {
    let quorum = cluster.controller_quorum();
    let is_dynamic = quorum.kind() == QuorumKind::Dynamic;
    let observers =
        cluster.controllers().filter(|it| it.quorum_role() == Some(QuorumRole::Observer));
    Some(match dice.roll(1..=5) {
        1 if is_dynamic => {
            let id = BrokerId(dice.pick(&[30, 9010]));
            vec![Action::AddController(id), pause_of(dice, 10_000), Action::AddVoter(id)]
        }
        1 => vec![Action::Upgrade(Feature::Kraft.name(), FeatureLevel(1))],
        2 => vec![Action::AddVoter(controller(dice, cluster)?)],
        3 => vec![Action::AddVoter(dice.any(observers)?.id())],
        _ => vec![Action::RemoveVoter(dice.any(quorum.voters())?.id)],
    })
}

pub(crate) fn upgrade(dice: &mut Dice, cluster: &Cluster) -> Option<Vec<Action>> {
    let elr = Feature::EligibleLeaderReplicas;
    let version =
        Action::Upgrade(MetadataVersion::NAME, FeatureLevel(dice.pick(&[22, 23, 30, 30])));
    let steps = [version, Action::Upgrade(elr.name(), FeatureLevel(1))];
    (!cluster.features().has(elr)).then(|| steps.into_iter().filter(|_| !dice.one_in(4)).collect())
}

pub(crate) fn edit_config(dice: &mut Dice, cluster: &Cluster) -> Option<Vec<Action>> {
    let id = dice.any(cluster.machines())?.id();
    let line = match dice.roll(1..=8) {
        1 => dice.pick(FATAL),
        2 => CUT_OFF,
        _ => dice.pick(SOUND),
    };
    let mut actions = vec![Action::AddLine(id, line)];
    if !dice.one_in(4) {
        let launch = dice.pick(&[Action::Start(id), Action::Launch(id)]);
        actions.extend([Action::Stop(id), Action::Wait(Duration::from_secs(2)), launch]);
    }
    Some(actions)
}

/// Wakes a node or starts it, and now and then mends its config first.
pub(crate) fn revival(dice: &mut Dice, node: NodeView<'_>) -> Vec<Action> {
    let id = node.id();
    match node.process() {
        Process::Paused => vec![Action::Resume(id)],
        _ if mended(node).is_some() && !dice.one_in(3) => {
            vec![Action::MendConfig(id), Action::Start(id)]
        }
        _ => vec![Action::Start(id)],
    }
}
