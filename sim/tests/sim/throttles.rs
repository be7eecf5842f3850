use kdrill_sim::*;

use crate::harness::{Lab, ids, orders};

fn seconds_to_move(mut lab: Lab, throttle: u64) -> Option<u64> {
    lab.throttle(throttle);
    lab.reassign(&[4, 2, 3]);
    lab.time_to_finish()
}

fn with_traffic(rate: &str) -> Lab {
    let topic = format!("replicas = [[1, 2, 3]]\nsize = '200 MB'\ntraffic = '{rate}'");
    Lab::with("disk = '1 TB'", &topic)
}

#[track_caller]
fn assert_near(actual: Option<u64>, expected: u64) {
    let actual = actual.expect("the move ends");
    assert!(actual.abs_diff(expected) * 10 <= expected, "{actual} s is not near {expected} s");
}

#[test]
fn half_the_throttle_takes_twice_as_long() {
    assert_near(seconds_to_move(Lab::holding("100 MB"), 2_000_000), 50);
    assert_near(seconds_to_move(Lab::holding("100 MB"), 1_000_000), 100);
}

#[test]
fn without_a_throttle_the_network_sets_the_pace() {
    let mut lab = Lab::holding("10 GB");
    lab.reassign(&[4, 2, 3]);
    assert_near(lab.time_to_finish(), 80);
}

#[test]
fn in_sync_traffic_counts_against_the_leaders_budget() {
    // 5 MB/s, less 2 for the two followers, must outrun 1: 200 MB at a net 2 MB/s.
    assert_near(seconds_to_move(with_traffic("1 MB/s"), 5_000_000), 100);
}

#[test]
fn a_throttle_below_the_traffic_never_finishes() {
    assert_eq!(seconds_to_move(with_traffic("1 MB/s"), 900_000), None);
    assert_eq!(seconds_to_move(with_traffic("1 MB/s"), 2_500_000), None);
}

#[test]
fn the_first_fetch_is_free_and_a_tiny_limit_is_overshot() {
    assert_eq!(seconds_to_move(Lab::holding("500 kB"), 1000), Some(1));
    assert_near(seconds_to_move(Lab::holding("20 MB"), 1000), 220);
}

#[test]
fn a_limit_that_empty_answers_use_up_lets_nothing_through() {
    assert_eq!(seconds_to_move(Lab::holding("20 MB"), 10), None);
}

#[test]
fn a_rate_or_a_list_alone_does_nothing() {
    let mut only_rate = Lab::holding("100 MB");
    only_rate
        .configure(ConfigResource::BrokerDefaults, "leader.replication.throttled.rate", "1")
        .unwrap();
    let mut only_list = Lab::holding("100 MB");
    only_list.configure_topic("leader.replication.throttled.replicas", "*");
    for mut lab in [only_rate, only_list] {
        lab.reassign(&[4, 2, 3]);
        assert_eq!(lab.time_to_finish(), Some(1));
    }
}

#[test]
fn all_partitions_of_a_broker_share_its_budget() {
    let mut lab = Lab::with("", "replicas = [[1], [2], [3], [1]]\nsize = '1 GB'");
    lab.throttle(10_000_000);
    for index in 0..4 {
        lab.client().reassign_partition(&orders(index), &ids(&[4]), true).unwrap();
    }
    assert_near(lab.time_to_finish(), 100);
}

#[test]
fn raising_the_throttle_applies_at_once() {
    let mut lab = Lab::holding("1 GB");
    lab.throttle(1_000_000);
    lab.reassign(&[4, 2, 3]);
    lab.wait(100);
    let rate = lab.first().replicas().next().unwrap().copy_rate;
    assert!((900_000..1_200_000).contains(&rate.0), "{rate}");
    lab.throttle(1_000_000_000);
    assert_near(lab.time_to_finish(), 8);
}

#[test]
fn sparse_bursts_get_through_faster_than_the_limit() {
    // The limit alone would make it 54 s. The recordings of timed moves hold the same case.
    assert_near(seconds_to_move(Lab::with("", "replicas = [[2, 3]]\nsize = '8 MB'"), 150_000), 43);
}

#[test]
fn a_follower_that_lacks_nothing_rejoins_under_a_spent_throttle() {
    let mut lab = Lab::holding("1 GB");
    lab.throttle(1);
    lab.shut_down(2);
    lab.bring_back(2);
    assert_eq!(lab.first().state().isr.len(), 3);
}
