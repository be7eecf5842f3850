//! The copies that real Kafka, too, would trust although they may lack committed records.
//! These are the checker's only excuses.

use std::collections::BTreeMap;

use kdrill_sim::*;

use super::{Transition, is_trusted};
use crate::action::Action;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    /// Its disks are lost. The controller finds out when it registers, which is before it can
    /// serve, so this excuses no loss.
    Wiped,
    /// It was wiped, and has registered again as the last member of an ISR, which without ELR it
    /// never leaves.
    WipedLastMember,
    /// It won an unclean election, or a cancel forced it into the ISR.
    Imposed,
    /// Its directory or a segment was deleted by hand, which leaves the mark of a clean shutdown.
    Deleted,
    /// A move took it off the replica list, so it dropped its log. Kafka leaves it in the ELR, and
    /// will elect it if another move brings it back.
    MovedAway,
    /// It holds the log of a flawed leader, and has gone to the ELR. A leader with the older log
    /// has since come back, which starts beyond this one's end.
    Overtaken,
    /// It is in the ELR, and has cut its log back for a flawed leader whose records it never had.
    Diverged,
}

#[derive(Default)]
pub(super) struct Flaws(BTreeMap<BrokerId, Flaw>);

impl Flaws {
    pub(super) fn has(&self, id: BrokerId) -> bool {
        self.0.contains_key(&id)
    }

    pub(super) fn note_new(&mut self, it: &Transition<'_>) {
        let state = it.now.state();
        match it.step.action() {
            Some(Action::Wipe(id) | Action::Destroy(id)) => self.0.extend([(*id, Flaw::Wiped)]),
            Some(Action::DeleteFile { broker, name, .. }) if *name == it.name.to_string() => {
                self.0.insert(*broker, Flaw::Deleted);
            }
            _ if it.is_forced_cancel() => self.0.extend([(state.replicas[0], Flaw::Imposed)]),
            _ => {}
        }
        self.0.extend(it.step.segment_deleted_from(it.name).map(|id| (id, Flaw::Deleted)));
        for (&id, flaw) in &mut self.0 {
            let is_registration = |it: &BrokerEvent| matches!(it, BrokerEvent::Registered { .. });
            if *flaw == Flaw::Wiped
                && !it.has_elr()
                && state.isr == [id]
                && it.step.events_on(id).any(is_registration)
            {
                *flaw = Flaw::WipedLastMember;
            }
        }
        let moved_away = state.elr.iter().filter(|id| !state.replicas.contains(id));
        self.0.extend(moved_away.map(|&id| (id, Flaw::MovedAway)));
        self.0.extend(it.unclean_winners().map(|id| (id, Flaw::Imposed)));

        // The high watermark can be below where some log starts only if an excused loss lowered it.
        let start = it.now.start_offset();
        let has_expired =
            |event: &PartitionEvent| matches!(event, PartitionEvent::SegmentsExpired { .. });
        if it.before.high_watermark < start && !it.events().any(has_expired) {
            let left_behind = it.replicas.iter().filter(|it| !it.in_isr && it.end_offset < start);
            self.0.extend(left_behind.map(|replica| (replica.broker, Flaw::Overtaken)));
        }
        for event in it.events() {
            if let PartitionEvent::Truncated { broker, to, .. } = *event
                && state.elr.contains(&broker)
                && to < it.now.high_watermark()
                && self.excuse_loss(it)
            {
                self.0.insert(broker, Flaw::Diverged);
            }
        }
    }

    /// Whether a flawed copy has led at any moment of this step.
    pub(super) fn excuse_loss(&self, it: &Transition<'_>) -> bool {
        let elected = it.events().filter_map(|event| match event {
            PartitionEvent::LeaderChanged { to, .. } => *to,
            _ => None,
        });
        let mut leaders = elected.chain(it.before.state.leader);
        leaders.any(|id| self.0.get(&id).is_some_and(|&flaw| flaw != Flaw::Wiped))
    }

    /// A flaw ends when the trust does, or when the copy is in the ISR and in service.
    pub(super) fn forget_mended(&mut self, it: &Transition<'_>) {
        let serves = |id| {
            let mut members = it.replicas.iter().filter(|replica| replica.in_isr);
            members.any(|replica| replica.broker == id && replica.status != ReplicaStatus::Offline)
                && it.is_active(id)
        };
        self.0.retain(|&id, _| is_trusted(it.now.state(), id) && !serves(id));
    }
}
