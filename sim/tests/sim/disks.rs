use kdrill_sim::*;

use crate::harness::{Lab, orders};

fn two_disks(topic: &str) -> Lab {
    Lab::with("log_dirs = ['/a', '/b']\ndisk = '2 GB'", topic)
}

#[test]
fn a_replica_that_moved_away_lingers_for_a_minute() {
    let mut lab = Lab::holding("1 MB");
    lab.reassign(&[2, 3]);
    lab.wait(59);
    assert_eq!(lab.listing(1), "orders-0-delete;");
    lab.wait(1);
    assert_eq!(lab.listing(1), ";");
}

#[test]
fn what_a_broker_lost_while_down_becomes_a_stray_for_good() {
    let lose_it: [fn(&mut Lab); 2] =
        [|lab| lab.reassign(&[1, 2]), |lab| lab.client().delete_topic("orders").unwrap()];
    for lose in lose_it {
        let mut lab = Lab::holding("1 MB");
        lab.crash(3);
        lose(&mut lab);
        assert_eq!(lab.listing(3), "orders-0;");
        lab.bring_back(3);
        lab.wait(86_400);
        assert_eq!(lab.listing(3), "orders-0-stray;");
    }
}

#[test]
fn a_paused_broker_deletes_what_it_lost_as_usual() {
    let mut lab = Lab::holding("1 MB");
    lab.pause(BrokerId(3)).unwrap();
    lab.client().delete_topic("orders").unwrap();
    lab.resume(BrokerId(3)).unwrap();
    assert_eq!(lab.listing(3), "orders-0-delete;");
}

#[test]
fn a_move_between_dirs_builds_a_future_replica_under_its_own_throttle() {
    let mut lab = two_disks("replicas = [[1]]\nsize = '100 MB'");
    let name = "replica.alter.log.dirs.io.max.bytes.per.second";
    lab.configure(ConfigResource::Broker(BrokerId(1)), name, "5000000").unwrap();
    lab.client().alter_replica_log_dir(BrokerId(1), &orders(0), "/b").unwrap();
    lab.wait(18);
    assert_eq!(lab.listing(1), "orders-0;orders-0-future;");
    lab.wait(5);
    assert_eq!(lab.listing(1), "orders-0-delete;orders-0;");
}

#[test]
fn new_replicas_go_to_the_emptiest_dir_that_is_not_cordoned() {
    let mut lab = two_disks("replicas = [[1], [1], [1]]");
    assert_eq!(lab.listing(1), "orders-0 orders-2;orders-1;");
    lab.configure(ConfigResource::Broker(BrokerId(1)), "cordoned.log.dirs", "/b").unwrap();
    lab.client().create_partitions("orders", 4, Some(&[vec![BrokerId(1)]])).unwrap();
    assert_eq!(lab.listing(1), "orders-0 orders-2 orders-3;orders-1;");
}

#[test]
fn a_full_disk_takes_its_dir_offline_and_the_first_dir_the_broker() {
    let mut lab = two_disks("replicas = [[1], [1]]");
    let fill = |lab: &mut Lab, index| {
        let batch = Batch::filler(1, Bytes(1_000_000));
        lab.client().produce(&orders(index), &batch, 2_000, Acks::All).unwrap();
        lab.wait(10);
    };
    fill(&mut lab, 1);
    assert_eq!(
        (lab.health().offline, lab.broker(BrokerId(1)).unwrap().process()),
        (1, Process::Running)
    );
    fill(&mut lab, 0);
    assert_eq!(lab.broker(BrokerId(1)).unwrap().process(), Process::Crashed);
}

#[test]
fn traffic_fills_a_disk_when_arithmetic_says() {
    let mut lab = Lab::with("disk = '10 GB'", "replicas = [[1]]\ntraffic = '1 MB/s'");
    lab.wait(9_998);
    assert!(!lab.has_said("the disk is full"));
    lab.wait(4);
    assert!(lab.has_said("Broker 1 took /var/lib/kafka/data offline: the disk is full"));
}

#[test]
fn retention_deletes_whole_segments_and_bounds_the_log() {
    let mut lab = Lab::with("", "replicas = [[1, 2, 3]]\ntraffic = '1 MB/s'");
    lab.configure_topic("retention.ms", "3600000");
    lab.wait(30 * 86_400);
    let size = lab.first().size().0;
    assert!((3_600_000_000..3_600_000_000 + (1 << 30)).contains(&size), "{size}");
    lab.set_traffic("orders", ByteRate(0)).unwrap();
    lab.wait(4_000);
    assert_eq!(lab.first().start_offset(), lab.first().end_offset());
}

#[test]
fn deleting_a_running_brokers_replica_crashes_it_and_a_restart_refills_it() {
    let mut lab = Lab::holding("1 MB");
    lab.delete_from_disk(BrokerId(2), "/var/lib/kafka/data", "orders-0").unwrap();
    lab.wait(11);
    assert_eq!(
        (lab.row().as_str(), lab.listing(2).as_str()),
        ("leader=1 replicas=1,2,3 isr=1,3", ";")
    );
    lab.bring_back(2);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,3 isr=1,2,3");
}

/// orders-0 is on its way from `/a` to `/b` on broker 1, and will be for long.
fn moving_between_dirs() -> Lab {
    let mut lab = two_disks("replicas = [[1]]\nsize = '100 MB'");
    let name = "replica.alter.log.dirs.io.max.bytes.per.second";
    lab.configure(ConfigResource::Broker(BrokerId(1)), name, "1000000").unwrap();
    lab.client().alter_replica_log_dir(BrokerId(1), &orders(0), "/b").unwrap();
    lab.wait(3);
    lab
}

#[test]
fn a_future_replica_uses_the_room_that_its_files_take() {
    let lab = moving_between_dirs();
    let dir = lab.broker(BrokerId(1)).unwrap().log_dirs().nth(1).unwrap();
    assert!(dir.used() > Bytes(0));
    assert_eq!(dir.used(), dir.entries()[0].size());
}

#[test]
fn a_future_replica_keeps_its_name_until_its_broker_learns_that_the_topic_is_gone() {
    let mut lab = moving_between_dirs();
    lab.crash(1);
    lab.client().delete_topic("orders").unwrap();
    assert_eq!(lab.listing(1), "orders-0;orders-0-future;");
    lab.bring_back(1);
    assert_eq!(lab.listing(1), "orders-0-stray;orders-0-stray;");
}

#[test]
fn a_replica_deleted_from_a_second_dir_stays_offline_until_a_restart() {
    let mut lab = two_disks("replicas = [[1], [1]]");
    lab.delete_from_disk(BrokerId(1), "/b", "orders-1").unwrap();
    lab.client().elect_all_leaders(ElectionType::Unclean);
    assert_eq!((lab.listing(1).as_str(), lab.health().offline), ("orders-0;;", 1));
    lab.shut_down(1);
    lab.bring_back(1);
    assert_eq!((lab.listing(1).as_str(), lab.health().offline), ("orders-0;orders-1;", 0));
}

#[test]
fn a_broker_clears_nothing_out_of_an_offline_dir() {
    let mut lab = two_disks("replicas = [[1], [1, 2], [1], [1]]");
    lab.client().reassign_partition(&orders(1), &[BrokerId(2)], true).unwrap();
    lab.delete_from_disk(BrokerId(1), "/b", "orders-3").unwrap();
    lab.wait(120);
    assert_eq!(lab.listing(1), "orders-0 orders-2;orders-1-delete;");
}

#[test]
fn a_new_replica_has_no_files_of_segments_that_expired_before_it() {
    let mut lab = Lab::holding("1 MB");
    lab.configure_topic("retention.ms", "1000");
    lab.wait(300);
    lab.reassign(&[1, 2, 4]);
    lab.wait(1);
    assert_eq!(lab.row(), "leader=1 replicas=1,2,4 isr=1,2,4");
    assert!(lab.disk_use()[&BrokerId(1)] > Bytes(0));
    assert_eq!(lab.disk_use()[&BrokerId(4)], Bytes(0));
}

#[test]
fn one_write_that_overfills_a_large_disk_is_noticed_within_a_second() {
    let mut lab = Lab::holding("0 B");
    lab.write(4_000_000_000, Acks::All).unwrap();
    lab.wait(1);
    assert!(lab.has_said("the disk is full"));
}
