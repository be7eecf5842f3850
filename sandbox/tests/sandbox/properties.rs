//! What must hold for any sequence of things that a user does.

use std::time::Duration;

use kdrill::{BranchId, Sandbox, Start};
use kdrill_sim::{Cluster, Timestamp};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::driver::{User, execute};

#[derive(Clone, Debug)]
enum Deed {
    Keys(String),
    Wait(Duration),
    Seek(Duration),
    Step(usize),
    Switch(usize),
    Drop(u8),
    Resize(u16),
    Play,
    Skip,
}

fn command() -> impl Strategy<Value = String> {
    let verb = select(&["stop", "kill", "start", "rm", "pause", "resume"]);
    let replicas = Just(vec![1, 2, 3, 4]).prop_shuffle().prop_map(|ids| format!("{:?}", &ids[..3]));
    prop_oneof![
        (verb, 1..=4).prop_map(|(verb, id)| format!("lab {verb} broker-{id}")),
        (replicas, 100_000..3_000_000_u64)
            .prop_map(|(list, rate)| execute(rate).replace("[4,2,3]", &list) + " --additional"),
        Just(execute(1_000_000)),
        (0..300_000).prop_map(|rate| format!("lab load --topic '.*' --rate {rate}")),
        (1..40).prop_map(|seconds| format!("sleep {seconds}")),
        select(&[
            "kafka-topics --create --topic t$RANDOM --partitions 2 --replication-factor 2",
            "kafka-topics --describe",
            "kafka-leader-election --election-type preferred --all-topic-partitions",
            "date +%s >> /tmp/log; ls",
            "for i in 1 2 3; do sleep 7; kafka-get-offsets >> /tmp/log; done &",
            "ssh broker-4",
            "exit",
            "cat >> /tmp/log",
        ])
        .prop_map(String::from),
    ]
}

fn wait() -> impl Strategy<Value = Duration> {
    (0..40_000_u64).prop_map(Duration::from_millis)
}

/// What can be done without going back in time.
fn forward_deed() -> impl Strategy<Value = Deed> {
    prop_oneof![
        8 => command().prop_map(|command| Deed::Keys(command + "\r")),
        2 => select(&["\x03", "\x04"]).prop_map(|key| Deed::Keys(key.into())),
        4 => wait().prop_map(Deed::Wait),
        1 => any::<u8>().prop_map(Deed::Drop),
        1 => (20..200_u16).prop_map(Deed::Resize),
        1 => Just(Deed::Skip),
    ]
}

fn deed() -> impl Strategy<Value = Deed> {
    prop_oneof![
        10 => forward_deed(),
        2 => select(&["undo\r", "redo\r"]).prop_map(|line| Deed::Keys(line.into())),
        1 => wait().prop_map(Deed::Seek),
        2 => (0..7_usize).prop_map(Deed::Step),
        1 => (0..3_usize).prop_map(Deed::Switch),
        1 => Just(Deed::Play),
    ]
}

fn user(seed: u64, step: usize) -> User {
    let mut user =
        User(Sandbox::new(Start { seed, ..Start::scenario("move-a-partition") }).unwrap());
    user.go_to_step(step).unwrap();
    user
}

fn act(user: &mut User, deeds: &[Deed]) {
    for deed in deeds {
        match *deed {
            Deed::Keys(ref keys) => user.type_in(keys.as_bytes()),
            Deed::Wait(time) => drop(user.wait(time)),
            Deed::Seek(time) => user.seek(Timestamp::START + time),
            Deed::Step(step) => user.go_to_step(step).unwrap(),
            Deed::Switch(branch) => drop(user.switch_to(BranchId(branch))),
            Deed::Drop(byte) => drop(user.drop_file("dropped", &[byte]).unwrap()),
            Deed::Resize(columns) => user.resize(columns, 24),
            Deed::Play => user.play(),
            Deed::Skip => _ = user.skip_to_next_event(),
        }
        user.wait(Duration::ZERO);
    }
}

/// The cluster, and everything else that can be seen of a sandbox.
fn state(user: &User) -> (Cluster, String) {
    let files = user.files().into_iter().map(|it| (user.read_file(&it.host, &it.path), it));
    let files: Vec<_> = files.collect();
    let seen = (user.terminal_text(), files, user.notes(), user.walkthrough(), user.is_busy());
    (user.cluster().clone(), format!("{seen:#?}"))
}

#[track_caller]
fn assert_same(left: &(Cluster, String), right: &(Cluster, String)) {
    assert_eq!(left.1, right.1);
    assert!(left.0 == right.0, "the clusters differ");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: std::env::var("PROPTEST_CASES").map_or(48, |cases| cases.parse().unwrap()),
        ..ProptestConfig::default()
    })]

    #[test]
    fn replaying_the_journal_gives_the_same_state(
        seed: u64,
        step in 0..7_usize,
        deeds in prop::collection::vec(deed(), 0..25),
    ) {
        let mut user = user(seed, step);
        act(&mut user, &deeds);
        let replayed = User(Sandbox::open_link(&user.link().unwrap()).unwrap());
        assert_same(&state(&replayed), &state(&user));
        assert_eq!(replayed.save(), user.save());
        assert_eq!(replayed.runbook(), user.runbook());
    }

    #[test]
    fn a_fork_leaves_its_walkthrough_untouched(
        step in 0..7_usize,
        later in 0..7_usize,
        deeds in prop::collection::vec(forward_deed(), 0..15),
    ) {
        let mut forker = user(0, step);
        forker.enter("sleep 1");
        act(&mut forker, &deeds);
        forker.go_to_step(later).unwrap();
        assert_same(&state(&forker), &state(&user(0, later)));
    }

    #[test]
    fn a_branch_leaves_its_origin_untouched(
        before in prop::collection::vec(forward_deed(), 0..12),
        after in prop::collection::vec(forward_deed(), 1..12),
    ) {
        let mut user = user(0, 1);
        user.enter("sleep 1");
        act(&mut user, &before);
        let origin = state(&user);
        user.undo();
        act(&mut user, &[Deed::Drop(0)]);
        act(&mut user, &after);
        user.switch_to(BranchId(1)).unwrap();
        assert_same(&state(&user), &origin);
    }

    #[test]
    fn how_time_is_cut_does_not_matter(
        commands in prop::collection::vec(command(), 1..6),
        cuts in prop::collection::vec(1..5_000_000_u64, 1..60),
    ) {
        let cuts: Vec<_> = cuts.into_iter().map(Duration::from_micros).collect();
        let [whole, cut] = [vec![cuts.iter().sum()], cuts].map(|waits| {
            let mut user = user(0, 1);
            user.enter(&format!("{{ sleep 1\r{}\r}} </dev/null &", commands.join("\r")));
            waits.into_iter().for_each(|time| drop(user.wait(time)));
            (state(&user), user.timeline())
        });
        assert_same(&whole.0, &cut.0);
        assert_eq!(whole.1, cut.1);
    }
}
