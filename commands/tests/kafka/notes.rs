use super::*;

/// The notes that the last of `scripts` leaves.
fn notes(file: &str, scripts: &[&str]) -> String {
    let mut shell = shell(file);
    let notes = scripts.iter().map(|script| {
        shell.run(script);
        shell.world.take_notes().join("\n")
    });
    notes.fold(String::new(), |_, latest| latest)
}

#[track_caller]
fn check(scripts: &[&str], words: &str) {
    let notes = notes(PLAYGROUND, scripts);
    assert!(notes.contains(words), "{notes}");
}

fn start_slowly(partition: u32, replicas: &str) -> String {
    reassign("--execute --additional --throttle 5000000", partition, replicas)
}

#[test]
fn a_sound_plan_leaves_no_note() {
    assert_eq!(notes(PLAYGROUND, &[&start_slowly(0, "4,2,3")]), "");
}

#[test]
fn a_file_refused_for_how_it_was_saved() {
    let execute = "kafka-reassign-partitions --execute --reassignment-json-file p.json";
    let generate = r#"kafka-reassign-partitions --generate --broker-list 1,2,3 > p.json \
        --topics-to-move-json-file <(echo '{"topics":[{"topic":"orders"}]}')"#;
    check(&[generate, execute], "whole output");
    check(&[r"printf '\xef\xbb\xbf{}' > p.json", execute], "byte order mark");
    check(&["echo '{“version”:1}' > p.json", execute], "curly quotes");
    check(&[": > p.json", execute], "empties the file");
}

#[test]
fn mistakes_in_a_plan() {
    check(&[&reassign("--execute", 0, r#""1","2""#)], "without quotes");
    check(&[&reassign("--execute", 0, "1,4,4")], "only one replica");
    check(&[&reassign("--execute", 0, "1,4,2")], "from 3 racks to 2");
    check(&["lab stop 3", &reassign("--execute", 0, "4,2,3")], "Broker 3 is not live");
}

#[test]
fn a_plan_that_overfills_a_disk() {
    let topic = |name, broker| {
        format!("[[topic]]\nname = '{name}'\nsize = '6 GB'\nreplicas = [[{broker}]]\n")
    };
    let small =
        format!("{BARE}[hardware]\ndisk = '10 GB'\n{}{}", topic("orders", 1), topic("other", 2));
    assert!(notes(&small, &[&reassign("--execute", 0, "2")]).contains("Broker 2 may need 12."));
    assert_eq!(notes(&small, &[&reassign("--execute", 0, "3")]), "");
}

#[test]
fn mistakes_with_throttles() {
    check(&[&reassign("--execute --throttle 10MB", 0, "4,2,3")], "one plain number");
    check(&[&reassign("--execute --throttle 150000", 0, "4,2,3")], "cannot finish");
    check(
        &["lab load --topic orders --rate 0", &reassign("--execute --throttle 10000", 0, "4,2,3")],
        "10.0 kB/s",
    );
    check(&["lab stop 1", &start_slowly(0, "4,2,3")], "broker 1 cannot answer");
    check(
        &[&start_slowly(0, "4,2,3"), "sleep 1000; kafka-reassign-partitions --list"],
        "still has a throttle",
    );
}

#[test]
fn acting_while_a_move_runs() {
    let start = start_slowly(0, "4,2,3");
    check(&[&start, &reassign("--execute", 0, "4,2,3")], "--additional");
    check(&[&start, &start], "Keep the one from the first");
    check(&[&start, &reassign("--verify", 0, "4,2,3")], "exits 0");
    check(&[&start, &start_slowly(1, "5,3,4"), &reassign("--cancel", 0, "4,2,3")], "full speed");
    check(
        &[&start, "kafka-leader-election --election-type preferred --topic orders --partition 0"],
        "still copying",
    );
}

#[test]
fn addresses_from_another_guide() {
    check(&["kafka-topics --zookeeper zk:2181 --list"], "older Kafka");
    check(&["kafka-topics --bootstrap-server localhost:9092 --list"], "for `broker-1:9092`");
    check(&["kafka-topics --bootstrap-server localhost:29092 --list"], "try `broker-1:9092");
    check(&["kafka-topics --bootstrap-server kafka:9092 --list"], "No such host");
}
