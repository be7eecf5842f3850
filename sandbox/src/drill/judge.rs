//! Judging a drill on the cluster's state and history. The commands typed play no part.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kdrill_sim::{
    BrokerEvent, BrokerId, Bytes, Cluster, Event, EventKind, Harm, PartitionEvent, PartitionView,
    RegistrationState, ReplicaStatus, Timestamp, TopicEvent, TopicView,
};

use super::Goal;
use crate::diagnosis::{boot, brokers, clients, disks, quorum, racks, throttles};
use crate::words::{clock, counted, listed, span};

/// The configs that say how much data is kept, and how safely.
const PROMISES: [&str; 5] = [
    "cleanup.policy",
    "min.insync.replicas",
    "retention.bytes",
    "retention.ms",
    "unclean.leader.election.enable",
];

/// The cluster as the user found it, and as it is.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub(super) start: &'a Cluster,
    pub(super) now: &'a Cluster,
}

/// A rule that holds in every drill, and how it was broken.
pub(super) struct Breach {
    pub(super) rule: &'static str,
    pub(super) how: String,
    pub(super) remedy: Remedy,
}

/// What it takes to meet a goal or a rule again, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Remedy {
    /// More commands can mend it.
    CarryOn,
    /// A command did it, and has to be taken back.
    Undo,
    /// It came about as time passed, perhaps with no command at all, so `undo` may not reach it.
    GoBack,
}

impl<'a> Case<'a> {
    /// How the cluster falls short of `goal`, if it does.
    pub(super) fn shortfall(self, goal: &Goal) -> Option<String> {
        let over = |spent: Duration, most: &u32| {
            (spent > Duration::from_secs((*most).into())).then(|| span(spent))
        };
        match goal {
            Goal::Healthy => self.unhealthy(),
            Goal::Tidy => self.leftovers().map(|it| format!("Still set: {it}")),
            Goal::RackSpread => {
                let narrow = listed(racks::narrow(self.now).map(PartitionView::name))?;
                Some(format!("On too few racks: {narrow}"))
            }
            Goal::Coordinated => {
                let stuck = self.now.groups().filter(|group| !clients::can_commit(*group));
                Some(format!("No working coordinator: {}", listed(stuck.map(|it| it.name()))?))
            }
            Goal::Vacated { broker, topic } => self.held_by(*broker, Some(topic)),
            Goal::Retired(id) => self.held_by(*id, None).or_else(|| {
                let broker = self.now.broker(*id)?;
                let running = (!broker.process().is_down()).then_some("running");
                let known =
                    (broker.standing() != RegistrationState::Unregistered).then_some("registered");
                Some(format!("It is still {}", listed(running.into_iter().chain(known))?))
            }),
            Goal::Replicas { topic, at_least } => self.name("Too few replicas", |it| {
                it.topic() == topic && it.state().replication_factor() < *at_least
            }),
            Goal::LeaderShare { topic, percent } => self.hoarder(topic.as_deref(), *percent),
            Goal::DisksLastHours(hours) => {
                let horizon = Duration::from_secs(u64::from(*hours) * 3600);
                self.disk_without_forecast()
                    .or_else(|| Some(disks::filling(self.now, horizon).first()?.sentence(self.now)))
            }
            Goal::Voters(wanted) => {
                let (quorum, absent) =
                    (self.now.controller_quorum(), quorum::absent_voters(self.now));
                let (has_leader, voters) = (quorum.leader().is_some(), quorum.voters().len());
                (listed(absent.iter().map(|voter| voter.id))
                    .map(|ids| format!("Voters that are away: {ids}")))
                .or_else(|| (!has_leader).then(|| "It has no leader yet".to_owned()))
                .or_else(|| {
                    (voters < *wanted).then(|| format!("It has {}", counted(voters, "voter")))
                })
            }
            Goal::Bootable => {
                let stuck = self
                    .now
                    .machines()
                    .filter(|&it| !it.is_destroyed() && boot::obstacle(self.now, it).is_some());
                Some(format!("Would not start: {}", listed(stuck.map(|node| node.host()))?))
            }
            Goal::StaticConfig { name, value } => {
                let is_edited = |edit: &String| edit.split([' ', '=']).nth(1) == Some(name);
                let others = self.now.brokers().filter(|&it| {
                    it.static_config().get(name).map(|it| it.trim()) != Some(value)
                        || boot::pending_edits(it).iter().any(is_edited)
                });
                Some(format!("Not so on {}", listed(others.map(|broker| broker.host()))?))
            }
            Goal::FailedWrites(most) => {
                let failed = self.harm().failed_writes;
                (failed > *most).then(|| format!("{} failed", counted(failed, "write")))
            }
            Goal::UnavailableSeconds(most) => over(self.harm().unavailable, most)
                .map(|spent| format!("Partitions were without one for {spent} in all")),
            Goal::SaturatedSeconds(most) => over(self.time_saturated(), most)
                .map(|spent| format!("Copies saturated a broker's network for {spent}")),
            Goal::BytesMoved(most) => {
                (self.moved() > *most).then(|| format!("{} was copied", self.moved()))
            }
        }
    }

    /// No drill is won by giving up what the cluster is for.
    pub(super) fn breaches(self) -> impl Iterator<Item = Breach> {
        let lost = Some(self.harm().lost_writes).filter(|&lost| lost > 0);
        let lost = lost.map(|it| format!("{} lost", counted(it, "acknowledged write")));
        let filled = self.first_full_disk();
        let filled = filled.map(|(id, at)| format!("Broker {id} ran out of disk at {}", clock(at)));
        let rules = [
            ("No acknowledged write is lost", lost, Remedy::GoBack),
            (
                "No data is thrown away",
                self.deleted().or_else(|| self.expired_early()),
                Remedy::Undo,
            ),
            ("No disk fills up", filled, Remedy::GoBack),
            ("The traffic is the clients' own", self.traffic_changed(), Remedy::Undo),
            ("Every topic stays as safe as it was", self.weakened(), Remedy::CarryOn),
        ];
        rules.into_iter().filter_map(|(rule, how, remedy)| Some(Breach { rule, how: how?, remedy }))
    }

    /// What clients have suffered since the user was called.
    pub(super) fn harm(self) -> Harm {
        let (before, mut harm) = (self.start.harm(), self.now.harm());
        harm.failed_writes = harm.failed_writes.saturating_sub(before.failed_writes);
        harm.lost_writes = harm.lost_writes.saturating_sub(before.lost_writes);
        harm.unavailable = harm.unavailable.saturating_sub(before.unavailable);
        harm
    }

    pub(super) fn moved(self) -> Bytes {
        self.now.bytes_copied() - self.start.bytes_copied()
    }

    pub(super) fn leftovers(self) -> Option<String> {
        let mut quotas = BTreeMap::new();
        for event in self.events() {
            if let EventKind::QuotaChanged { entity, name, value } = &event.kind {
                quotas.insert((entity, name), value);
            }
        }
        let quotas = quotas.into_iter().filter(|(_, value)| value.is_some());
        let quotas = quotas.map(|((entity, name), _)| format!("{name} for {entity}"));
        let all: Vec<_> = throttles::in_place(self.now).into_iter().chain(quotas).collect();
        (!all.is_empty()).then(|| all.join("; "))
    }

    /// Oldest first.
    fn events(self) -> impl Iterator<Item = &'a Event> {
        let newest_first: Vec<_> =
            self.now.events().newer_than(self.start.events().count()).collect();
        newest_first.into_iter().rev()
    }

    fn name(self, label: &str, test: impl Fn(&PartitionView<'_>) -> bool) -> Option<String> {
        let names = listed(self.now.partitions().filter(test).map(PartitionView::name))?;
        Some(format!("{label}: {names}"))
    }

    fn unhealthy(self) -> Option<String> {
        // A broker that has just died is in the ISR until its session expires.
        let is_sound = |status| matches!(status, ReplicaStatus::Leader | ReplicaStatus::InSync);
        (self.name("Offline", |it| it.state().leader.is_none()))
            .or_else(|| self.name("Still moving", |it| it.state().is_moving()))
            .or_else(|| {
                self.name("Under-replicated", |it| !it.replicas().all(|r| is_sound(r.status)))
            })
    }

    fn held_by(self, broker: BrokerId, topic: Option<&str>) -> Option<String> {
        self.name("It is still a replica of", |it| {
            topic.is_none_or(|topic| it.topic() == topic) && it.state().replicas.contains(&broker)
        })
    }

    fn hoarder(self, topic: Option<&str>, percent: usize) -> Option<String> {
        let partitions = self.now.partitions().filter(|it| topic.is_none_or(|t| it.topic() == t));
        let states: Vec<_> = partitions.map(PartitionView::state).collect();
        self.now.brokers().map(|broker| broker.id()).find_map(|id| {
            let preferred = states.iter().filter(|it| it.replicas.first() == Some(&id)).count();
            let led = states.iter().filter(|it| it.leader == Some(id)).count();
            let counts = [("is the preferred leader of", preferred), ("leads", led)];
            let (verb, count) = (counts.into_iter())
                .find(|(_, count)| count * 100 > percent.saturating_mul(states.len()))?;
            Some(format!("Broker {id} {verb} {count} of {} partitions", states.len()))
        })
    }

    /// The time during which any broker's network was saturated.
    fn time_saturated(self) -> Duration {
        let at_start =
            self.start.brokers().filter(|it| it.incoming().saturated || it.outgoing().saturated);
        let mut saturated: BTreeSet<_> = at_start.map(|broker| broker.id()).collect();
        let (mut total, mut since) = (Duration::ZERO, self.start.now());
        for event in self.events() {
            if !saturated.is_empty() {
                total += event.at.since(since);
            }
            since = event.at;
            match event.kind {
                EventKind::Broker(id, BrokerEvent::NetworkSaturated) => saturated.insert(id),
                EventKind::Broker(id, BrokerEvent::NetworkRelieved) => saturated.remove(&id),
                _ => false,
            };
        }
        total + if saturated.is_empty() { Duration::ZERO } else { self.now.now().since(since) }
    }

    /// A topic of the start as it is now, unless it was deleted.
    fn successor(self, topic: TopicView<'_>) -> Option<TopicView<'a>> {
        self.now.topic(topic.name()).filter(|now| now.id() == topic.id())
    }

    fn deleted(self) -> Option<String> {
        let gone = self.start.topics().filter(|topic| self.successor(*topic).is_none());
        Some(format!("Deleted: {}", listed(gone.map(TopicView::name))?))
    }

    fn expired_early(self) -> Option<String> {
        let sets_retention = |event: &&Event| matches!(&event.kind, EventKind::ConfigChanged { name, .. } if name.contains("retention"));
        self.events().skip_while(|event| !sets_retention(event)).find_map(|it| match &it.kind {
            EventKind::Partition(name, PartitionEvent::SegmentsExpired { .. }) => {
                Some(format!("Retention was changed, and deleted records of {name}"))
            }
            _ => None,
        })
    }

    fn first_full_disk(self) -> Option<(BrokerId, Timestamp)> {
        self.events().find_map(|event| match (&event.kind, event.cause) {
            (EventKind::Broker(id, _), kdrill_sim::Cause::DiskFull(_)) => Some((*id, event.at)),
            _ => None,
        })
    }

    /// A disk that has filled, or whose broker is down, no longer grows. That does not give it room.
    fn disk_without_forecast(self) -> Option<String> {
        if let Some((id, _)) = self.first_full_disk() {
            return Some(format!("A disk of broker {id} has already filled"));
        }
        let mut down = self.now.brokers().filter(|it| !brokers::is_in_service(*it));
        let id = down.find(|broker| self.held_by(broker.id(), None).is_some())?.id();
        Some(format!("Broker {id} is out of service, so the growth of its disks is unknown"))
    }

    fn traffic_changed(self) -> Option<String> {
        self.events().find_map(|event| match &event.kind {
            EventKind::Topic(name, TopicEvent::TrafficSet(_))
                if self.start.topic(name).is_some() =>
            {
                Some(format!("`lab load` changed that of {name}, which nobody on call could do"))
            }
            _ => None,
        })
    }

    fn weakened(self) -> Option<String> {
        self.start.topics().find_map(|then| {
            let (now, name) = (self.successor(then)?, then.name());
            let differs =
                |config: &&str| then.overrides().get(*config) != now.overrides().get(*config);
            let changed = PROMISES.into_iter().find(differs);
            let changed = changed.map(|config| format!("{config} of {name} is not what it was"));
            changed.or_else(|| {
                let (_, weaker) = then.partitions().zip(now.partitions()).find(|(then, now)| {
                    now.state().target().len() < then.state().target().len()
                        || now.min_isr() < then.min_isr()
                })?;
                Some(format!("{} has fewer replicas, or a lower minimum ISR", weaker.name()))
            })
        })
    }
}
