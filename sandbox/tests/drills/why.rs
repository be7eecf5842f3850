//! `why`, and the warnings of the side panel.

use std::time::Duration;

use kdrill::words::clock;
use kdrill::{Batch, Sandbox, Start};
use kdrill_sim::{Cluster, EventKind, PartitionEvent, Timestamp};

use crate::rules::enter;
use crate::{assert_has, drill, playground, run};

fn execute(topic: &str, replicas: &str, options: &str) -> String {
    let plan = format!(
        r#"{{"partitions":[{{"topic":"{topic}","partition":0,"replicas":[{replicas}]}}]}}"#
    );
    format!("kafka-reassign-partitions --execute --reassignment-json '{plan}' {options}")
}

/// When something that `is_sought` last happens within some hours, if nobody steps in.
fn last(batch: &Batch, hours: u64, is_sought: impl Fn(&EventKind) -> bool) -> Option<Timestamp> {
    let mut cluster: Cluster = batch.cluster().clone();
    let seen = cluster.events().count();
    cluster.advance_to(cluster.now() + Duration::from_secs(hours * 3600));
    cluster.events().newer_than(seen).find(|event| is_sought(&event.kind)).map(|event| event.at)
}

fn is_completion(kind: &EventKind) -> bool {
    matches!(kind, EventKind::Partition(_, PartitionEvent::ReassignmentCompleted { .. }))
}

#[test]
fn a_move_ends_when_why_said() {
    let moves = [
        ("orders", "4,2,3", "", "network, 125 MB/s"),
        ("orders", "4,2,3", "--throttle 20000000", "replication.throttled.rate, 20.0 MB/s"),
        ("orders", "4,5,6", "--throttle 5000000", "each of 3 copies"),
        ("clicks", "2,3,1", "--throttle 4000000", "of which in-sync replicas use 1.0 MB/s"),
    ];
    for (topic, replicas, options, limit) in moves {
        let mut batch = playground();
        let script = format!("{}; sleep 5; why {topic}-0", execute(topic, replicas, options));
        let answer = run(&mut batch, &script, 0);
        let end = clock(last(&batch, 1, is_completion).unwrap());
        assert_has(&answer, &format!("the move of {topic}-0 will end at {end}, in "));
        assert_has(&answer, limit);
    }
}

#[test]
fn a_move_never_ends_when_why_said_so() {
    let cases = [
        (execute("clicks", "2,3,1", "--throttle 400000"), "so the copy is not gaining"),
        (execute("clicks", "2,3,1", "; lab kill 1; sleep 20"), "Broker 1 crashed"),
    ];
    for (script, cause) in cases {
        let mut batch = playground();
        let answer = run(&mut batch, &format!("{script}; sleep 5; why clicks-0"), 0);
        assert_has(&answer, "the move of clicks-0 will never end");
        assert_has(&answer, cause);
        assert_eq!(last(&batch, 6, is_completion), None);
    }
}

#[test]
fn a_recovery_ends_when_why_said() {
    let mut batch = playground();
    let answer = run(&mut batch, "lab rm 3; sleep 20; lab start 3; sleep 20; why broker-3", 0);
    let joins =
        |kind: &_| matches!(kind, EventKind::Partition(_, PartitionEvent::IsrChanged { .. }));
    assert_has(&answer, "broker 3's recovery of ");
    assert_has(&answer, &format!("will end at {}", clock(last(&batch, 1, joins).unwrap())));
}

#[test]
fn a_disk_fills_when_why_said() {
    let mut batch = drill("disk-filling", 0);
    let answer = run(&mut batch, "why 1", 0);
    let crash = EventKind::Broker(kdrill_sim::BrokerId(1), kdrill_sim::BrokerEvent::Crashed);
    let full = clock(last(&batch, 1, |kind| *kind == crash).unwrap());
    assert_has(&answer, &format!("a disk will be full at {full}"));
    assert_has(&run(&mut batch, "sleep 3600; why 1", 0), "because its disk is full");
}

#[test]
fn it_says_why_a_broker_leads_and_why_another_is_outside_the_isr() {
    let mut batch = playground();
    assert_has(&run(&mut batch, "why orders-0", 0), "Broker 1 has led from the start.");
    let answer = run(&mut batch, "lab kill broker-1; sleep 30; why orders-0", 0);
    assert_has(&answer, "ago (broker 1 was fenced). Broker 1 is preferred, but cannot lead");
    assert_has(&answer, "Broker 1 left the ISR at 09:00:");
    assert_has(&answer, "`lab start broker-1`");
    let answer = run(&mut batch, "lab start broker-1; sleep 90; why orders-0", 0);
    assert_has(&answer, "Broker 1 is preferred and in sync");
    assert_has(&answer, "--election-type preferred");
}

#[test]
fn the_cost_of_an_unclean_election_is_what_why_said() {
    let mut batch = drill("offline-partition", 0);
    let answer = run(&mut batch, "why payments-0", 0);
    run(&mut batch, "kafka-leader-election --election-type unclean --all-topic-partitions", 0);
    let lost = batch.cluster().harm().lost_writes;
    assert_has(&answer, &format!("would lose {lost} committed records"));
    assert_has(&run(&mut batch, "why payments-0", 0), &format!("It lost {lost} committed records"));
}

#[test]
fn it_explains_topics_and_groups_and_refuses_the_unknown() {
    let mut batch = playground();
    assert_eq!(run(&mut batch, "why", 0), "Nothing is wrong.\n");
    assert_has(&run(&mut batch, "why billing", 0), "Its name hashes to __consumer_offsets-");
    let answer = run(&mut batch, "lab kill 1 2; sleep 300; why orders", 0);
    assert_has(&answer, "NOT_ENOUGH_REPLICAS");
    assert!(!answer.contains("Failed writes so far: 0"), "{answer}");
    assert_has(&run(&mut batch, "why orders-99", 1), "no partition, broker, topic or group");
}

#[test]
fn asking_does_not_fork_a_walkthrough() {
    let mut sandbox = Sandbox::new(Start::scenario("move-a-partition")).unwrap();
    sandbox.go_to_step(3).unwrap();
    assert_has(&enter(&mut sandbox, "why orders-0"), "will end at");
    assert!(!sandbox.walkthrough().unwrap().forked);
}

#[test]
fn the_side_panel_warns_of_what_kafka_keeps_quiet_about() {
    let cases = [
        (execute("audit", "4,2,3", "--throttle 50000000; sleep 60"), "Nothing is moving, yet"),
        (execute("audit", "1,4,3", "; sleep 60"), "are in rack-a, rack-a, rack-c"),
        ("lab load --topic audit --rate 40000000; sleep 5".to_owned(), "a disk will be full"),
        (execute("clicks", "2,3,1", "; sleep 8"), "Copies saturate the network"),
    ];
    for (script, warning) in cases {
        let mut sandbox = Sandbox::new(Start::default()).unwrap();
        assert_eq!(sandbox.advice(), []);
        let shown = enter(&mut sandbox, &script);
        assert!(!shown.contains(warning), "{shown}");
        assert_has(&format!("{:?}", sandbox.advice()), warning);
    }
}

#[test]
fn retention_that_will_make_room_in_time_raises_no_alarm() {
    let mut batch = playground();
    assert_has(&run(&mut batch, "lab load --topic audit --rate 30000000; why", 0), "will be full");
    let limit = "kafka-configs --alter --topic audit --add-config retention.bytes=5000000000";
    assert_has(&run(&mut batch, &format!("{limit}; why"), 0), "Nothing is wrong");
}

#[test]
fn a_warning_gives_a_partition_of_the_users_as_its_example() {
    let mut batch = Batch::new(&Start::cluster("playground")).unwrap();
    assert_has(&run(&mut batch, "lab kill broker-3; sleep 20; why", 0), "(audit-0, ...)");
}

#[test]
fn the_throttle_that_it_advises_ends_the_move_when_it_says() {
    let mut batch = playground();
    let answer = run(
        &mut batch,
        &format!("{}; sleep 5; why", execute("clicks", "2,3,1", "--throttle 400000")),
        0,
    );
    let advice = answer
        .split_once("again with `")
        .and_then(|(_, rest)| rest.split_once('`'))
        .expect(&answer)
        .0;
    assert_has(&answer, "On a fork, that ends it in ");
    run(&mut batch, &execute("clicks", "2,3,1", advice), 0);
    assert!(last(&batch, 6, is_completion).is_some());
}

#[test]
fn it_finds_the_way_out_of_a_replica_that_is_both_added_and_removed() {
    let mut batch = playground();
    let second = |options| execute("orders", "1,2,3", options);
    let script = format!(
        "{}; {}; sleep 600; why orders-0",
        execute("orders", "1,2,6", "--throttle 20000000"),
        second("--additional")
    );
    let answer = run(&mut batch, &script, 0);
    assert_has(&answer, "broker 6 is listed as both adding and removing");
    assert_has(&answer, "`--cancel --preserve-throttles` with the second plan, and then execute");
    let cancel = second("--preserve-throttles").replace("--execute", "--cancel");
    run(&mut batch, &format!("{cancel}; {}", second("")), 0);
    assert_eq!(batch.cluster().health().moving, 0);
}

#[test]
fn a_throttle_list_with_a_space_holds_back_nothing_and_it_says_so() {
    for (list, is_held_back) in [("0:4,1:4", true), ("0:4, 1:4", false)] {
        let mut batch = playground();
        let script = format!(
            "kafka-configs --alter --broker 4 --add-config follower.replication.throttled.rate=1000000
             kafka-configs --alter --topic audit --add-config 'follower.replication.throttled.replicas=[{list}]'
             {}; sleep 60; why audit",
            execute("audit", "4,2,3", "")
        );
        let answer = run(&mut batch, &script, 0);
        assert_eq!(batch.cluster().health().moving > 0, is_held_back, "{answer}");
        assert_eq!(answer.contains("has a space in it"), !is_held_back, "{answer}");
    }
}

#[test]
fn a_dead_cleaner_is_named_until_either_remedy_is_taken() {
    for remedy in [
        "kafka-configs --alter --broker 2 --add-config log.cleaner.threads=2",
        "ssh broker-2 sudo systemctl restart kafka; sleep 30",
    ] {
        let mut batch = playground();
        let finding = "The log cleaner of broker 2 has died";
        assert_has(&run(&mut batch, "lab cleaner kill broker-2; why", 0), finding);
        let log = run(&mut batch, "ssh broker-2 cat /opt/kafka/logs/log-cleaner.log", 0);
        assert_has(&log, "[kafka-log-cleaner-thread-0]: Stopped");
        assert!(!run(&mut batch, &format!("{remedy}; why"), 0).contains(finding), "{remedy}");
    }
}

#[test]
fn the_disk_that_may_fill_first_is_named_first_whether_or_not_it_copies() {
    let mut batch = playground();
    let plan = execute("payments", "4,5,3", "--throttle 1000000");
    let answer = run(
        &mut batch,
        &format!("{plan}; lab load --topic audit --rate 45000000; sleep 2; why"),
        0,
    );
    let place = |words| answer.find(words).unwrap_or_else(|| panic!("{answer}"));
    assert!(place("may be full as early as") < place("will be full at"), "{answer}");
}
