use super::*;

fn with_topic(partitions: u32) -> Runner {
    let mut shell = shell(BARE);
    ok(
        &mut shell,
        &format!(
            "kafka-topics --create --topic t --partitions {partitions} --replication-factor 3"
        ),
    );
    shell
}

fn offsets(shell: &mut Runner) -> Vec<u64> {
    let lines = ok(shell, "kafka-get-offsets --topic t");
    lines.lines().map(|line| line.rsplit(':').next().unwrap().parse().unwrap()).collect()
}

fn perf_test(options: &str) -> String {
    format!("kafka-producer-perf-test --topic t {options}")
}

#[test]
fn lines_are_sent_while_the_input_is_still_open() {
    let mut shell = with_topic(1);
    ok(&mut shell, "{ echo a; sleep 100; echo b; } | kafka-console-producer --topic t & sleep 5");
    assert_eq!(offsets(&mut shell), [1]);
    ok(&mut shell, "wait");
    assert_eq!(offsets(&mut shell), [2]);
}

#[test]
fn a_signal_loses_no_lingering_record() {
    let mut shell = with_topic(1);
    let producer = "kafka-console-producer --topic t --timeout 50000";
    ok(&mut shell, &format!("{producer} < <(echo a; sleep 100) & sleep 5; kill $!; sleep 1"));
    assert_eq!(offsets(&mut shell), [1]);
}

#[test]
fn a_test_keeps_to_its_throughput() {
    let mut shell = with_topic(1);
    let taken =
        time_taken(&mut shell, &perf_test("--num-records 3000 --record-size 100 --throughput 100"));
    assert!((30..=31).contains(&taken.as_secs()), "{taken:?}");
    assert_eq!(offsets(&mut shell), [3000]);
}

#[test]
fn a_hundred_million_records_spread_evenly() {
    let mut shell = with_topic(4);
    let report =
        ok(&mut shell, &perf_test("--num-records 100000000 --record-size 10 --throughput -1"));
    assert!(report.lines().last().unwrap().starts_with("100000000 records sent, "));
    let offsets = offsets(&mut shell);
    assert_eq!(offsets.iter().sum::<u64>(), 100_000_000);
    assert!(offsets.iter().all(|count| count.abs_diff(25_000_000) < 250_000), "{offsets:?}");
}

#[test]
fn every_record_is_written_once_through_a_leaders_crash() {
    let mut shell = with_topic(4);
    let test = perf_test("--num-records 6000 --record-size 100 --throughput 100");
    let report = ok(&mut shell, &format!("{test} & sleep 10; lab kill broker-1; wait"));
    assert!(report.lines().last().unwrap().starts_with("6000 records sent, "));
    assert_eq!(offsets(&mut shell).iter().sum::<u64>(), 6000);
}
