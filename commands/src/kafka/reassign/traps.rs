//! Notes for the side panel, where a reassignment goes wrong in a way that Kafka does not explain.
//!
//! They may look at the simulation directly, since they never reach the tool's output.

use std::collections::{BTreeMap, BTreeSet};

use kdrill_sim::throttle::lists_replicas;
use kdrill_sim::{BrokerId, ByteRate, Bytes, Cluster};

use super::Moves;
use super::plan::Assignment;
use crate::kafka::java::joined;
use crate::kafka::jvm::Jvm;

/// Below this, a throttle was probably meant in some larger unit.
const CRAWL: ByteRate = ByteRate(100_000);

pub(super) fn rate_with_unit(jvm: &Jvm) {
    jvm.note("A throttle is one plain number, in bytes per second: 10 MB/s is `10000000`.");
}

pub(super) fn moves_in_flight(jvm: &Jvm, moves: &Moves) {
    jvm.note(format!(
        "Any move in flight blocks `--execute`, even one of the same plan, and there are {}. Add \
         `--additional` to go ahead or to change the throttle.",
        moves.len()
    ));
}

pub(super) fn dead_target(jvm: &Jvm, id: BrokerId) {
    if jvm.cluster().broker(id).is_some() {
        jvm.note(format!(
            "Broker {id} is not live, and every broker in a plan must be, even one that already \
             holds the replica. Nothing was started."
        ));
    }
}

pub(super) fn throttle_on_dead_broker(jvm: &Jvm, brokers: &BTreeSet<BrokerId>) {
    let is_live = |id| jvm.cluster().broker(id).is_some_and(|it| it.standing().is_listed());
    let dead = joined(brokers.iter().filter(|id| !is_live(**id)), ", ");
    if !dead.is_empty() {
        jvm.note(format!(
            "`--throttle` sets a rate on every broker in the move, and broker {dead} cannot answer. \
             No move was started, but the other throttle configs are now set. Run `--execute` \
             without `--throttle`, and they apply."
        ));
    }
}

pub(super) fn verified_too_early(jvm: &Jvm, own_moves: bool) {
    jvm.note(match own_moves {
        true => {
            "`--verify` exits 0 while a move is still running. A script has to look for \
             \"in progress\" in its output."
        }
        false => {
            "This plan is not moving, but other partitions are, so no throttle was removed. Run \
             `--verify` again when they have finished."
        }
    });
}

pub(super) fn clearing_under_other_moves(jvm: &Jvm, others: usize) {
    let is_throttled = jvm.cluster().brokers().any(|it| it.incoming().throttle.is_some());
    if others > 0 && is_throttled {
        jvm.note(format!(
            "`--cancel` removes the throttle from every broker, so the moves that go on ({others}) \
             now run at full speed. `--preserve-throttles` would have kept it."
        ));
    }
}

pub(super) fn leftover_throttle(jvm: &Jvm) {
    let cluster = jvm.cluster();
    let throttled = cluster.topics().find(|topic| lists_replicas(topic.overrides()));
    if let Some(topic) = throttled {
        jvm.note(format!(
            "Nothing is moving, but {} still has a throttle, which would slow a replica that falls \
             behind. `--verify` with the plan removes it.",
            topic.name()
        ));
    }
}

/// What is wrong with a plan that Kafka has just accepted.
pub(super) fn started(
    jvm: &Jvm,
    earlier: &Moves,
    before: &Assignment,
    targets: &Assignment,
    throttle: Option<u64>,
) {
    let cluster = jvm.cluster();
    let mid_move = targets.keys().any(|partition| earlier.contains_key(partition)).then(|| {
        "The rollback plan printed just now lists old and new replicas together, as they are \
         mid-move. Keep the one from the first `--execute`."
            .to_owned()
    });
    let slow = throttle.and_then(|rate| slow_throttle(&cluster, targets, ByteRate(rate)));
    let notes = [
        mid_move,
        slow,
        full_disk(&cluster, before, targets),
        lost_rack(&cluster, before, targets),
    ];
    notes.into_iter().flatten().for_each(|note| jvm.note(note));
}

fn slow_throttle(cluster: &Cluster, targets: &Assignment, throttle: ByteRate) -> Option<String> {
    let mut incoming: BTreeMap<BrokerId, ByteRate> = BTreeMap::new();
    for partition in targets.keys().filter_map(|name| cluster.partition(name)) {
        for id in &partition.state().adding {
            *incoming.entry(*id).or_default() += partition.write_rate();
        }
    }
    let (id, written) = incoming.into_iter().max_by_key(|(_, rate)| *rate)?;
    if written >= throttle && written.0 > 0 {
        return Some(format!(
            "Producers write {written} to the partitions that broker {id} has to copy, and the \
             throttle allows {throttle}. Kafka reports no error, but this move cannot finish."
        ));
    }
    (throttle < CRAWL)
        .then(|| format!("A throttle is in bytes per second: this one is {throttle}."))
}

fn full_disk(cluster: &Cluster, before: &Assignment, targets: &Assignment) -> Option<String> {
    let mut peak: BTreeMap<BrokerId, Bytes> = BTreeMap::new();
    for (name, target) in targets {
        for id in target.iter().filter(|id| !before[name].contains(id)) {
            *peak.entry(*id).or_default() += cluster.partition(name)?.size();
        }
    }
    let used = cluster.disk_use();
    peak.into_iter().find_map(|(id, arriving)| {
        let (peak, capacity) = (arriving + *used.get(&id)?, cluster.broker(id)?.disk_capacity());
        (peak > capacity).then(|| {
            format!(
                "Broker {id} may need {peak} and has {capacity}. Kafka does not check, and old \
                 copies stay until each move ends."
            )
        })
    })
}

fn lost_rack(cluster: &Cluster, before: &Assignment, targets: &Assignment) -> Option<String> {
    let racks = |ids: &[BrokerId]| cluster.rack_count(ids);
    let narrower = |(name, target): &(_, &Vec<BrokerId>)| {
        racks(target) < racks(&before[*name]).min(target.len())
    };
    let (name, target) = targets.iter().find(narrower)?;
    Some(format!(
        "This plan narrows {name} from {} racks to {}. Kafka does not check a plan's rack spread.",
        racks(&before[name]),
        racks(target)
    ))
}
