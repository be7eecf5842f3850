//! Real time against simulated time, and keys while a command runs.

use std::time::Duration;

use kdrill::Progress;

use crate::driver::{FRAME, User, assert_has, assert_lacks, execute};

const SECOND: Duration = Duration::from_secs(1);

fn time_passed(user: &mut User, action: impl FnOnce(&mut User) -> String) -> Duration {
    let before = user.now();
    action(user);
    user.now().since(before)
}

#[test]
fn the_clock_runs_at_the_chosen_speed() {
    let mut user = User::on("bare");
    assert_eq!(time_passed(&mut user, |user| user.wait(SECOND)), SECOND);
    user.set_speed(5000);
    assert_eq!(time_passed(&mut user, |user| user.wait(SECOND)), 1000 * SECOND);
    user.pause();
    assert_eq!(time_passed(&mut user, |user| user.wait(SECOND)), Duration::ZERO);
    assert_eq!(user.advance(SECOND), Progress::Idle);
}

#[test]
fn a_tool_costs_a_simulated_second_and_no_real_time_even_in_a_pause() {
    let mut user = User::on("bare");
    assert_eq!(time_passed(&mut user, |user| user.keys("kafka-topics --list\r")), SECOND);
    user.pause();
    assert_eq!(time_passed(&mut user, |user| user.keys("kafka-topics --list\r")), SECOND);
    assert!(!user.is_busy() && !user.clock().playing);
}

#[test]
fn a_long_sleep_fast_forwards_visibly() {
    let mut user = User::on("bare");
    let start = user.now();
    user.keys("sleep 600\r");
    let frames = (1..).find(|_| {
        assert!(user.clock().fast_forwarding);
        user.wait(FRAME);
        !user.is_busy()
    });
    assert!((10..=40).contains(&frames.unwrap()), "{frames:?}");
    assert_eq!(user.now().since(start), 600 * SECOND);
}

#[test]
fn what_follows_the_cluster_keeps_to_the_clock() {
    for command in [
        "watch -n 1 date",
        "touch log; tail -f log",
        "ssh broker-1 journalctl -fu kafka",
        "docker logs -f broker-1",
        "kubectl logs -f broker-1",
    ] {
        let mut user = User::on("bare");
        user.keys(&format!("{command}\r"));
        assert_eq!(time_passed(&mut user, |user| user.wait(3 * SECOND)), 3 * SECOND, "{command}");
        assert!(user.is_busy(), "{command}");
    }
}

#[test]
fn ctrl_c_stops_an_endless_loop_and_drops_what_was_typed_ahead() {
    let mut user = User::on("bare");
    user.type_in(b"kept=yes; while :; do :; done\r");
    for _ in 0..3 {
        assert_eq!(user.advance(FRAME), Progress::Working);
    }
    let shown = user.keys("echo dropped\r\x03echo $? $kept\r");
    assert_has(&shown, "130 yes\n");
    assert_lacks(&shown, "dropped");
}

#[test]
fn pasted_lines_and_chips_wait_their_turn() {
    let mut user = User::on("bare");
    user.type_in(b"sleep 2; echo $((1))st\recho $((2))nd\r");
    user.press_chip("echo $((3))rd");
    let shown = user.wait(Duration::ZERO);
    let places = ["1st\n", "2nd\n", "3rd\n"].map(|line| shown.find(line).unwrap());
    assert!(places.is_sorted(), "{shown}");
}

#[test]
fn skipping_goes_from_event_to_event_until_none_is_due() {
    let mut user = User::at("move-a-partition", 1);
    user.enter(&execute(1_000_000));
    let skips = (0..20).take_while(|_| user.skip_to_next_event()).count();
    assert!((1..20).contains(&skips), "{skips}");
    let cluster = user.cluster();
    assert_eq!(cluster.health().moving, 0);
    assert_eq!(cluster.events().iter().last().unwrap().at, cluster.now());
}
