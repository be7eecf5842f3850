//! Disks that have failed, or are about to fill.

use std::collections::BTreeMap;
use std::time::Duration;

use kdrill_sim::{
    BrokerEvent, BrokerId, ByteRate, Bytes, Cause, Cluster, EventKind, Severity, Timestamp,
};

use super::{Finding, brokers};
use crate::forks::fire_next_timer;
use crate::words::{clock, span};

/// How far ahead a warning looks.
const NOTICE: Duration = Duration::from_secs(2 * 3600);
/// Limits a look ahead, in timers times partitions.
const EFFORT: u64 = 500_000;

pub(crate) struct Filling {
    broker: BrokerId,
    when: When,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum When {
    BeforeCopiesEnd {
        missing: Bytes,
    },
    At {
        time: Timestamp,
        /// Whether it is only the earliest time, which supposes that copies land at once.
        is_earliest: bool,
    },
}

#[derive(Clone, Copy, Default)]
struct Growth {
    written: ByteRate,
    /// What replicas that are behind have yet to fetch.
    missing: Bytes,
}

impl Filling {
    pub(crate) fn sentence(&self, cluster: &Cluster) -> String {
        let id = self.broker;
        let capacity = cluster.broker(id).map(|it| it.disk_capacity()).unwrap_or_default();
        let state = format!("Broker {id} has used {} of {capacity}", cluster.disk_use()[&id]);
        let time = |at: Timestamp| format!("{}, in {}", clock(at), span(at.since(cluster.now())));
        match self.when {
            When::BeforeCopiesEnd { missing } => format!("{state}, and has {missing} yet to copy"),
            When::At { time: at, is_earliest: false } => {
                format!("{state}, and a disk will be full at {}", time(at))
            }
            When::At { time: at, is_earliest: true } => {
                format!("{state}, and with its copies a disk may be full as early as {}", time(at))
            }
        }
    }
}

/// The brokers that will run out of disk within `horizon`, soonest first.
pub(crate) fn filling(cluster: &Cluster, horizon: Duration) -> Vec<Filling> {
    let mut growth: BTreeMap<BrokerId, Growth> = BTreeMap::new();
    for partition in cluster.partitions() {
        for id in &partition.state().replicas {
            growth.entry(*id).or_default().written += partition.write_rate();
        }
        if partition.state().isr.len() < partition.state().replicas.len() {
            for replica in partition.replicas() {
                growth.entry(replica.broker).or_default().missing +=
                    partition.size() - replica.size;
            }
        }
    }
    let used = cluster.disk_use();
    let (mut estimates, mut is_close) = (Vec::new(), false);
    for broker in cluster.brokers().filter(|broker| brokers::is_in_service(*broker)) {
        let Growth { written, missing } = growth.get(&broker.id()).copied().unwrap_or_default();
        let (used, coming) = (used[&broker.id()], missing + written.over(horizon));
        // With several disks, all of it may land on one.
        is_close |=
            coming > Bytes(0) && broker.log_dirs().any(|dir| used + coming > dir.capacity());
        let free = broker.disk_capacity() - used;
        let when = if missing > free {
            When::BeforeCopiesEnd { missing }
        } else if coming > free {
            let time = cluster.now() + Duration::from_secs((free - missing).0 / written.0);
            When::At { time, is_earliest: missing > Bytes(0) }
        } else {
            continue;
        };
        estimates.push(Filling { broker: broker.id(), when });
    }
    estimates.sort_by_key(|filling| filling.when);
    let is_copying = cluster.brokers().any(|broker| broker.incoming().copies > ByteRate(0));
    // Estimates know nothing of retention. The model does, but is quick only while nothing copies.
    (is_close && !is_copying).then(|| foreseen(cluster, horizon)).flatten().unwrap_or(estimates)
}

fn foreseen(cluster: &Cluster, horizon: Duration) -> Option<Vec<Filling>> {
    let (mut fork, end) = (cluster.clone(), cluster.now() + horizon);
    let mut timers = EFFORT / cluster.health().partitions.max(1);
    while fire_next_timer(&mut fork, end).is_some() {
        timers = timers.checked_sub(1)?;
    }
    let filling = |(broker, time)| Filling { broker, when: When::At { time, is_earliest: false } };
    Some(filled_on(&fork, cluster).into_iter().map(filling).collect())
}

/// Whose disks have filled on a fork since it left the `cluster`, and when. The earliest comes first.
pub(super) fn filled_on(fork: &Cluster, cluster: &Cluster) -> Vec<(BrokerId, Timestamp)> {
    let events = fork.events().newer_than(cluster.events().count());
    let failures = events.filter_map(|event| match (&event.kind, event.cause) {
        (EventKind::Broker(_, BrokerEvent::LogDirFailed { .. }), Cause::DiskFull(broker)) => {
            Some((broker, event.at))
        }
        _ => None,
    });
    let mut failures: Vec<_> = failures.collect();
    failures.reverse();
    failures
}

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    let filling = filling(cluster, NOTICE).into_iter().map(|filling| {
        let text = format!("{}. Kafka gives no warning of a full disk.", filling.sentence(cluster));
        let help = match filling.when {
            When::BeforeCopiesEnd { .. } => "Cancel the move, and choose a broker with more room.",
            When::At { .. } => {
                "Move partitions to brokers with room (`df` on each shows it), or keep less data. \
                 Space comes back only after a move has ended."
            }
        };
        Finding::new(Severity::Warning, text, help).on([filling.broker])
    });
    let running = cluster.brokers().filter(|broker| brokers::is_in_service(*broker));
    let failed = running.flat_map(|broker| {
        broker.log_dirs().filter(|dir| !dir.is_online()).map(move |dir| {
            let text = format!("Broker {} has taken {} offline.", broker.id(), dir.path());
            let help = match dir.is_broken() { true => "Its disk is broken. Stop the broker, put in another with `lab disk replace`, format that, and start it.", false => "Make room on it and restart the broker, or reassign its replicas." };
            Finding::new(Severity::Alarm, text, help).on([broker.id()])
        })
    });
    failed.chain(filling).collect()
}

pub(super) fn dead_cleaners(cluster: &Cluster) -> Vec<Finding> {
    let finding = |broker: BrokerId| {
        let text = format!(
            "The log cleaner of broker {broker} has died, so the compacted partitions that it leads only grow."
        );
        let help = "Restart the broker, or change its `log.cleaner.threads` with `kafka-configs`.";
        Finding::new(Severity::Warning, text, help).on([broker])
    };
    cluster.brokers().filter(|it| it.has_dead_cleaner()).map(|it| finding(it.id())).collect()
}
