//! `rehearse` foretells what running the plan does.

mod batches;
mod demands;

use kdrill::{Batch, Setting, Source, Start};
use serde_json::{Value, json};

use crate::stdout;

const SHIFT: &[(&str, u32, &[u32])] = &[("orders", 0, &[4, 2, 3]), ("clicks", 0, &[5, 3, 4])];

fn with_plan(start: &Start, moves: &[(&str, u32, &[u32])]) -> Batch {
    let entry = |(topic, partition, replicas): &_| json!({ "topic": topic, "partition": partition, "replicas": replicas });
    let plan = json!({ "version": 1, "partitions": moves.iter().map(entry).collect::<Vec<_>>() });
    let mut batch = Batch::new(start).unwrap();
    stdout(&mut batch, &format!("echo '{plan}' > plan.json"));
    batch
}

fn rehearse(batch: &mut Batch, options: &str) -> (u8, Value) {
    let output = batch.run(&format!("rehearse plan.json --json {options}"));
    let report = serde_json::from_slice(&output.stdout);
    (
        output.status,
        report.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr))),
    )
}

/// Four brokers, and a topic `t` with these settings.
fn small(hardware: &str, topic: &str) -> Start {
    let brokers: String = (1..=4).map(|id| format!("[[broker]]\nid = {id}\n")).collect();
    let file =
        format!("version = 1\n[hardware]\n{hardware}\n{brokers}[[topic]]\nname = 't'\n{topic}");
    Setting::Cluster(Source::File(file)).into()
}

#[test]
fn it_foretells_the_real_run_and_changes_nothing() {
    let mut batch = with_plan(&Start::default(), SHIFT);
    let mut untouched = batch.cluster().clone();
    let (status, report) = rehearse(&mut batch, "--throttle 20000000");
    assert_eq!((status, &report["verdict"]), (0, &json!("safe")), "{report:#}");
    untouched.advance_to(batch.cluster().now());
    assert!(untouched == *batch.cluster());

    let run = "kafka-reassign-partitions --execute --reassignment-json-file plan.json --throttle 20000000 >&2
               s=$SECONDS; until kafka-reassign-partitions --list | grep -q No; do :; done; echo $((SECONDS - s))";
    let seconds: f64 = stdout(&mut batch, run).trim().parse().unwrap();
    assert!(
        (seconds - report["duration_seconds"].as_f64().unwrap()).abs() < 5.0,
        "{seconds} {report:#}"
    );
    let moved = batch.cluster().bytes_copied().0;
    assert!(moved.abs_diff(report["bytes_moved"].as_u64().unwrap()) < moved / 100);

    let distribution = stdout(&mut batch, "lab dist");
    for broker in report["brokers"].as_array().unwrap() {
        let (replicas, leaders) = (&broker["replicas"]["after"], &broker["leaders"]["after"]);
        let line = format!("broker {} replicas={replicas} leaders={leaders}\n", broker["id"]);
        assert!(distribution.contains(&line), "{line}{distribution}");
    }
    let [peak, before] =
        ["peak", "before"].map(|when| report["brokers"][4]["disk"][when].as_u64().unwrap());
    assert!(peak - before > 3_000_000_000);
    assert!(report["brokers"][4]["network"]["peak_in"].as_u64().unwrap() > 20_000_000);
}

#[test]
fn the_least_throttle_parts_the_moves_that_end_from_those_that_never_do() {
    let lists = "replicas = [[1, 2, 3], [2, 1, 3], [3, 2, 1], [1, 3, 2]]";
    let start = small("", &format!("size = '800 MB'\ntraffic = '4 MB/s'\n{lists}"));
    let plans: [&[(&str, u32, &[u32])]; 3] = [
        &[("t", 0, &[4, 2, 3])],
        &[("t", 0, &[1, 2, 4]), ("t", 3, &[1, 4, 2])],
        &[("t", 0, &[4, 2, 3]), ("t", 1, &[2, 4, 3]), ("t", 2, &[3, 2, 4]), ("t", 3, &[4, 3, 2])],
    ];
    for plan in plans {
        let mut batch = with_plan(&start, plan);
        let least = rehearse(&mut batch, "").1["least_throttle"].as_u64().unwrap();
        let (status, below) = rehearse(&mut batch, &format!("--throttle {}", least / 100 * 85));
        assert_eq!((status, &below["duration"]), (1, &json!("never")), "{below:#}");
        let (status, above) = rehearse(&mut batch, &format!("--throttle={}", least / 100 * 115));
        assert_eq!(status, 0, "{above:#}");
    }
}

#[test]
fn under_a_daily_peak_the_least_throttle_holds_when_the_plan_is_executed() {
    let topic = "size = '800 MB'\ntraffic = '100 kB/s'\nreplicas = [[1, 2, 3]]";
    let [by_day, by_night] = ["09:00-21:00", "21:00-09:00"].map(|hours| {
        let start = small(&format!("[workload]\npeak = '3x {hours}'"), topic);
        let planned = || with_plan(&start, &[("t", 0, &[4, 2, 3])]);
        let least = rehearse(&mut planned(), "").1["least_throttle"].as_u64().unwrap();
        let ends_within_a_month = |throttle: u64| {
            let run = format!(
                "kafka-reassign-partitions --execute --reassignment-json-file plan.json --throttle {throttle} >&2
                 sleep 30d; kafka-reassign-partitions --list"
            );
            stdout(&mut planned(), &run).starts_with("No partition reassignments")
        };
        assert!(ends_within_a_month(least / 10 * 11), "{hours}: {least}");
        assert!(!ends_within_a_month(least / 10 * 9), "{hours}: {least}");
        least
    });
    // A move that starts in the quiet hours can end before it meets the peak.
    assert!(by_night < by_day / 3 * 2, "{by_night} {by_day}");
}

#[test]
fn unsafe_plans_fail_and_say_why() {
    let tight = small("disk = '15 GB'", "size = '20 GB'\nreplicas = [[1], [2]]");
    let pair = small("", "size = '1 GB'\nreplicas = [[1, 2]]");
    let cases: [(_, (&str, u32, &[u32]), _); 4] = [
        (Start::default(), ("audit", 0, &[1, 2, 4]), "leaves audit-0 in fewer racks"),
        (Start::default(), ("audit", 0, &[1]), "fewer replicas than min.insync.replicas"),
        (pair, ("t", 0, &[1]), "a single replica"),
        (tight, ("t", 0, &[2]), "Disks fill and fail: /var/lib/kafka/data on broker 2"),
    ];
    for (start, entry, reason) in cases {
        let (status, report) = rehearse(&mut with_plan(&start, &[entry]), "--throttle 50000000");
        assert!(status == 1 && report["concerns"].to_string().contains(reason), "{report:#}");
    }
}

#[test]
fn changes_of_factor_and_time_under_min_isr_are_reported() {
    let topic = "size = '1 GB'\nreplicas = [[1, 2]]\nconfig = { 'min.insync.replicas' = '2' }";
    let mut batch = with_plan(&small("", topic), &[("t", 0, &[1, 3, 4])]);
    stdout(&mut batch, "lab stop 2; sleep 30");
    let (status, report) = rehearse(&mut batch, "");
    assert_eq!(status, 0, "{report:#}");
    assert_eq!(
        report["replication_factor_changes"],
        json!([{ "topic": "t", "partition": 0, "before": 2, "after": 3 }])
    );
    assert!(report["under_min_isr_seconds"].as_f64().unwrap() > 10.0, "{report:#}");
}

#[test]
fn what_kafka_would_refuse_is_refused_in_its_words() {
    let mut batch = with_plan(&Start::default(), &[("orders", 0, &[4, 2, 77])]);
    let cases = [
        ("rehearse plan.json", "Unknown broker id 77"),
        ("printf '\\xef\\xbb\\xbf{}' | rehearse -", "byte order mark"),
        ("rehearse plan.json --throttle 50MB", "bytes a second"),
        ("rehearse missing.json", "No such file"),
        ("rehearse", "usage"),
    ];
    for (command, words) in cases {
        let output = batch.run(command);
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(output.status == 2 && complaint.contains(words), "{command}: {complaint}");
    }
}

fn concerns(report: &Value) -> String {
    report["concerns"].to_string()
}

#[test]
fn the_replacement_of_a_dead_broker_is_rehearsed_with_a_throttle_and_runs_as_told() {
    let mut batch = with_plan(&Start::default(), &[("orders", 0, &[1, 2, 6])]);
    stdout(&mut batch, "lab rm broker-3; sleep 20");
    let (status, report) = rehearse(&mut batch, "--throttle 20000000");
    assert!(status == 0 && concerns(&report).contains("cannot reach broker 3"), "{report:#}");
    assert!(report["least_throttle"].is_u64());

    let execute = "kafka-reassign-partitions --execute --reassignment-json-file plan.json";
    assert_eq!(batch.run(&format!("{execute} --throttle 20000000")).status, 1);
    let standing = rehearse(&mut batch, "").1;
    assert_eq!(
        (&standing["throttle"], &standing["standing_throttle"]),
        (&json!(null), &json!(20_000_000))
    );
    let run = format!(
        "{execute} >&2; s=$SECONDS; until kafka-reassign-partitions --list | grep -q No; do :; done; echo $((SECONDS - s))"
    );
    let seconds: f64 = stdout(&mut batch, &run).trim().parse().unwrap();
    assert!(
        (seconds - report["duration_seconds"].as_f64().unwrap()).abs() < 5.0,
        "{seconds} {report:#}"
    );
}

#[test]
fn the_load_after_the_elections_is_judged() {
    let lists = ["[1, 2, 3]", "[2, 3, 1]", "[3, 1, 2]"].repeat(4).join(", ");
    let to_one: Vec<(_, _, &[u32])> = (0..12).map(|index| ("t", index, &[1, 2, 3][..])).collect();
    for (traffic, expected) in [("3 MB/s", 0), ("90 MB/s", 1)] {
        let start = small("", &format!("traffic = '{traffic}'\nreplicas = [{lists}]"));
        let (status, report) = rehearse(&mut with_plan(&start, &to_one), "");
        assert_eq!(status, expected, "{report:#}");
        assert!(
            concerns(&report).contains("makes broker 1 the preferred leader of 12 of 12"),
            "{report:#}"
        );
        assert_eq!(
            concerns(&report).contains("steady traffic fills the network of broker 1"),
            status == 1
        );
    }
}

#[test]
fn a_disk_that_all_but_fills_is_unsafe() {
    let start = small("disk = '20.4 GB'", "size = '20 GB'\nreplicas = [[1], [2]]");
    let (status, report) =
        rehearse(&mut with_plan(&start, &[("t", 0, &[2])]), "--throttle 50000000");
    assert!(status == 1 && concerns(&report).contains("broker 2 (99%)"), "{report:#}");
}

#[test]
fn a_network_is_called_full_only_if_it_stays_so() {
    for (options, is_full) in [("", true), ("--throttle 100000000", false)] {
        let start = small("", "size = '20 GB'\nreplicas = [[1]]");
        let (_, report) = rehearse(&mut with_plan(&start, &[("t", 0, &[2])]), options);
        assert_eq!(concerns(&report).contains("Copies fill the network"), is_full, "{report:#}");
    }
}
