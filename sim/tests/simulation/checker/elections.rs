//! An unclean election excuses a loss, so each one must itself be justified.

use kdrill_sim::*;

use super::{Transition, is_trusted};
use crate::action::Action;

pub(super) fn check(it: &Transition<'_>) {
    let (old, new) = (&it.before.state, it.now.state());
    let could_lead = |replica: &&ReplicaView| {
        replica.status != ReplicaStatus::Offline && it.is_active(replica.broker)
    };
    let electable = || it.replicas.iter().filter(could_lead).map(|replica| replica.broker);

    if new.leader.is_none() {
        let trusted = if new.isr.is_empty() { &new.elr } else { &new.isr };
        it.demand(!electable().any(|id| trusted.contains(&id)), "a clean candidate is elected");
    }
    for winner in it.unclean_winners() {
        it.demand(
            is_requested(it) || has_lost_every_trusted_copy(it, winner) || is_enabled(it),
            "unclean election is allowed",
        );
        // Kafka turns to the ELR only if the ISR is empty. After a forced cancel it may not be.
        let isr_bars_elr = old.leader.is_none() && !old.isr.is_empty();
        let was_candidate =
            |id| if isr_bars_elr { old.isr.contains(&id) } else { is_trusted(old, id) };
        // A broker that came up in this very step may have been a moment too late.
        let was_passed_over =
            |id| id != winner && was_candidate(id) && it.step.events_on(id).next().is_none();
        it.demand(
            it.is_forced_cancel() || !electable().any(was_passed_over),
            "unclean election is needed",
        );
    }
    it.demand(!it.is_forced_cancel() || is_enabled(it), "unclean cancel is allowed");
    if let Some(leader) =
        new.leader.filter(|&id| it.step.action().is_some() && Some(id) != old.leader)
    {
        let is_reported = it.unclean_winners().next().is_some();
        // Joining the ISR can complete a move, and so bring the leadership in the same step.
        let has_caught_up =
            it.step.events.iter().any(|event| event.cause == Cause::CaughtUp(leader));
        it.demand(
            is_trusted(old, leader) || has_caught_up || is_reported,
            "unclean election is reported",
        );
    }
}

fn is_requested(it: &Transition<'_>) -> bool {
    match it.step.action() {
        Some(Action::Elect(name, ElectionType::Unclean)) => name == it.name,
        action => action == Some(&Action::ElectAll(ElectionType::Unclean)),
    }
}

/// Kafka then falls back on the last known leader, whatever the topic's config says.
fn has_lost_every_trusted_copy(it: &Transition<'_>, winner: BrokerId) -> bool {
    let old = &it.before.state;
    let came_back_unclean = |&id: &BrokerId| {
        it.step.events_on(id).any(|it| *it == BrokerEvent::Registered { after_clean_stop: false })
    };
    old.last_known_leader == Some(winner) && old.isr.iter().chain(&old.elr).all(came_back_unclean)
}

fn is_enabled(it: &Transition<'_>) -> bool {
    let topic = ConfigResource::Topic(it.name.topic.clone());
    let configs = it.cluster.clone().admin(Endpoint::Controller).describe_configs(&topic).unwrap();
    configs.iter().any(|entry| {
        entry.name == "unclean.leader.election.enable" && entry.value.as_deref() == Some("true")
    })
}
