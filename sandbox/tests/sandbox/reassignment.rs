//! A throttle sets the pace of a move.

use kdrill::{Batch, Setting, Source, Start};

use crate::driver::{PLAN, execute, stdout};

/// The seconds that 200 MB take to move, if that is under a day.
fn seconds_to_move(traffic: &str, throttle: u64) -> Option<u64> {
    let file = format!(
        r#"version = 1
           broker = [{{ id = 1 }}, {{ id = 2 }}, {{ id = 3 }}, {{ id = 4 }}]
           topic = [{{ name = "orders", replicas = [[1, 2, 3]], size = "200 MB", traffic = "{traffic}" }}]"#
    );
    let mut batch = Batch::new(&Setting::Cluster(Source::File(file)).into()).unwrap();
    stdout(&mut batch, &execute(throttle));
    let began = batch.cluster().now();
    let verify = format!("kafka-reassign-partitions --verify --reassignment-json {PLAN}");
    for pause in [0; 500].into_iter().chain([86_400]) {
        if stdout(&mut batch, &format!("sleep {pause}; {verify}")).contains("is completed") {
            return Some(batch.cluster().now().since(began).as_secs());
        }
    }
    None
}

#[test]
fn half_the_throttle_takes_about_twice_as_long() {
    let [fast, slow] = [2_000_000, 1_000_000].map(|rate| seconds_to_move("0 B/s", rate).unwrap());
    assert!((90..=115).contains(&fast), "{fast}");
    assert!((1.8..=2.2).contains(&(slow as f64 / fast as f64)), "{slow} against {fast}");
}

#[test]
fn a_throttle_below_the_traffic_never_finishes() {
    assert_eq!(seconds_to_move("500 kB/s", 400_000), None);
    assert!(seconds_to_move("500 kB/s", 4_000_000).is_some());
}

#[test]
fn the_replace_broker_runbook_runs_as_written() {
    let start = Start { strict: true, ..Start::cluster("alpha") };
    let mut batch = Batch::new(&start).unwrap();
    let walkthrough = kdrill::scenarios().into_iter().find(|it| it.id == "replace-broker-new-id");
    let write_plan = &walkthrough.unwrap().steps[3].actions[0].command;
    let runbook = format!(
        r"set -e
./lab.sh rm alpha-b3
sleep 15
./lab.sh cli kafka-cluster.sh list-endpoints --bootstrap-server alpha-b1:9092 --include-fenced-brokers
./lab.sh up alpha-replace
sleep 15
{write_plan}
./lab.sh cli kafka-reassign-partitions.sh --bootstrap-server alpha-b1:9092,alpha-b2:9092 \
  --execute --reassignment-json-file /tmp/replace.json
sleep 10
./lab.sh cli kafka-cluster.sh unregister --bootstrap-server alpha-b1:9092 --id 103
./lab.sh cli kafka-leader-election.sh --bootstrap-server alpha-b1:9092 \
  --election-type PREFERRED --all-topic-partitions
./lab.sh dist"
    );
    assert!(stdout(&mut batch, &runbook).contains("broker 106 replicas=42 leaders=14"));
    assert_eq!(batch.cluster().health().under_replicated, 0);
}
