//! The script waits for conditions, and stops when the real cluster is not the rehearsed one.

use kdrill::{Export, Import, Sandbox, Setting};

use super::production::Run;
use super::{DRAINED, EXECUTE, FIRST, VERIFY, drain, plan, production, rehearse, steps};
use crate::driver::{User, assert_has, assert_lacks};

#[track_caller]
fn assert_broker_4_is_untouched(run: &Run) {
    assert!(!run.has_called("stop") && !run.has_called("unregister"), "{:#?}", run.calls);
}

#[test]
fn a_drain_at_a_quarter_of_its_throttle_ends_well() {
    let script = drain().runbook().replace("--throttle 10000000", "--throttle 2500000");
    let mut real = production();
    let run = real.succeeds(&script);
    assert!(run.has_called("--throttle 2500000"));
    assert_eq!(real.orders(), DRAINED);
    assert_lacks(&real.ask("kafka-topics $B --describe"), "throttled");
    assert_lacks(&real.ask("kafka-cluster list-endpoints $B --include-fenced-brokers"), "broker-4");
    let rollback = std::fs::read_to_string(run.work().join("rollback-2.json")).unwrap();
    assert_has(&rollback, r#""partition":2,"replicas":[4,3,2]"#);
}

#[test]
fn with_any_broker_killed_first_nothing_is_changed() {
    let script = drain().runbook();
    for (id, pause) in [(1, 0), (2, 30), (3, 0), (4, 30)] {
        let mut real = production();
        real.ask(&format!("lab kill {id}; sleep {pause}"));
        let run = real.stops(&script, &format!("Broker {id} does not answer."));
        assert_has(&run.log, "The cluster has not been changed.");
        assert!(!run.has_called("--execute"));
        assert_broker_4_is_untouched(&run);
    }
}

#[test]
fn a_failed_execute_ends_the_script_whatever_its_exit_code() {
    let script = drain().runbook();
    let failures = [
        ("echo 'Cannot execute'; false", "kafka-reassign-partitions failed"),
        ("echo 'Error: Unknown broker id 1'", "kafka-reassign-partitions failed"),
        ("true", "did not say that plan-1.json has started"),
    ];
    for (failure, why) in failures {
        let run = production().instead_of("--execute", failure).stops(&script, why);
        assert_has(&run.log, "STOPPED in step 2");
        assert_broker_4_is_untouched(&run);
    }
}

#[test]
fn a_move_that_is_still_in_progress_at_the_deadline_ends_the_script() {
    let script = drain().runbook().replace("--throttle 10000000", "--throttle 1000");
    let run = production().with("DEADLINE", "100").stops(&script, "waited 100 seconds in vain");
    assert_has(&run.log, "orders-1 is still in progress");
    assert_broker_4_is_untouched(&run);
}

#[test]
fn the_default_deadline_grows_with_the_rehearsed_wait() {
    let hours = |user: User| {
        let script = user.runbook();
        let seconds = script.lines().find_map(|line| line.strip_prefix("begin ")).unwrap();
        seconds.parse::<u64>().unwrap() / 3600
    };
    assert_eq!(hours(drain()), 1);
    // `rehearse` gives this move 35 minutes. If the user has not waited, its first minute is the guide.
    let slow = EXECUTE.replace("10000000", "100000");
    assert_eq!(hours(rehearse(&[&slow, "sleep 100000", VERIFY])), 6);
    assert!((5..=7).contains(&hours(rehearse(&[&slow]))));
}

#[test]
fn a_move_that_cannot_end_is_warned_of() {
    let user = rehearse(&[EXECUTE, "lab kill 1"]);
    assert_has(&user.export_runbook().warnings[0], "A move makes no progress");
}

#[test]
fn a_move_that_somebody_cancels_ends_the_script() {
    let cancel = format!(
        "echo '{}' > p; kafka-reassign-partitions $B --cancel --reassignment-json-file p",
        plan(&[(1, "2,3,1")])
    );
    let mut real = production().before("--verify", &cancel);
    let run =
        real.stops(&drain().runbook(), "There is no active reassignment of partition orders-1");
    assert_broker_4_is_untouched(&run);
}

#[test]
fn a_plan_does_not_run_on_another_assignment() {
    let mut real = production();
    real.ask(&format!(
        "echo '{}' > p; kafka-reassign-partitions $B --execute --reassignment-json-file p",
        plan(&[(1, "3,2,4")])
    ));
    let run = real.stops(&drain().runbook(), "orders-1 is on 3,2,4, not on 2,3,4.");
    assert!(!run.has_called("--execute"));

    let mut real = production();
    real.ask("kafka-topics $B --delete --topic orders");
    real.stops(&drain().runbook(), "orders-1 does not exist.");
}

#[test]
fn a_drained_broker_is_not_stopped_with_a_topic_that_the_rehearsal_did_not_have() {
    let mut real = production();
    real.ask("kafka-topics $B --create --topic newer --replica-assignment 4");
    assert_broker_4_is_untouched(&real.stops(&drain().runbook(), "newer-0 is on 4."));
}

#[test]
fn a_broker_is_not_stopped_while_another_has_failed_since_the_start() {
    let mut real =
        production().with("DEADLINE", "200").before("--verify", "sleep 60; lab kill 3; sleep 20");
    let script = rehearse(&[EXECUTE, "sleep 60", "lab stop 4"]).runbook();
    assert_broker_4_is_untouched(&real.stops(&script, "is out of sync on broker 3."));
}

#[test]
fn a_question_that_fails_is_no_answer() {
    let script = rehearse(&["lab stop 4"]).runbook();
    let mut real =
        production().instead_of("--describe", "echo 'Error while executing topic command'");
    assert_broker_4_is_untouched(&real.stops(&script, "Error while executing"));
}

#[test]
fn a_broker_is_not_taken_away_during_a_move_even_if_the_rehearsal_did_that() {
    let user = rehearse(&[EXECUTE, "lab stop 4", "kafka-cluster unregister --id 4"]);
    assert_has(&user.export_runbook().warnings[0], "stopped broker 4 while partitions were moving");
    let mut real = production().before("control stop 4", "lab dist | grep 'broker 4 replicas=0'");
    assert!(real.succeeds(&user.runbook()).has_called("control stop 4"));
    assert_eq!(real.orders(), DRAINED);
}

#[test]
fn a_rolling_restart_waits_for_the_isrs_even_if_the_rehearsal_did_not() {
    let user = rehearse(&["for id in 2 3; do ssh broker-$id sudo systemctl restart kafka; done"]);
    assert_eq!(steps(&user), ["Restart broker 2", "Restart broker 3", "Wait for the ISRs"]);
    let all_in_sync = "[ -z \"$(lab urp)\" ]";
    let mut real = production().before("ssh broker-3", all_in_sync);
    assert!(real.succeeds(&user.runbook()).has_called("ssh broker-3 sudo systemctl restart kafka"));
    real.ask(all_in_sync);
}

#[test]
fn a_broker_that_only_a_fault_took_down_is_not_unregistered() {
    let user = rehearse(&["lab kill 4", "sleep 20", "kafka-cluster unregister --id 4"]);
    let run = production().stops(&user.runbook(), "The cluster still lists broker 4.");
    assert_broker_4_is_untouched(&run);
    assert_has(&run.log, "Note: Broker 4 is unregistered while it has replicas");
}

#[test]
fn without_broker_control_the_script_asks_and_waits() {
    let script = drain().runbook();
    let mut real = production().with("BROKER_CONTROL", "").with("DEADLINE", "100");
    let run = real.stops(&script, "in vain until broker 4 is out of service");
    assert_has(&run.log, "YOUR TURN: stop broker 4 now.");
    assert_broker_4_is_untouched(&run);
}

#[test]
fn a_cancel_that_comes_too_late_ends_the_script() {
    let script = rehearse(&[EXECUTE, &VERIFY.replace("verify", "cancel")]).runbook();
    production().before("--cancel", "sleep 100").stops(&script, "orders-1 is on 2,3,1, not on ");
}

#[test]
fn a_tool_that_fails_with_exit_code_0_ends_the_script() {
    let reset =
        "kafka-consumer-groups --group g --topic orders --reset-offsets --to-latest --execute";
    let script = rehearse(&[reset, "kafka-topics --delete --topic orders"]).runbook();
    let mut real = production();
    real.ask("kafka-console-consumer $B --topic orders --group g >/dev/null & sleep 10");
    real.stops(&script, "Assignments can only be reset if the group 'g' is inactive");
    assert_eq!(real.orders(), FIRST);
}

#[test]
fn bootstrap_is_required_and_replaces_the_rehearsals_servers() {
    let user = rehearse(&["kafka-topics --bootstrap-server broker-3:9092 --delete --topic orders"]);
    assert_lacks(&user.runbook(), "9092");
    let run = production().with("BOOTSTRAP", "").stops(&user.runbook(), "set BOOTSTRAP");
    assert!(run.calls.is_empty());
    let run = production().with("BOOTSTRAP", "broker-2:9092").succeeds(&user.runbook());
    assert!(run.calls.iter().all(|call| call.ends_with(" --bootstrap-server broker-2:9092")));
}

#[test]
fn an_import_suggests_the_addresses_that_it_was_given() {
    let topic = "Topic: a PartitionCount: 1 ReplicationFactor: 1 Configs:\n\
                 Topic: a Partition: 0 Leader: 1 Replicas: 1 Isr: 1\n";
    let lists = [
        ("k1:9093 (id: 1 rack: null) -> (\nk1:9094 (id: 2 rack: null) -> (\n", "k1:9093,k1:9094"),
        ("1 k1 9093 null unfenced broker\n2 k2 9093 null fenced broker\n", "k1:9093"),
        ("", "HOST:PORT,HOST:PORT"),
    ];
    for (list, servers) in lists {
        let import = Import::read(&[Export::new("paste", format!("{topic}{list}"))]).unwrap();
        let sandbox = Sandbox::new(Setting::Import(Box::new(import)).into()).unwrap();
        let script = Sandbox::open(&sandbox.save()).unwrap().runbook();
        assert_has(&script, &format!("#   BOOTSTRAP={servers} bash runbook.sh\n"));
    }
}

#[test]
fn every_tool_gets_the_client_config_and_the_rehearsals_own_is_not_copied() {
    let user = rehearse(&[
        "printf 'password=%s\\n' $((111 * 111)) > mine",
        &format!("{EXECUTE} --command-config mine"),
        "sleep 60; ssh broker-4 systemctl stop kafka; kafka-cluster unreg -i 4 --config mine",
        "echo a | kafka-console-producer --topic orders",
        "kafka-leader-election --election-type preferred --all-topic-partitions --admin.config mine",
    ]);
    assert_lacks(&user.runbook(), "12321");
    assert!(production().stops(&user.runbook(), "set COMMAND_CONFIG").calls.is_empty());
    production().with("COMMAND_CONFIG", "missing").stops(&user.runbook(), "cannot read missing");
    let run = production().with("COMMAND_CONFIG", "client.properties").succeeds(&user.runbook());
    assert!(run.has_called("unregister --id 4"));
    for call in run.calls.iter().filter(|call| call.starts_with("kafka-")) {
        assert!(call.ends_with(" --command-config client.properties"), "{call}");
    }
}

#[test]
fn a_download_that_was_cut_short_does_nothing() {
    let script = drain().runbook();
    for tenth in 1..10 {
        let cut = &script[..script.floor_char_boundary(script.len() * tenth / 10)];
        assert!(production().run(cut).calls.is_empty());
    }
}
