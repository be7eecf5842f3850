use kdrill_sim::*;

use crate::harness::{Lab, ids, orders};

fn mid_move() -> Lab {
    let mut lab = Lab::holding("1 GB");
    lab.reassign(&[4, 2, 3]);
    lab.wait(2);
    lab
}

#[test]
fn the_outgoing_leader_leads_until_the_move_completes() {
    let mut lab = mid_move();
    assert_eq!(lab.row(), "leader=1 replicas=4,2,3,1 isr=1,2,3 adding=4 removing=1");
    assert_eq!(lab.first().state().leader_epoch, LeaderEpoch(0));
    assert_eq!(lab.health().under_replicated, 0);
    lab.wait(10);
    assert_eq!(lab.row(), "leader=4 replicas=4,2,3 isr=2,3,4");
    assert_eq!(lab.first().state().leader_epoch, LeaderEpoch(1));
}

#[test]
fn a_leader_that_stays_is_not_displaced_but_its_epoch_rises() {
    let mut lab = Lab::holding("1 MB");
    lab.reassign(&[4, 1, 2]);
    lab.wait(1);
    assert_eq!(lab.row(), "leader=1 replicas=4,1,2 isr=1,2,4");
    assert_eq!(lab.first().state().leader_epoch, LeaderEpoch(1));
    assert_eq!(lab.client().elect_leader(&orders(0), ElectionType::Preferred), Ok(()));
    assert_eq!(lab.row(), "leader=4 replicas=4,1,2 isr=1,2,4");
}

#[test]
fn reordering_and_shrinking_take_effect_at_once() {
    let mut lab = Lab::holding("1 GB");
    lab.reassign(&[3, 2, 1]);
    assert_eq!(lab.row(), "leader=1 replicas=3,2,1 isr=1,2,3");
    lab.reassign(&[3, 2]);
    assert_eq!(lab.row(), "leader=3 replicas=3,2 isr=2,3");
}

#[test]
fn a_dead_replica_that_stays_blocks_only_a_move_that_lowers_the_factor() {
    for (target, row) in [
        (&[4, 2, 3][..], "leader=4 replicas=4,2,3 isr=2,4"),
        (&[2, 3], "leader=1 replicas=2,3,1 isr=1,2 removing=1"),
    ] {
        let mut lab = Lab::holding("1 MB");
        lab.crash(3);
        lab.reassign(target);
        lab.wait(5);
        assert_eq!(lab.row(), row);
    }
}

#[test]
fn cancelling_does_not_restore_the_order() {
    let mut lab = mid_move();
    lab.client().cancel_reassignment(&orders(0)).unwrap();
    assert_eq!(lab.row(), "leader=1 replicas=2,3,1 isr=1,2,3");
    assert_eq!(lab.listing(4), "orders-0-delete;");
    let again = lab.client().cancel_reassignment(&orders(0)).unwrap_err();
    assert_eq!(again.kind, ErrorKind::NoReassignmentInProgress);
}

#[test]
fn a_new_target_is_compared_with_the_merged_list() {
    for (target, at_once, in_the_end) in [
        (
            &[4, 2, 3][..],
            "replicas=4,2,3,1 isr=1,2,3 adding=4 removing=1",
            "replicas=4,2,3 isr=2,3,4",
        ),
        (
            &[5, 2, 3],
            "replicas=5,2,3,1,4 isr=1,2,3 adding=5 removing=1,4",
            "replicas=5,2,3 isr=2,3,5",
        ),
        (
            &[4, 5, 3],
            "replicas=4,5,3,1,2 isr=1,2,3 adding=5 removing=1,2",
            "replicas=4,5,3 isr=3,4,5",
        ),
        (
            &[4, 2, 3, 1],
            "replicas=4,2,3,1 isr=1,2,3 adding=4 removing=1",
            "replicas=4,2,3 isr=2,3,4",
        ),
        (&[1, 2, 3], "replicas=1,2,3,4 isr=1,2,3 adding=4 removing=4", "adding=4 removing=4"),
    ] {
        let mut lab = mid_move();
        lab.reassign(target);
        assert_eq!(lab.row(), format!("leader=1 {at_once}"));
        lab.wait(60);
        assert!(lab.row().ends_with(in_the_end), "{target:?} ends as {}", lab.row());
    }
}

#[test]
fn a_preferred_election_fails_while_the_first_replica_is_copying() {
    let error = mid_move().client().elect_leader(&orders(0), ElectionType::Preferred).unwrap_err();
    assert_eq!(error.message, "The preferred leader was not available.");
}

#[test]
fn a_move_to_a_broker_that_died_waits_and_then_carries_on() {
    let mut lab = mid_move();
    lab.crash(4);
    let copied = lab.first().replicas().next().unwrap().size;
    assert!(copied > Bytes(0));
    assert_eq!(lab.time_to_finish(), None);
    lab.bring_back(4);
    lab.wait(10);
    assert_eq!(lab.row(), "leader=4 replicas=4,2,3 isr=2,3,4");
    assert_eq!(lab.bytes_copied(), lab.first().size());
}

#[test]
fn a_refused_request_changes_nothing() {
    let mut lab = Lab::holding("1 MB");
    let before = lab.clone();
    for (target, message) in [
        (
            &[1, 9][..],
            "The manual partition assignment includes broker 9, but no such broker is registered.",
        ),
        (&[1, 4, 4], "The manual partition assignment includes the broker 4 more than once."),
        (&[], "The manual partition assignment includes an empty replica list."),
        (&[1, 2], "The replication factor is changed from 3 to 2"),
    ] {
        let error = lab.client().reassign_partition(&orders(0), &ids(target), false).unwrap_err();
        assert_eq!(error.message, message);
    }
    assert_eq!(lab, before);
}
