//! Any file can be given to the tools that read JSON. A plan that is accepted is the one carried out.

use serde_json::Value;

use super::trial::Trial;
use super::{Target, fixtures};

pub const TARGET: Target = Target {
    check,
    samples,
    vocabulary: r#""version": "partitions": "topics": "topic": "partition": "replicas": "log_dirs":
        "orders" "audit" "any" "/var/lib/kafka/data" null true NaN 1.5 \u00e9 \ud800 /* // 2 3 4"#,
};

const EXECUTE: &str = "kafka-reassign-partitions --execute --throttle 1 --reassignment-json-file p";
const OTHER_READERS: [&str; 4] = [
    "kafka-reassign-partitions --verify --reassignment-json-file p",
    "kafka-reassign-partitions --cancel --reassignment-json-file p",
    "kafka-reassign-partitions --generate --broker-list 1,2,3 --topics-to-move-json-file p",
    "kafka-leader-election --election-type preferred --path-to-json-file p",
];

fn samples() -> Vec<String> {
    let commands = fixtures::kafka_commands();
    let words = commands.iter().flat_map(|command| fixtures::words(&command.text));
    words.filter(|word| word.starts_with("{\"")).collect()
}

fn check(text: &str) {
    let mut trial = Trial::new();
    trial.write("p", text);
    let is_accepted = trial.run(EXECUTE).is_some_and(|outcome| outcome.status == 0);
    if let (true, Ok(plan)) = (is_accepted, serde_json::from_str::<Value>(text)) {
        let cluster = trial.0.world.cluster().borrow();
        for entry in plan["partitions"].as_array().expect("a plan lists partitions") {
            let name = format!("{}-{}", entry["topic"].as_str().unwrap(), entry["partition"]);
            let partition = cluster.partitions().find(|it| it.name().to_string() == name).unwrap();
            let replicas = &partition.state().replicas;
            let wanted = entry["replicas"].as_array().unwrap();
            assert!(wanted.iter().all(|id| replicas.iter().any(|it| *id == it.0)), "{replicas:?}");
        }
    }
    for command in OTHER_READERS {
        if let Some(outcome) = trial.run(command).filter(|it| it.status != 0) {
            assert_ne!(outcome.stdout + &outcome.stderr, "", "{command} failed in silence");
        }
    }
}
