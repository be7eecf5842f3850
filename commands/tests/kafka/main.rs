//! What recordings of real Kafka cannot check: conveniences, notes, the clock, and `lab`.

mod consumers;
mod conveniences;
mod lab;
mod notes;
mod producers;

use std::time::Duration;

use kdrill_commands::script::Runner;
use kdrill_sim::Cluster;

const PLAYGROUND: &str = include_str!("../../../fixtures/clusters/playground.toml");
const ALPHA: &str = include_str!("../../../fixtures/clusters/alpha.toml");
const BARE: &str = include_str!("../../../fixtures/clusters/bare.toml");

fn cluster(file: &str) -> Cluster {
    Cluster::new(&toml::from_str(file).unwrap(), 1).unwrap()
}

fn shell(file: &str) -> Runner {
    Runner::new(cluster(file))
}

/// The output of a script that must succeed.
#[track_caller]
fn ok(shell: &mut Runner, script: &str) -> String {
    let outcome = shell.run(script);
    assert_eq!(outcome.status, 0, "{script}: {outcome:#?}");
    outcome.stdout
}

fn time_taken(shell: &mut Runner, script: &str) -> Duration {
    let start = shell.shell.now();
    shell.run(script);
    shell.shell.now().since(start)
}

/// A plan for one partition of `orders`, quoted for the shell.
fn plan(partition: u32, replicas: &str) -> String {
    format!(
        r#"'{{"partitions":[{{"topic":"orders","partition":{partition},"replicas":[{replicas}]}}]}}'"#
    )
}

fn reassign(options: &str, partition: u32, replicas: &str) -> String {
    format!("kafka-reassign-partitions {options} --reassignment-json {}", plan(partition, replicas))
}
