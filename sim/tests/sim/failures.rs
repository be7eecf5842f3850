use kdrill_sim::*;

use crate::harness::{Lab, ids, orders};

/// Brokers 3, 2 and 1 go in that order; broker 2 in the given way.
fn all_down(lose_second: fn(&mut Lab, i32)) -> Lab {
    let mut lab = Lab::holding("1 MB");
    lab.crash(3);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2");
    lose_second(&mut lab, 2);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1 elr=2");
    lab.crash(1);
    assert_eq!(lab.row(), "replicas=1,2,3 elr=1,2 last=1");
    lab
}

#[test]
fn a_dead_leader_keeps_its_place_until_its_session_expires() {
    let mut lab = Lab::holding("1 MB");
    lab.kill(BrokerId(1)).unwrap();
    lab.wait(6);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
    let error = lab.write(1, Acks::All).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unreachable(BrokerId(1), ConnectError::Refused));
    lab.wait(5);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2,3");
}

#[test]
fn a_controlled_shutdown_hands_over_at_once_and_the_timer_hands_back() {
    let mut lab = Lab::holding("1 MB");
    lab.stop(BrokerId(1)).unwrap();
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2,3");
    lab.wait(15);
    lab.bring_back(1);
    lab.wait(278);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=1,2,3");
    lab.wait(1);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
}

#[test]
fn a_restart_waits_for_the_old_session() {
    let mut lab = Lab::holding("1 MB");
    lab.kill(BrokerId(3)).unwrap();
    lab.bring_back(3);
    assert_eq!(lab.broker(BrokerId(3)).unwrap().process(), Process::Starting);
    lab.wait(8);
    assert_eq!(lab.broker(BrokerId(3)).unwrap().standing(), RegistrationState::Active);
}

#[test]
fn an_eligible_replica_leads_only_after_a_clean_stop() {
    let mut lab = all_down(Lab::shut_down);
    lab.bring_back(2);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2 elr=1");

    let mut lab = all_down(Lab::crash);
    lab.bring_back(3);
    lab.bring_back(2);
    assert_eq!(lab.row(), "replicas=1,2,3 elr=1 last=1");
    lab.bring_back(1);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
    assert!(lab.has_said("broker 1 leads after an unclean election"));
}

#[test]
fn below_min_isr_the_high_watermark_stands_still() {
    let mut lab = Lab::holding("0 B");
    lab.crash(2);
    lab.crash(3);
    assert_eq!(lab.write(1, Acks::All).unwrap_err().kind, ErrorKind::NotEnoughReplicas);
    lab.write(5, Acks::Leader).unwrap();
    assert_eq!(lab.client().list_offset(&orders(0), OffsetSpec::Latest), Ok(Some(Offset(0))));
    lab.bring_back(2);
    assert_eq!(lab.client().list_offset(&orders(0), OffsetSpec::Latest), Ok(Some(Offset(5))));
}

#[test]
fn acks_all_waits_for_a_dead_follower_until_it_is_fenced() {
    let mut lab = Lab::holding("0 B");
    lab.kill(BrokerId(3)).unwrap();
    let receipt = lab.write(1, Acks::All).unwrap();
    lab.wait(5);
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), None);
    lab.wait(6);
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), Some(Ok(())));
}

#[test]
fn an_unclean_election_loses_what_the_winner_missed() {
    let mut lab = Lab::holding("0 B");
    lab.write(2, Acks::All).unwrap();
    lab.crash(3);
    lab.write(5, Acks::All).unwrap();
    lab.crash(2);
    lab.crash(1);
    lab.bring_back(3);
    lab.client().elect_leader(&orders(0), ElectionType::Unclean).unwrap();
    assert!(lab.has_said("5 committed records are lost, from offset 2 on"));
    lab.write(1, Acks::Leader).unwrap();
    lab.bring_back(1);
    assert!(lab.has_said("broker 1 cut its log back from offset 7 to 2"));
    assert_eq!(lab.first().high_watermark(), Offset(3));
}

#[test]
fn enabling_unclean_elections_acts_at_the_next_turn_of_the_timer() {
    let mut lab = all_down(Lab::crash);
    lab.bring_back(3);
    lab.configure_topic("unclean.leader.election.enable", "true");
    lab.wait(200);
    assert_eq!(lab.health().offline, 1);
    lab.wait(100);
    assert_eq!(lab.row(), "leader=3 replicas=1,2,3 isr=3");
}

#[test]
fn a_frozen_follower_is_dropped_for_lag_only_if_it_lacks_something() {
    let mut lab = Lab::from_toml(
        "version = 1
        broker = [{id = 1}, {id = 2}]
        config = { 'broker.session.timeout.ms' = '600000' }
        topic = [{ name = 'orders', replicas = [[1, 2]] }]",
    );
    lab.pause(BrokerId(2)).unwrap();
    lab.wait(100);
    assert_eq!(lab.row(), "leader=1 replicas=1,2 isr=1,2");
    lab.write(1, Acks::Leader).unwrap();
    lab.wait(15);
    assert_eq!(lab.row(), "leader=1 replicas=1,2 isr=1");
    lab.resume(BrokerId(2)).unwrap();
    lab.wait(1);
    assert_eq!(lab.row(), "leader=1 replicas=1,2 isr=1,2");
}

#[test]
fn an_unregistered_broker_stays_in_replica_lists_and_out_of_isrs() {
    let mut lab = Lab::holding("1 MB");
    lab.client().unregister_broker(BrokerId(1)).unwrap();
    lab.wait(600);
    assert_eq!(lab.row(), "leader=2 replicas=1,2,3 isr=2,3");
    assert_eq!(lab.client().nodes().len(), 4);
}

#[test]
fn alpha_loses_42_replicas_with_103_and_21_with_102() {
    for (broker, under_replicated) in [(103, 42), (102, 21)] {
        let mut lab = Lab::from_toml(include_str!("../../../fixtures/clusters/alpha.toml"));
        let directory_id =
            |lab: &Lab| lab.broker(BrokerId(broker)).unwrap().log_dirs().next().unwrap().id();
        let old_id = directory_id(&lab);
        lab.wipe(BrokerId(broker)).unwrap();
        lab.wait(11);
        assert_eq!(lab.health().under_replicated, under_replicated);
        lab.bring_back(broker);
        lab.wait(5);
        assert_eq!(lab.health().under_replicated, 0);
        assert_ne!(directory_id(&lab), old_id);
    }
}

#[test]
fn a_new_min_isr_clears_the_elr_as_a_change_of_its_own() {
    let mut lab = all_down(Lab::crash);
    let (epoch, seen) = (lab.first().state().partition_epoch, lab.events().count());
    lab.configure_topic("min.insync.replicas", "3");
    assert_eq!(lab.row(), "replicas=1,2,3");
    assert_eq!(lab.first().state().partition_epoch, epoch + 1);
    let cleared = EventKind::Partition(orders(0), PartitionEvent::ElrChanged { to: Vec::new() });
    assert!(lab.events().newer_than(seen).any(|event| event.kind == cleared));
}

#[test]
fn a_log_that_retention_emptied_still_agrees_with_one_that_it_spared() {
    let mut lab = Lab::with("", "replicas = [[1, 2]]\nconfig = { 'retention.ms' = '1000' }");
    lab.write(5, Acks::All).unwrap();
    lab.shut_down(2);
    lab.wait(300);
    assert_eq!(lab.first().start_offset(), Offset(5));
    lab.shut_down(1);
    lab.bring_back(2);
    lab.bring_back(1);
    assert_eq!(lab.row(), "leader=2 replicas=1,2 isr=1,2");
    assert!(!lab.has_said("cut its log back"));
}

#[test]
fn a_cancel_that_forces_a_replica_into_the_isr_is_an_unclean_election() {
    let mut lab = Lab::with("", "replicas = [[1, 2]]\nsize = '1 MB'");
    lab.configure_topic("min.insync.replicas", "1");
    lab.crash(2);
    lab.crash(1);
    lab.reassign(&[2, 3]);
    lab.bring_back(2);
    lab.configure_topic("unclean.leader.election.enable", "true");
    lab.client().cancel_reassignment(&orders(0)).unwrap();
    assert!(lab.has_said("broker 2 leads after an unclean election"));
}

#[test]
fn a_former_leaders_unshared_records_do_not_acknowledge_its_successors() {
    let mut lab = Lab::with("", "replicas = [[1, 2]]");
    lab.pause(BrokerId(2)).unwrap();
    lab.write(5, Acks::Leader).unwrap();
    lab.pause(BrokerId(1)).unwrap();
    lab.resume(BrokerId(2)).unwrap();
    lab.reassign(&[2, 1]);
    lab.client().elect_leader(&orders(0), ElectionType::Preferred).unwrap();
    let receipt = lab.write(3, Acks::All).unwrap();
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), None);
    lab.resume(BrokerId(1)).unwrap();
    lab.wait(1);
    assert_eq!(lab.client().acknowledgement(&orders(0), receipt), Some(Ok(())));
}

#[test]
fn a_follower_that_loses_its_disk_stays_in_the_isr_until_it_is_fenced() {
    for moment in 0..15 {
        let mut lab = Lab::with("", "replicas = [[3, 2, 1]]\nsize = '1 MB'");
        lab.wait(60 + moment);
        lab.wipe(BrokerId(2)).unwrap();
        lab.wait(6);
        assert_eq!(lab.first().state().isr, ids(&[3, 2, 1]));
        lab.wait(6);
        assert_eq!(lab.first().state().isr, ids(&[3, 1]));
    }
}

#[test]
fn a_destroyed_machine_loses_its_process_and_logs_even_without_meta_properties() {
    for stopped_first in [false, true] {
        let mut lab = Lab::holding("1 MB");
        if stopped_first {
            lab.shut_down(2);
        }
        lab.delete_from_disk(BrokerId(2), "/var/lib/kafka/data", "meta.properties").unwrap();
        lab.destroy(BrokerId(2)).unwrap();
        assert!(lab.broker(BrokerId(2)).unwrap().process().is_down());
        assert_eq!(lab.listing(2), ";");
    }
}
