//! Undo, scrubbing and branches.

use std::time::Duration;

use kdrill::{BranchId, MarkKind, Sandbox, Start};
use kdrill_sim::Timestamp;

use crate::driver::{User, assert_has, assert_lacks};

const MINUTE: Duration = Duration::from_secs(60);

fn create(topic: &str) -> String {
    format!("kafka-topics --create --topic {topic} --replica-assignment 1:2")
}

#[test]
fn undo_and_redo_work_at_the_prompt() {
    let mut user = User::on("bare");
    assert_has(&user.enter("undo"), "Nothing to undo");
    user.enter(&create("a"));
    user.enter(&create("b"));
    assert_has(&user.enter("undo"), &format!("Undid: {}", create("b")));
    user.wait(MINUTE);
    assert_eq!(user.topics(), ["a"]);
    user.enter("undo");
    assert!(user.topics().is_empty());
    user.enter("redo");
    user.enter("redo");
    assert_eq!(user.topics(), ["a", "b"]);
    assert_has(&user.enter("redo"), "Nothing to redo");
    assert!(user.clock().playing);
}

#[test]
fn a_look_after_undo_keeps_the_redo_but_a_change_does_not() {
    for (between, topics) in [("kafka-topics --list".to_owned(), ["a"]), (create("b"), ["b"])] {
        let mut user = User::on("bare");
        for command in [&create("a"), "undo", &between, "redo"] {
            user.enter(command);
        }
        assert_eq!(user.topics(), topics);
    }
}

#[test]
fn undo_works_while_a_job_runs() {
    let mut user = User::on("bare");
    for command in ["while :; do echo x >> /tmp/ticks; sleep 1; done &", &create("a"), "undo"] {
        user.enter(command);
    }
    assert!(user.topics().is_empty());
    assert_has(&user.enter("sleep 2.5; wc -l /tmp/ticks"), "3 /tmp/ticks");
}

#[test]
fn the_cluster_files_and_terminal_follow_a_seek() {
    let mut user = User::on("bare");
    user.enter("echo early > /tmp/f");
    user.wait(MINUTE);
    user.enter(&format!("echo late > /tmp/f; {}", create("a")));
    let end = user.now();

    user.seek(Timestamp::START + MINUTE / 2);
    let shown = user.wait(MINUTE);
    assert!(shown.starts_with("\x1bc"));
    assert_has(&shown, "echo early");
    assert_lacks(&shown, "echo late");
    assert_eq!(user.read_file("admin", "/tmp/f").unwrap(), b"early\n");
    assert!(user.topics().is_empty());
    assert_eq!(user.timeline().end, end);

    user.play();
    assert_has(&user.wait(MINUTE), "Created topic a.");
    assert_eq!(user.branches().len(), 1);
}

#[test]
fn acting_in_the_past_makes_a_branch_that_can_be_compared() {
    let mut user = User::on("bare");
    for command in [&create("both"), &create("old"), "undo", &create("new")] {
        user.enter(command);
    }
    let labels: Vec<_> = user.branches().into_iter().map(|it| (it.label, it.current)).collect();
    assert_eq!(labels, [("Main".to_owned(), false), (create("new"), true)]);

    let comparison = user.compare(BranchId(0), BranchId(1)).unwrap();
    assert_eq!(comparison.sides.map(|side| side.commands), [[create("old")], [create("new")]]);
    let subjects: Vec<_> = comparison.differences.iter().map(|it| &it.subject).collect();
    assert_eq!(subjects, ["topic new", "new-0", "topic old", "old-0"]);
    assert_eq!(comparison.differences[1].sides, ["absent", "leader 1; replicas 1,2; ISR 1,2"]);

    user.switch_to(BranchId(0)).unwrap();
    assert_eq!(user.topics(), ["both", "old"]);
    assert!(user.switch_to(BranchId(2)).is_err());
}

#[test]
fn the_timeline_marks_steps_commands_and_events_and_keeps_an_outage_in_its_samples() {
    let mut user = User::at("move-a-partition", 1);
    for command in ["lab kill broker-2", "sleep 20", "lab start broker-2", "sleep 86400"] {
        user.enter(command);
    }
    let timeline = user.timeline();
    let count = |wanted| timeline.marks.iter().filter(|mark| mark.kind == wanted).count();
    let counts = [MarkKind::Step(1), MarkKind::Step(2), MarkKind::Command].map(count);
    assert_eq!(counts, [1, 0, 4]);
    assert!(count(MarkKind::Event) > 0);
    assert!((256..=512).contains(&timeline.samples.len()));
    assert_eq!(timeline.samples[1].under_replicated, 1);
    assert_eq!(timeline.samples.last().unwrap().under_replicated, 0);

    user.seek(Timestamp::START);
    assert_eq!(user.timeline(), timeline);
}

#[test]
fn a_comparison_puts_what_clients_suffered_first_and_ignores_the_order_of_an_isr() {
    let differences = |script: &str| {
        let mut user = User::on("playground");
        for command in ["sleep 900", "undo", script] {
            user.enter(command);
        }
        let differences = user.compare(BranchId(0), BranchId(1)).unwrap().differences;
        differences.into_iter().map(|it| it.subject).collect::<Vec<_>>()
    };
    let restart = "lab stop broker-1; sleep 20; lab start broker-1; sleep 880";
    assert_eq!(differences(restart), [""; 0]);

    let outage = differences("for id in 1 2 3; do lab kill broker-$id; done; sleep 900");
    assert_eq!(outage[..3], ["failed writes", "time without a leader", "broker 1"]);
    assert!(outage.last().unwrap().starts_with("__consumer_offsets"), "{outage:?}");
}

#[test]
fn a_comparison_tells_of_a_group_that_lags() {
    let mut user = User(Sandbox::new(Start::scenario("groups-have-no-coordinator")).unwrap());
    for command in ["sleep 600", "undo", "solution > s.sh; bash s.sh; sleep 600"] {
        user.enter(command);
    }
    let differences = user.compare(BranchId(0), BranchId(1)).unwrap().differences;
    let lag = differences.iter().find(|it| it.subject == "group billing").unwrap();
    assert_eq!(lag.sides[1], "lag 0");
}
