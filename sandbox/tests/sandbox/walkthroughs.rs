//! Every built-in scenario, and the rules for looking and forking.

use std::time::Duration;

use kdrill::{Batch, Check, Kind, Sandbox, Scenario, Start, Step, Walkthrough};

use crate::driver::{DESCRIBE, PLAN, User, assert_has, assert_lacks, execute};

fn walkthroughs() -> impl Iterator<Item = Scenario> {
    kdrill::scenarios().into_iter().filter(|scenario| scenario.kind == Kind::Walkthrough)
}

fn for_each_step(test: impl Fn(&Scenario, usize, &Step) -> Vec<String>) {
    let mut faults = Vec::new();
    for scenario in walkthroughs() {
        for (number, step) in scenario.steps.iter().enumerate() {
            let found = test(&scenario, number, step).into_iter();
            faults.extend(found.map(|fault| format!("{} step {number}: {fault}", scenario.id)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn every_step_is_as_its_text_claims() {
    for_each_step(|scenario, number, step| {
        assert!(!step.checks.is_empty(), "{} step {number} has no check", scenario.id);
        let faults = step.checks.iter().filter_map(|check| {
            let mut batch = Batch::at_step(&Start::scenario(&scenario.id), number).unwrap();
            let output = batch.run(&check.run);
            let [stdout, stderr] =
                [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
            let failed = (output.status != 0).then(|| format!("exit code {}", output.status));
            let fault = failed.or_else(|| check.fault(&stdout))?;
            Some(format!("{}\n{fault}\n{stdout}{stderr}", check.run))
        });
        faults.collect()
    });
}

#[test]
fn a_false_claim_is_found_out() {
    let check: Check = toml::from_str("run = ''\nprints = ['a']\nomits = ['b']").unwrap();
    assert_eq!(["a", "", "ab"].map(|stdout| check.fault(stdout).is_some()), [false, true, true]);
    let check: Check = toml::from_str("run = ''\nis = '42'").unwrap();
    assert_eq!(["42\n", "420"].map(|stdout| check.fault(stdout).is_some()), [false, true]);
}

#[test]
fn every_action_ends_in_time_and_as_meant_even_in_strict_mode() {
    for scenario in walkthroughs() {
        let start = Start { strict: true, ..Start::scenario(&scenario.id) };
        let notes = Batch::at_step(&start, scenario.steps.len() - 1).unwrap().take_notes();
        assert!(
            !notes.iter().any(|note| note.starts_with("The step")),
            "{}: {notes:?}",
            scenario.id
        );
    }
}

#[test]
fn every_chip_works_when_pressed_in_order() {
    for_each_step(|scenario, number, step| {
        let mut user = User::at(&scenario.id, number);
        let faults = step.chips.iter().filter_map(|chip| {
            let shown = user.press(&chip.command);
            let succeeded = user.enter("echo status=$?").contains("status=0\n");
            (succeeded == chip.fails).then_some(shown)
        });
        faults.collect()
    });
}

#[test]
fn ids_are_unique_and_related_scenarios_exist() {
    let scenarios = kdrill::scenarios();
    for scenario in &scenarios {
        for name in scenario.aliases.iter().chain([&scenario.id]) {
            let sandbox = Sandbox::new(Start::scenario(name)).unwrap();
            assert_eq!(sandbox.scenario().unwrap().title, scenario.title);
        }
        for id in &scenario.related {
            assert!(scenarios.iter().any(|other| other.id == *id), "{id}");
        }
    }
}

#[test]
fn looking_neither_moves_the_clock_nor_forks() {
    let mut user = User::at("move-a-partition", 3);
    let before = user.cluster().clone();
    let verify = format!("kafka-reassign-partitions --verify --reassignment-json {PLAN}");
    for look in [DESCRIBE, &verify, "ssh broker-4", "ls -lh orders-0", "exit", "echo a > /tmp/a"] {
        user.enter(look);
        user.wait(Duration::from_secs(10));
    }
    assert!(*user.cluster() == before);
    assert_eq!(user.walkthrough(), Some(Walkthrough { step: 3, forked: false }));
    assert_eq!(user.branches().len(), 1);
}

#[test]
fn the_readers_shell_lasts_from_step_to_step_and_does_not_disturb_them() {
    let mut user = User::at("move-a-partition", 0);
    for command in
        ["ssh broker-4", "alias kafka-reassign-partitions=false", "echo kept > /tmp/a", "cat"]
    {
        user.keys(&format!("{command}\r"));
    }
    user.go_to_step(4).unwrap();
    assert_has(&user.enter("cat /tmp/a; ls"), "kept\n");
    assert_has(&user.enter(DESCRIBE), "Leader: 4");
    assert!(!user.is_forked());
}

#[test]
fn changing_the_cluster_or_spending_time_forks() {
    for command in
        ["kafka-topics --create --topic mine", "sleep 1", "sleep 100 &", "lab kill broker-2"]
    {
        let mut user = User::at("move-a-partition", 1);
        let origin = user.cluster().clone();
        user.enter(command);
        assert!(user.is_forked() && user.clock().playing, "{command}");
        user.wait(Duration::from_secs(60));
        assert_has(&user.enter(DESCRIBE), "Replicas: 1,2,3\t");

        user.go_to_step(1).unwrap();
        assert!(!user.is_forked() && *user.cluster() == origin, "{command}");
        assert_eq!(user.branches()[1].label, command);
    }
}

#[test]
fn repeating_the_steps_own_action_forks_from_before_it() {
    let respelled = format!(
        "PLAN={PLAN}; bin/kafka-reassign-partitions.sh --bootstrap-server=broker-2:9092 \
         --throttle 1000000 --reassignment-json \"$PLAN\" --execute"
    );
    for command in [execute(1_000_000), respelled] {
        let mut user = User::at("move-a-partition", 2);
        user.enter(DESCRIBE);
        assert_has(&user.enter(&command), "Successfully started partition reassignment");
        assert!(user.is_forked());
        assert_has(&user.enter(&command), "existing partition assignment");
    }
}

#[test]
fn another_action_meets_the_step_as_it_is_shown() {
    let mut user = User::at("move-a-partition", 2);
    assert_has(&user.enter(&execute(5)), "existing partition assignment");
    assert!(!user.is_forked());
}

#[test]
fn playing_runs_to_the_next_step_and_stands() {
    let mut user = User::at("move-a-partition", 3);
    user.play();
    user.wait(Duration::from_secs(3600));
    assert!(*user.cluster() == *User::at("move-a-partition", 4).cluster());
    assert!(!user.clock().playing && !user.is_forked());
}

#[test]
fn a_command_typed_while_a_step_plays_waits_for_the_step() {
    let mut user = User::at("move-a-partition", 3);
    user.play();
    user.wait(Duration::from_secs(2));
    let shown = user.enter(DESCRIBE);
    assert_has(&shown, "Leader: 4");
    assert_lacks(&shown, "Adding");
    assert_eq!(user.walkthrough(), Some(Walkthrough { step: 4, forked: false }));
}
