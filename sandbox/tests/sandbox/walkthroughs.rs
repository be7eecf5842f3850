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
        let faults = step.checks.iter().filter(|check| !check.chip).filter_map(|check| {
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

/// What a chip prints, without the prompt, the command and any colours.
fn output_of(user: &mut User, chip: &str) -> String {
    let start = user.terminal_text().len();
    user.press(chip);
    let shown = user.terminal_text().split_off(start);
    let mut pieces = shown.split('\x1b');
    let first = pieces.next().into_iter();
    let plain: String = first.chain(pieces.map(|piece| piece.split_once('m').unwrap().1)).collect();
    plain.split_inclusive('\n').skip(chip.lines().count()).collect()
}

/// Presses a step's chips in order, with `pause` before each, and gives what is wrong.
///
/// Until one of them forks, a chip must print what it prints when it is pressed alone, at the moment
/// that the text describes. After that the clock runs, so the step must say what the chip prints.
fn press_in_order(user: &mut User, id: &str, number: usize, pause: Duration) -> Vec<String> {
    let step = user.scenario().unwrap().steps[number].clone();
    let mut faults = Vec::new();
    for chip in &step.chips {
        user.wait(pause);
        let was_forked = user.is_forked();
        let output = output_of(user, &chip.command);
        let mut fault = |fault: &str| faults.push(format!("{}\n{fault}\n{output}", chip.command));
        if user.enter("echo status=$?").contains("status=0\n") == chip.fails {
            fault("it ended with the wrong exit code");
        }
        let claims =
            step.checks.iter().filter(|it| it.run == chip.command && it.chip == was_forked);
        if was_forked && claims.clone().count() == 0 {
            fault("it follows a fork, and no check with `chip = true` says what it prints");
        }
        claims.filter_map(|check| check.fault(&output)).for_each(|it| fault(&it));
        if !user.is_forked() && output != output_of(&mut User::at(id, number), &chip.command) {
            fault("pressed alone, it prints something else");
        }
    }
    faults
}

/// One reader goes through each walkthrough, and does `meddle` before leaving each step.
fn read_every_walkthrough(pause: Duration, meddle: impl Fn(&mut User)) {
    let mut faults = Vec::new();
    for scenario in walkthroughs() {
        let mut user = User::at(&scenario.id, 0);
        for number in 0..scenario.steps.len() {
            user.go_to_step(number).unwrap();
            while let Some(command) = user.way_back() {
                user.press(&command);
            }
            let found = press_in_order(&mut user, &scenario.id, number, pause).into_iter();
            faults.extend(found.map(|fault| format!("{} step {number}: {fault}", scenario.id)));
            user.go_to_step(number).unwrap();
            meddle(&mut user);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn chips_pressed_in_order_at_once_agree_with_the_text() {
    read_every_walkthrough(Duration::ZERO, |_| {});
}

#[test]
fn chips_pressed_in_order_after_pauses_agree_with_the_text() {
    read_every_walkthrough(Duration::from_secs(400), |_| {});
}

#[test]
fn chips_agree_with_the_text_for_a_reader_who_spoils_files_and_wanders_off() {
    read_every_walkthrough(Duration::ZERO, |user| {
        for file in user.files().iter().filter(|file| !file.path.contains(".yours")) {
            user.enter(&format!("echo spoilt > {}", file.path));
        }
        let host = user.cluster().brokers().last().unwrap().host().to_owned();
        for command in ["cd /etc", &format!("ssh {host}"), "cd /tmp"] {
            user.enter(command);
        }
        assert!(!user.is_forked() && user.way_back().is_some());
    });
}

#[test]
fn a_check_of_a_chip_names_one() {
    for_each_step(|_, _, step| {
        let is_a_chip = |check: &Check| step.chips.iter().any(|chip| chip.command == check.run);
        let strays = step.checks.iter().filter(|check| check.chip && !is_a_chip(check));
        strays.map(|check| check.run.clone()).collect()
    });
}

#[test]
fn a_step_puts_its_plan_back_and_keeps_the_readers() {
    let has_note = |user: &User, part| user.notes().iter().any(|note| note.text.contains(part));
    for (change, kept) in [
        ("sed -i s/2,4,3/4,3,2/ plan.json", Some("[4,3,2]")),
        ("rm plan.json; mkdir plan.json; echo inside > plan.json/a", Some("inside")),
        ("rm plan.json", None),
    ] {
        let mut user = User::at("reassign-by-hand", 1);
        user.enter(change);
        assert!(has_note(&user, "You have changed"), "{change}");
        user.go_to_step(3).unwrap();
        assert_has(&user.enter(DESCRIBE), "Leader: 2\tReplicas: 2,4,3\t");
        assert!(has_note(&user, "has put its own"), "{change}");
        let yours = user.enter("cat plan.json.yours plan.json.yours/a");
        assert_has(&yours, kept.unwrap_or("plan.json.yours: No such file"));
    }
}

#[test]
fn a_plan_that_the_reader_has_edited_is_the_one_that_they_execute() {
    for step in [1, 2] {
        let mut user = User::at("reassign-by-hand", step);
        user.keys("edit plan.json\r");
        let plan = user.editing().unwrap().text.replace("2,4,3", "4,3,2");
        user.finish_edit(Some(&plan)).unwrap();
        user.enter(
            "kafka-reassign-partitions --execute --reassignment-json-file plan.json; sleep 5",
        );
        assert_has(&user.enter(DESCRIBE), "Replicas: 4,3,2\t");
        assert!(user.is_forked());
    }
}

#[test]
fn a_file_of_the_readers_that_a_step_overwrites_is_kept() {
    let mut user = User::at("reassign-by-hand", 0);
    user.enter("echo mine > plan.json; echo older > plan.json.yours");
    user.go_to_step(1).unwrap();
    assert_has(&user.enter("cat plan.json.yours plan.json.yours2"), "older\nmine\n");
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
