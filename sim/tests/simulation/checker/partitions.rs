//! A partition's lists, epochs and offsets.

use kdrill_sim::*;

use super::flaws::Flaws;
use super::{Transition, is_trusted};

pub(super) fn check(it: &Transition<'_>, flaws: &Flaws, loss_is_excused: bool) {
    check_lists(it, flaws);
    check_epochs(it);
    check_offsets(it, flaws);
    if !loss_is_excused {
        check_nothing_committed_is_lost(it);
    }
}

fn check_lists(it: &Transition<'_>, flaws: &Flaws) {
    let PartitionState { leader, replicas, isr, elr, adding, removing, .. } = it.now.state();
    let within_replicas = |ids: &[BrokerId]| ids.iter().all(|id| replicas.contains(id));
    let is_set = |ids: &&Vec<BrokerId>| (0..ids.len()).all(|i| !ids[..i].contains(&ids[i]));

    it.demand(leader.is_none_or(|id| isr.contains(&id)), "leader in ISR");
    it.demand(within_replicas(isr), "ISR within replicas");
    it.demand(within_replicas(adding) && within_replicas(removing), "move within replicas");
    it.demand(!elr.iter().any(|id| isr.contains(id)), "ELR outside ISR");
    it.demand([replicas, isr, elr, adding, removing].iter().all(is_set), "no id twice");
    it.demand(leader.is_none_or(|id| it.is_active(id)), "leader is active");
    // Without ELR the last member stays, and is still there when ELR is finalised.
    let is_last_member = leader.is_none()
        && isr.len() == 1
        && (!it.has_elr() || *isr == it.before.state.isr && it.before.state.leader.is_none());
    it.demand(
        is_last_member || isr.iter().all(|&id| it.is_active(id) || flaws.has(id)),
        "ISR is active",
    );
    it.demand(it.has_elr() || elr.is_empty() && !isr.is_empty(), "no ELR until it is finalised");
}

fn check_epochs(it: &Transition<'_>) {
    let (old, new) = (&it.before.state, it.now.state());
    it.demand(
        new.leader_epoch >= old.leader_epoch && new.partition_epoch >= old.partition_epoch,
        "epochs never fall",
    );
    it.demand(
        new.leader == old.leader || new.leader_epoch > old.leader_epoch,
        "new leader, new epoch",
    );
    it.demand(new == old || new.partition_epoch > old.partition_epoch, "new state, new epoch");
    let looks_the_same = (new.leader, &new.replicas, &new.isr, &new.elr)
        == (old.leader, &old.replicas, &old.isr, &old.elr);
    it.demand(looks_the_same || it.events().next().is_some(), "every change has an event");
}

fn check_offsets(it: &Transition<'_>, flaws: &Flaws) {
    let (high_watermark, end) = (it.now.high_watermark(), it.now.end_offset());
    it.demand((it.now.start_offset()..=end).contains(&high_watermark), "high watermark within log");
    for replica in &it.replicas {
        if is_trusted(it.now.state(), replica.broker) && !flaws.has(replica.broker) {
            it.demand(high_watermark <= replica.end_offset, "high watermark within in-sync logs");
        }
        if replica.status == ReplicaStatus::Leader {
            it.demand(replica.end_offset == end, "leader's log is the partition's");
        }
    }
}

/// This covers the steady traffic too, which is not in the ledger.
fn check_nothing_committed_is_lost(it: &Transition<'_>) {
    let (before, state, high_watermark) = (it.before, it.now.state(), it.now.high_watermark());
    it.demand(high_watermark >= before.high_watermark, "high watermark never falls");
    let is_loss = |event: &PartitionEvent| matches!(event, PartitionEvent::RecordsLost { .. });
    it.demand(!it.events().any(is_loss), "no loss is reported without cause");

    let stayed_under_min_isr = (state, it.now.min_isr()) == (&before.state, before.min_isr)
        && state.isr.len() < before.min_isr.min(state.replicas.len());
    it.demand(
        !stayed_under_min_isr || high_watermark == before.high_watermark,
        "high watermark stands under min ISR",
    );
}
