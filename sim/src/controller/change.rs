//! The one procedure by which a partition's state changes, whatever the trigger: Kafka's
//! `PartitionChangeBuilder`.

use super::state::{PartitionState, in_hash_order, without};
use crate::{BrokerId, ElectionType, LeaderEpoch, PartitionEvent};

/// What a trigger asks for. [`decide`] works out all that follows from it.
#[derive(Clone, Debug)]
pub(super) enum Proposal {
    /// Nothing in particular, which finds a leader if there is none and there can be one.
    Reconsider,
    Elect(ElectionType),
    Reassign(Vec<BrokerId>),
    /// Reverts the move in flight.
    Cancel,
    /// The leader has seen a follower catch up.
    ExpandIsr(BrokerId),
    /// The leader has seen followers lag.
    ShrinkIsr(Vec<BrokerId>),
    /// A replica's broker or log dir is out of service, with its data intact as far as anyone knows.
    Offline(BrokerId),
    /// A broker may have lost data, so it leaves the ELR as well as the ISR.
    UncleanShutdown(BrokerId),
    /// The minimum ISR has been set anew, which voids the promise that made replicas eligible.
    ClearElr,
}

/// What [`decide`] needs to know besides the partition's state.
pub(super) struct Rules<'a> {
    pub min_isr: usize,
    /// Whether `eligible.leader.replicas.version` is finalised.
    pub has_elr: bool,
    pub unclean_election_enabled: bool,
    /// Whether a replica's broker is active and its log dir is online.
    pub can_lead: &'a dyn Fn(BrokerId) -> bool,
}

pub(super) struct Outcome {
    pub state: PartitionState,
    completed_move: bool,
    unclean_election: bool,
}

/// The state that follows from a proposal, or `None` if nothing changes.
///
/// The steps are in the order of `PartitionChangeBuilder.build`, and the order shows. A move is
/// tested for completion before the election, so the leader comes from the replicas that remain,
/// and a move whose last missing replica wins an election completes only with the next change.
pub(super) fn decide(
    old: &PartitionState,
    proposal: &Proposal,
    rules: &Rules<'_>,
) -> Option<Outcome> {
    let mut new = old.clone();
    let (mut completed_move, mut unclean_election) = (false, false);
    if let Proposal::ClearElr = proposal {
        // Kafka has a record for just this, `ClearElrRecord`, which brings no election with it.
        new.elr.clear();
        new.last_known_leader = None;
    } else {
        propose(&mut new, proposal);
        completed_move = complete_move(&mut new);
        if rules.has_elr {
            new.elr = eligible_leaders(old, &new.isr, proposal, rules.min_isr);
        }
        let winner = choose_leader(&new, proposal, rules);
        install_leader(&mut new, winner);
        if !rules.has_elr {
            do_without_elr(old, &mut new);
        }
        unclean_election =
            matches!(winner, Some(Winner::Unclean(_))) || is_imposed(old, &new, proposal);
    }

    let replica_left = old.replicas.iter().any(|id| !new.replicas.contains(id));
    if new.leader != old.leader || replica_left {
        new.leader_epoch = LeaderEpoch(old.leader_epoch.0 + 1);
    }
    if new == *old {
        return None;
    }
    new.partition_epoch += 1;
    debug_assert!(new.is_consistent(), "{proposal:?} turned {old:?} into {new:?}");
    debug_assert!(new.elr.iter().all(|id| !new.isr.contains(id)), "ELR and ISR overlap: {new:?}");
    Some(Outcome { state: new, completed_move, unclean_election })
}

/// Makes the edit that the proposal itself asks for.
fn propose(state: &mut PartitionState, proposal: &Proposal) {
    match proposal {
        Proposal::Reconsider | Proposal::Elect(_) | Proposal::ClearElr => {}
        // `PartitionReassignmentReplicas`
        Proposal::Reassign(target) => {
            let mut adding = without(target, &state.replicas);
            let mut removing = without(&state.replicas, target);
            adding.sort();
            removing.sort();
            state.replicas = [target.as_slice(), &removing].concat();
            // Kafka keeps the lists of an earlier move where the new ones are empty.
            for (stored, new) in [(&mut state.adding, adding), (&mut state.removing, removing)] {
                if !new.is_empty() {
                    *stored = new;
                }
            }
        }
        // `PartitionReassignmentRevert`
        Proposal::Cancel => {
            state.replicas = without(&state.replicas, &state.adding);
            state.isr = without(&state.isr, &state.adding);
            if state.isr.is_empty() {
                state.isr.extend(state.replicas.first());
            }
            state.adding.clear();
            state.removing.clear();
        }
        // The leader keeps its ISR in a hash set, whose table is small while the set is.
        Proposal::ExpandIsr(id) => {
            let grown = [state.isr.as_slice(), &[*id]].concat();
            let buckets = if grown.len() <= 5 { 8 } else { 16 };
            state.isr = in_hash_order(grown, buckets);
        }
        Proposal::ShrinkIsr(ids) => state.isr = in_hash_order(without(&state.isr, ids), 16),
        Proposal::Offline(id) | Proposal::UncleanShutdown(id) => {
            state.isr.retain(|member| member != id)
        }
    }
}

/// Ends a move once the replicas that it adds are in sync, and returns whether it did. The size of
/// the ISR plays no part, unless the replication factor falls: then the whole target must be in
/// sync (`PartitionReassignmentReplicas.maybeCompleteReassignment`).
fn complete_move(state: &mut PartitionState) -> bool {
    if !state.is_moving() {
        return false;
    }
    let (target, isr) = (state.target(), without(&state.isr, &state.removing));
    let awaited = if state.adding.len() < state.removing.len() { &target[..] } else { &[] };
    let complete = !isr.is_empty() && state.adding.iter().chain(awaited).all(|id| isr.contains(id));
    if complete {
        (state.replicas, state.isr) = (target, isr);
        state.adding.clear();
        state.removing.clear();
    }
    complete
}

/// The high watermark stands still while the ISR is under its minimum. So a replica that leaves an
/// ISR which is then that small has all that is committed, and stays eligible to lead (KIP-966).
fn eligible_leaders(
    old: &PartitionState,
    isr: &[BrokerId],
    proposal: &Proposal,
    min_isr: usize,
) -> Vec<BrokerId> {
    if isr.len() >= min_isr {
        return Vec::new();
    }
    let mut elr = without(&[old.elr.as_slice(), &old.isr].concat(), isr);
    if let Proposal::UncleanShutdown(id) = proposal {
        elr.retain(|member| member != id);
    }
    in_hash_order(elr, 16)
}

#[derive(Clone, Copy)]
enum Winner {
    /// It is known to have all that is committed.
    Clean(BrokerId),
    Unclean(BrokerId),
}

/// Holds an election, as `PartitionChangeBuilder.electLeader` does. Of the replicas that can lead,
/// the first of these wins:
///
/// 1. the preferred replica, if it is clean and the election is a preferred one;
/// 2. the present leader, if it is still clean, so that leadership moves only for a reason;
/// 3. the first clean replica in the order of the replica list, not that of the ISR;
/// 4. the last known leader, once the ISR and the ELR are both empty. It may have lost records in
///    a crash, so this is an unclean election, but it needs nobody's permission (KIP-966);
/// 5. the first replica of all, if the operator or the topic's config allows an unclean election.
///
/// A replica is clean if it is in the ISR or, when that is empty, in the ELR.
fn choose_leader(state: &PartitionState, proposal: &Proposal, rules: &Rules<'_>) -> Option<Winner> {
    let (preferred, allow_unclean) = match proposal {
        Proposal::Elect(ElectionType::Preferred) => (state.replicas.first(), false),
        Proposal::Elect(ElectionType::Unclean) => (None, true),
        // `changePartitionReassignment` does not look at the topic's config.
        Proposal::Reassign(_) => (None, false),
        _ => (None, rules.unclean_election_enabled),
    };
    let can_lead = rules.can_lead;
    let clean = if state.isr.is_empty() { &state.elr } else { &state.isr };

    let mut candidates = preferred.into_iter().chain(&state.leader).chain(&state.replicas);
    if let Some(&id) = candidates.find(|&&id| clean.contains(&id) && can_lead(id)) {
        return Some(Winner::Clean(id));
    }
    if let Some(id) = state.last_known_leader
        && rules.has_elr
        && clean.is_empty()
        && state.replicas.contains(&id)
        && can_lead(id)
    {
        return Some(Winner::Unclean(id));
    }
    state.replicas.iter().copied().find(|&id| allow_unclean && can_lead(id)).map(Winner::Unclean)
}

/// Writes an election's result into the state (`PartitionChangeBuilder.tryElection`).
fn install_leader(state: &mut PartitionState, winner: Option<Winner>) {
    let Some(winner @ (Winner::Clean(id) | Winner::Unclean(id))) = winner else {
        let deposed = state.leader.take();
        state.last_known_leader = state.last_known_leader.or(deposed);
        return;
    };
    (state.leader, state.last_known_leader) = (Some(id), None);
    match winner {
        Winner::Clean(_) if state.isr.contains(&id) => {}
        Winner::Clean(_) => {
            state.isr = vec![id];
            state.elr.retain(|&member| member != id);
        }
        // Its log is now the truth, so what the others hold no longer makes them eligible.
        Winner::Unclean(_) => {
            state.isr = vec![id];
            state.elr.clear();
        }
    }
}

/// Without ELR the ISR is never emptied: its last member stays, and so is the only one that can
/// lead again, however it stopped (KIP-966 describes this "last replica standing").
fn do_without_elr(old: &PartitionState, new: &mut PartitionState) {
    new.elr.clear();
    new.last_known_leader = old.last_known_leader;
    if new.isr.is_empty() {
        new.isr.clone_from(&old.isr);
    }
}

/// A cancel that would empty the ISR puts the first replica there, whatever it holds.
fn is_imposed(old: &PartitionState, new: &PartitionState, proposal: &Proposal) -> bool {
    matches!(proposal, Proposal::Cancel)
        && new.leader.is_some_and(|id| !old.isr.contains(&id) && !old.elr.contains(&id))
}

/// The events that tell of an outcome.
pub(super) fn describe(
    old: &PartitionState,
    outcome: &Outcome,
    proposal: &Proposal,
) -> impl Iterator<Item = PartitionEvent> + use<> {
    let new = &outcome.state;
    let replicas = || new.replicas.clone();
    let assignment = match proposal {
        _ if outcome.completed_move => {
            Some(PartitionEvent::ReassignmentCompleted { replicas: replicas() })
        }
        Proposal::Cancel => Some(PartitionEvent::ReassignmentCancelled { replicas: replicas() }),
        Proposal::Reassign(_) if new.is_moving() => Some(PartitionEvent::ReassignmentStarted {
            target: new.target(),
            adding: new.adding.clone(),
            removing: new.removing.clone(),
        }),
        Proposal::Reassign(_) => Some(PartitionEvent::Reordered { replicas: replicas() }),
        _ => None,
    };
    let isr = (new.isr != old.isr)
        .then(|| PartitionEvent::IsrChanged { from: old.isr.clone(), to: new.isr.clone() });
    let elr = (new.elr != old.elr).then(|| PartitionEvent::ElrChanged { to: new.elr.clone() });
    let leader = (new.leader != old.leader).then_some(PartitionEvent::LeaderChanged {
        from: old.leader,
        to: new.leader,
        epoch: new.leader_epoch,
        unclean: outcome.unclean_election,
    });
    [isr, assignment, elr, leader].into_iter().flatten()
}
