//! The one procedure by which a partition's state changes, whatever the trigger.

use super::state::{PartitionState, in_hash_order, without};
use crate::topic::PartitionKey;
use crate::{BrokerId, Cause, Cluster, ElectionType, LeaderEpoch, PartitionEvent, Standing};

/// What a trigger asks for. The procedure works out all that follows from it.
#[derive(Clone, Debug)]
pub(crate) enum Proposal {
    /// Look for a leader if there is none.
    Reconsider,
    Elect(ElectionType),
    Reassign(Vec<BrokerId>),
    Cancel,
    /// The leader has seen a follower catch up.
    Admit(BrokerId),
    /// The leader has seen followers lag.
    Expel(Vec<BrokerId>),
    /// A broker or its disk is out of service.
    Remove(BrokerId),
    /// A broker may have lost data, so it is no longer eligible either.
    Distrust(BrokerId),
}

struct Rules<'a> {
    min_isr: usize,
    unclean_election_enabled: bool,
    can_lead: &'a dyn Fn(BrokerId) -> bool,
}

struct Outcome {
    state: PartitionState,
    completed: bool,
    unclean: bool,
}

fn decide(old: &PartitionState, proposal: &Proposal, rules: &Rules<'_>) -> Option<Outcome> {
    let mut new = old.clone();
    propose(&mut new, proposal);
    let completed = complete_move(&mut new);
    new.elr = eligible_leaders(old, &new.isr, proposal, rules.min_isr);
    let unclean = choose_leader(&mut new, proposal, rules) || is_imposed(old, &new, proposal);

    let replica_left = old.replicas.iter().any(|id| !new.replicas.contains(id));
    if new.leader != old.leader || replica_left {
        new.leader_epoch = LeaderEpoch(old.leader_epoch.0 + 1);
    }
    if new == *old {
        return None;
    }
    new.partition_epoch += 1;
    Some(Outcome { state: new, completed, unclean })
}

fn propose(state: &mut PartitionState, proposal: &Proposal) {
    match proposal {
        Proposal::Reconsider | Proposal::Elect(_) => {}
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
        Proposal::Admit(id) => {
            let grown = [state.isr.as_slice(), &[*id]].concat();
            let buckets = if grown.len() <= 5 { 8 } else { 16 };
            state.isr = in_hash_order(grown, buckets);
        }
        Proposal::Expel(ids) => state.isr = in_hash_order(without(&state.isr, ids), 16),
        Proposal::Remove(id) | Proposal::Distrust(id) => state.isr.retain(|member| member != id),
    }
}

/// The size of the ISR plays no part, unless the replication factor falls.
fn complete_move(state: &mut PartitionState) -> bool {
    let (target, isr) = (state.target(), without(&state.isr, &state.removing));
    let awaited = if state.adding.len() < state.removing.len() { &target[..] } else { &[] };
    let complete = state.is_moving()
        && !isr.is_empty()
        && state.adding.iter().chain(awaited).all(|id| isr.contains(id));
    if complete {
        (state.replicas, state.isr) = (target, isr);
        state.adding.clear();
        state.removing.clear();
    }
    complete
}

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
    if let Proposal::Distrust(id) = proposal {
        elr.retain(|member| member != id);
    }
    in_hash_order(elr, 16)
}

/// Returns whether the election was unclean.
fn choose_leader(state: &mut PartitionState, proposal: &Proposal, rules: &Rules<'_>) -> bool {
    let can_lead = |id: &BrokerId| (rules.can_lead)(*id);
    let trusted = if state.isr.is_empty() { &state.elr } else { &state.isr };
    let (preferred, allow_unclean) = match proposal {
        Proposal::Elect(ElectionType::Preferred) => (state.replicas.first(), false),
        Proposal::Elect(ElectionType::Unclean) => (None, true),
        Proposal::Reassign(_) => (None, false),
        _ => (None, rules.unclean_election_enabled),
    };
    let mut candidates = preferred.into_iter().chain(&state.leader).chain(&state.replicas);
    let clean = candidates.find(|id| trusted.contains(id) && can_lead(id)).copied();
    let last_resort = (state.last_known_leader)
        .filter(|id| trusted.is_empty() && state.replicas.contains(id) && can_lead(id));
    let anyone = || state.replicas.iter().copied().find(|id| allow_unclean && can_lead(id));
    let winner = clean.or(last_resort).or_else(anyone);

    let unclean = clean.is_none() && winner.is_some();
    if let Some(id) = winner.filter(|id| unclean || !state.isr.contains(id)) {
        state.isr = vec![id];
        state.elr.retain(|member| !unclean && *member != id);
    }
    state.last_known_leader = state.last_known_leader.or(state.leader).filter(|_| winner.is_none());
    state.leader = winner;
    unclean
}

/// A cancel that would empty the ISR puts the first replica there, whatever it holds.
fn is_imposed(old: &PartitionState, new: &PartitionState, proposal: &Proposal) -> bool {
    matches!(proposal, Proposal::Cancel)
        && new.leader.is_some_and(|id| !old.isr.contains(&id) && !old.elr.contains(&id))
}

fn describe(old: &PartitionState, outcome: &Outcome, proposal: &Proposal) -> Vec<PartitionEvent> {
    let new = &outcome.state;
    let replicas = new.replicas.clone();
    let assignment = match proposal {
        _ if outcome.completed => Some(PartitionEvent::ReassignmentCompleted { replicas }),
        Proposal::Cancel => Some(PartitionEvent::ReassignmentCancelled { replicas }),
        Proposal::Reassign(_) if new.is_moving() => Some(PartitionEvent::ReassignmentStarted {
            target: new.target(),
            adding: new.adding.clone(),
            removing: new.removing.clone(),
        }),
        Proposal::Reassign(_) => Some(PartitionEvent::Reordered { replicas }),
        _ => None,
    };
    let isr = (new.isr != old.isr)
        .then(|| PartitionEvent::IsrChanged { from: old.isr.clone(), to: new.isr.clone() });
    let elr = (new.elr != old.elr).then(|| PartitionEvent::ElrChanged { to: new.elr.clone() });
    let leader = (new.leader != old.leader).then_some(PartitionEvent::LeaderChanged {
        from: old.leader,
        to: new.leader,
        epoch: new.leader_epoch,
        unclean: outcome.unclean,
    });
    [isr, assignment, elr, leader].into_iter().flatten().collect()
}

impl Cluster {
    /// Returns whether anything changed.
    pub(crate) fn change_partition(
        &mut self,
        key: PartitionKey,
        proposal: &Proposal,
        cause: Cause,
    ) -> bool {
        let (topic, partition) = self.topics.get(key);
        let can_lead = |id| {
            let on_failed_disk = match partition.replica(id) {
                Some(replica) => !self.brokers[id].dir(replica.dir).online,
                None => self.brokers[id].lost_replicas.contains(&key),
            };
            self.standing(id) == Standing::Active && !on_failed_disk
        };
        let rules = Rules {
            // The controller takes the replication factor from the topic's first partition.
            min_isr: topic.settings.min_isr.min(topic.partitions[0].state.replicas.len()),
            unclean_election_enabled: topic.settings.unclean_election,
            can_lead: &can_lead,
        };
        let Some(outcome) = decide(&partition.state, proposal, &rules) else { return false };
        let replicas_before = partition.state.replicas.len();
        for event in describe(&partition.state, &outcome, proposal) {
            self.record_for(key, event, cause);
        }
        self.topics.recount_replicas(replicas_before, outcome.state.replicas.len());
        self.update_partition(key, cause, |partition| partition.state = outcome.state);
        true
    }
}
