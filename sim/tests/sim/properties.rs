//! Random operator actions and faults, with a checker that knows only the public views.

use std::time::Duration;

use kdrill_sim::*;
use proptest::prelude::*;

use crate::harness::{Lab, ids, orders};

#[derive(Clone, Debug)]
enum Action {
    Wait(u64),
    Write(i32, u64, Acks),
    Reassign(i32, Vec<i32>),
    Cancel(i32),
    Elect(ElectionType),
    Fault(fn(&mut Cluster, BrokerId) -> Result<(), LabError>, i32),
    Unregister(i32),
    MoveDir(i32, i32, &'static str),
    DeleteDir(i32, i32, &'static str),
    Configure(&'static str, &'static str),
    Throttle(u64),
    Traffic(u64),
}

fn action() -> impl Strategy<Value = Action> {
    let (partition, broker) = (|| 0..3, || 1..=5);
    let dir = || prop::sample::select(vec!["/a", "/b"]);
    let faults = vec![
        Cluster::start as fn(&mut Cluster, BrokerId) -> _,
        Cluster::start,
        Cluster::start,
        Cluster::stop,
        Cluster::kill,
        Cluster::wipe,
        Cluster::pause,
        Cluster::resume,
    ];
    let configs = vec![
        ("min.insync.replicas", "1"),
        ("min.insync.replicas", "3"),
        ("unclean.leader.election.enable", "true"),
        ("retention.bytes", "3000000"),
        ("retention.ms", "20000"),
        ("segment.bytes", "1048576"),
        ("segment.ms", "5000"),
    ];
    let target = prop::sample::subsequence(vec![1, 2, 3, 4, 5], 1..=4).prop_shuffle();
    let acks = prop::sample::select(vec![Acks::Leader, Acks::All]);
    let election = prop::sample::select(vec![ElectionType::Preferred, ElectionType::Unclean]);
    prop_oneof![
        12 => prop_oneof![0..3_000u64, 0..20_000u64, 0..400_000u64].prop_map(Action::Wait),
        4 => (partition(), 1..9_000u64, acks).prop_map(|(p, count, acks)| Action::Write(p, count, acks)),
        6 => (partition(), target).prop_map(|(p, target)| Action::Reassign(p, target)),
        2 => partition().prop_map(Action::Cancel),
        2 => election.prop_map(Action::Elect),
        12 => (prop::sample::select(faults), broker()).prop_map(|(fault, id)| Action::Fault(fault, id)),
        1 => broker().prop_map(Action::Unregister),
        2 => (broker(), partition(), dir()).prop_map(|(id, p, dir)| Action::MoveDir(id, p, dir)),
        1 => (broker(), partition(), dir()).prop_map(|(id, p, dir)| Action::DeleteDir(id, p, dir)),
        3 => prop::sample::select(configs).prop_map(|(name, value)| Action::Configure(name, value)),
        2 => (1..3_000_000u64).prop_map(Action::Throttle),
        2 => (0..600_000u64).prop_map(Action::Traffic),
    ]
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    prop::collection::vec(action(), 0..60)
}

fn start() -> Lab {
    let topic = "replicas = [[1, 2, 3], [2, 3, 4], [5, 1, 2]]
        size = '30 MB'
        traffic = '90 kB/s'
        [[topic]]
        name = '__consumer_offsets'
        replicas = [[3, 4, 5]]
        [[group]]
        name = 'billing'
        topics = ['orders']
        members = 2";
    Lab::with("log_dirs = ['/a', '/b']\nnetwork = '2 MB/s'", topic)
}

/// Refusals are part of the game, so their results are dropped.
fn apply(lab: &mut Lab, action: &Action, slice: Duration) {
    match *action {
        Action::Wait(millis) => {
            let end = lab.now() + Duration::from_millis(millis);
            while lab.now() < end {
                let next = end.min(lab.now() + slice);
                lab.advance_to(next);
            }
        }
        Action::Write(p, count, acks) => {
            drop(lab.client().produce(&orders(p), &Batch::filler(3, Bytes(70)), count, acks));
        }
        Action::Reassign(p, ref target) => {
            drop(lab.client().reassign_partition(&orders(p), &ids(target), true));
        }
        Action::Cancel(p) => drop(lab.client().cancel_reassignment(&orders(p))),
        Action::Elect(election) => drop(lab.client().elect_all_leaders(election)),
        Action::Fault(fault, id) => drop(fault(lab, BrokerId(id))),
        Action::Unregister(id) => drop(lab.client().unregister_broker(BrokerId(id))),
        Action::MoveDir(id, p, dir) => {
            drop(lab.client().alter_replica_log_dir(BrokerId(id), &orders(p), dir));
        }
        Action::DeleteDir(id, p, dir) => {
            drop(lab.delete_from_disk(BrokerId(id), dir, &orders(p).to_string()));
        }
        Action::Configure(name, value) => lab.configure_topic(name, value),
        Action::Throttle(rate) => lab.throttle(rate),
        Action::Traffic(rate) => lab.set_traffic("orders", ByteRate(rate)).unwrap(),
    }
}

fn play(mut lab: Lab, actions: &[Action], slice: Duration) -> Lab {
    actions.iter().for_each(|action| apply(&mut lab, action, slice));
    lab
}

fn check_partition(before: PartitionView<'_>, now: PartitionView<'_>, records_were_lost: bool) {
    let state = now.state();
    assert!(state.leader.is_none_or(|leader| state.isr.contains(&leader)), "{state:?}");
    assert!(state.isr.iter().all(|id| state.replicas.contains(id)), "{state:?}");
    assert!(state.leader_epoch >= before.state().leader_epoch);
    assert!(state.partition_epoch >= before.state().partition_epoch);
    assert!(now.start_offset() <= now.high_watermark() && now.high_watermark() <= now.end_offset());
    assert!(records_were_lost || now.high_watermark() >= before.high_watermark());
    for replica in now.replicas().filter(|replica| replica.status == ReplicaStatus::Leader) {
        assert_eq!(replica.end_offset, now.end_offset());
    }
}

fn check_disks(lab: &Lab) {
    for dir in lab.brokers().flat_map(BrokerView::log_dirs) {
        let mut files = Bytes(0);
        for entry in dir.entries() {
            assert_eq!(entry.segments().map(|segment| segment.size).sum::<Bytes>(), entry.size());
            assert_eq!(
                dir.entry(&entry.name).map(|found| found.partition),
                Some(entry.partition.clone())
            );
            files += entry.size() + entry.expired_segments.iter().map(|segment| segment.size).sum();
        }
        assert_eq!(files, dir.used());
    }
}

fn heal(lab: &mut Lab) {
    lab.throttle(1_000_000_000);
    for id in ids(&[1, 2, 3, 4, 5]) {
        drop(lab.stop(id));
        lab.wait(5);
        lab.start(id).unwrap();
    }
    lab.wait(60);
    lab.client().elect_all_leaders(ElectionType::Unclean);
    lab.wait(60);
    (0..3).for_each(|p| drop(lab.client().cancel_reassignment(&orders(p))));
    lab.wait(900);
}

proptest! {
    #[test]
    fn how_time_is_cut_does_not_matter(actions in actions(), slice in 70..2_000u64) {
        let (whole, sliced) = (Duration::MAX, Duration::from_millis(slice));
        prop_assert!(play(start(), &actions, whole) == play(start(), &actions, sliced));
    }

    #[test]
    fn a_fork_leaves_its_origin_untouched(first in actions(), then in actions()) {
        let origin = play(start(), &first, Duration::MAX);
        play(origin.clone(), &then, Duration::MAX);
        prop_assert!(origin == play(start(), &first, Duration::MAX));
    }

    #[test]
    fn the_invariants_hold_throughout_and_a_healed_cluster_converges(actions in actions()) {
        let mut lab = start();
        for action in &actions {
            let before = lab.clone();
            apply(&mut lab, action, Duration::MAX);
            let lost = lab.events().newer_than(before.events().count()).any(|event| {
                matches!(event.kind, EventKind::Partition(_, PartitionEvent::RecordsLost { .. }))
            });
            before.partitions().zip(lab.partitions()).for_each(|(a, b)| check_partition(a, b, lost));
            check_disks(&lab);
        }
        heal(&mut lab);
        prop_assert_eq!(lab.health(), Health { partitions: 4, ..Health::default() });
        for partition in lab.partitions() {
            prop_assert!(partition.state().has_preferred_leader(), "{:?}", partition.state());
            prop_assert!(partition.replicas().all(|replica| replica.size == partition.size()));
        }
        prop_assert!(lab.partitions().all(|partition| partition.refused_rate() == ByteRate(0)));
        let flowing: u64 = lab.partitions().map(|p| p.write_rate().0 * p.state().replicas.len() as u64).sum();
        prop_assert_eq!(lab.brokers().map(|broker| broker.incoming().steady.0).sum::<u64>(), flowing);
    }
}
