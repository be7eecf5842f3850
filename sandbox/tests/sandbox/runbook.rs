//! Exported runbooks, run in strict mode.

use kdrill::{Batch, Start};
use kdrill_sim::Cluster;

use crate::driver::{DESCRIBE, User, assert_has, assert_lacks, execute, stdout};

fn run_strictly(start: Start, runbook: &str) -> Batch {
    let mut batch = Batch::new(&Start { strict: true, ..start }).unwrap();
    stdout(&mut batch, &format!("set -e\n{runbook}"));
    batch
}

/// Each partition's name, leader and replicas.
fn layout(cluster: &Cluster) -> Vec<String> {
    let states = cluster.partitions().map(|partition| (partition.name(), partition.state()));
    states.map(|(name, state)| format!("{name} {:?} {:?}", state.leader, state.replicas)).collect()
}

#[test]
fn the_runbook_of_move_a_partition_does_the_same_in_strict_mode() {
    let mut user = User::at("move-a-partition", 0);
    for (number, step) in user.scenario().unwrap().steps.clone().iter().enumerate() {
        user.go_to_step(number).unwrap();
        for chip in &step.chips {
            user.press(&chip.command);
        }
    }
    let mut batch = run_strictly(Start::scenario("move-a-partition"), &user.runbook());
    assert_eq!(layout(&batch.cluster()), layout(&user.cluster()));
    let described = stdout(&mut batch, "kafka-topics --bootstrap-server broker-1:9092 --describe");
    assert_lacks(&described, "throttled");
}

#[test]
fn an_action_that_the_user_repeated_is_exported_once() {
    let mut user = User::at("move-a-partition", 2);
    user.enter(&execute(1_000_000));
    assert_lacks(&user.runbook(), "sleep");
    user.enter("sleep 30");
    assert_has(&user.enter(DESCRIBE), "Leader: 4");
    let batch = run_strictly(Start::scenario("move-a-partition"), &user.runbook());
    assert_eq!(layout(&batch.cluster()), layout(&user.cluster()));
}

#[test]
fn what_was_typed_edited_or_dropped_arrives_as_the_same_text() {
    let text = "it's $(date) `id` \\\nEOF\n";
    let mut user = User::on("bare");
    user.drop_file("it's $HOME", text.trim_end().as_bytes()).unwrap();
    user.keys("vi edited\r");
    user.finish_edit(Some(text)).unwrap();
    user.keys(&format!("cat > typed\r{}\x04", text.replace('\n', "\r")));
    user.keys("sleep 1000\r\x03");
    for command in [
        "fi",
        "lab stop broker-3",
        "ssh broker-2",
        "cd /tmp",
        "kafka-topics --list > 'a b'",
        "exit",
        "exit",
    ] {
        user.enter(command);
    }
    let runbook = user.runbook();
    assert_has(&runbook, "\n# lab stop broker-3\n");
    let mut batch = run_strictly(Start::cluster("bare"), &format!("{runbook}echo > finished"));
    let read = "cat edited typed it*; ssh broker-2 ls /tmp; ls finished";
    assert_eq!(stdout(&mut batch, read), format!("{text}{text}{}a b\nfinished\n", text.trim_end()));
}
