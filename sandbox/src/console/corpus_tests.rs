//! The work that each release saved, in `fixtures/corpus/`, on this model and on changed ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::Sandbox;
use crate::engine::later_release::{RELEASE, Release};
use crate::journal::Input;
use crate::{BranchId, Progress};

const STORIES: [&str; 7] =
    ["bursts", "cluster-file", "drill", "import", "not-found", "scenario-file", "walkthrough"];

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/corpus")
}

fn read(release: &str, story: &str, extension: &str) -> String {
    fs::read_to_string(corpus().join(format!("{release}/{story}.{extension}"))).unwrap()
}

fn releases() -> Vec<String> {
    let names = fs::read_dir(corpus()).unwrap().map(|it| it.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).collect()
}

/// Ends a long jump, and lets a last command that runs late end too.
fn finish(sandbox: &mut Sandbox) {
    while sandbox.advance(Duration::ZERO) == Progress::Working {}
    assert!(!sandbox.is_busy());
}

/// Goes to the end of every branch, checks that each of its inputs was taken, and gives for each
/// the command that it reports as changed.
fn replay_all(sandbox: &mut Sandbox) -> Vec<Option<String>> {
    let present = sandbox.navigator.journal.current;
    let ids = Vec::from_iter((0..sandbox.branches().len()).map(BranchId));
    let mut replay = |id| {
        sandbox.switch_to(id).unwrap();
        finish(sandbox);
        let (terminal, entries) = (sandbox.terminal_text(), &sandbox.navigator.branch().entries);
        assert_eq!(sandbox.navigator.state.place().applied, entries.len());
        for entry in entries {
            if let Input::Command(text) = &*entry.input {
                assert!(terminal.contains(text.lines().next().unwrap()), "{text} is not shown");
                assert!(entry.outcome.is_some(), "{text} did not run");
            }
        }
        sandbox.replay_change().map(|change| change.command.clone())
    };
    let changes = ids.into_iter().map(&mut replay).collect();
    replay(present);
    changes
}

/// A story of the first release, with the outcomes that it has today.
fn with_outcomes(story: &str) -> Sandbox {
    RELEASE.set(Release::Present);
    let mut sandbox = Sandbox::open(&read("version-1", story, "kdrill")).unwrap();
    replay_all(&mut sandbox);
    sandbox
}

fn on(release: Release, saved: &str) -> Sandbox {
    RELEASE.set(release);
    Sandbox::open(saved).unwrap()
}

/// All that a replay must leave as it is.
fn recorded(saved: &str) -> Vec<Value> {
    let session: Value = serde_json::from_str(saved).unwrap();
    let keys = ["parent", "inherits", "from", "follows_walkthrough", "entries", "outcomes"];
    let branches = session["branches"].as_array().unwrap().iter();
    branches.flat_map(|branch| keys.map(|key| branch[key].clone())).collect()
}

fn file(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    sandbox.read_file("admin", &format!("/home/ops/{name}")).unwrap()
}

#[test]
fn the_work_of_every_release_opens_whole_and_draws_what_it_drew() {
    assert!(releases().contains(&"version-1".to_owned()));
    for (release, story) in releases().iter().flat_map(|it| STORIES.map(|story| (it, story))) {
        let link = Sandbox::unpack_link(&read(release, story, "link")).unwrap();
        for saved in [read(release, story, "kdrill"), link] {
            let mut sandbox = Sandbox::open(&saved).unwrap();
            replay_all(&mut sandbox);
            let (screen, terminal) = (read(release, story, "screen.txt"), sandbox.terminal_text());
            let drawn =
                screen.lines().filter(|it| it.starts_with("TopicId") || it.starts_with("Random"));
            let drawn: Vec<_> = drawn.collect();
            assert!(drawn.len() >= 2, "{release}/{story}");
            assert!(
                drawn.iter().all(|line| terminal.contains(line)),
                "{release}/{story}: {terminal}"
            );
        }
    }
}

#[test]
fn on_the_same_model_nothing_is_reported() {
    for story in STORIES {
        let mut sandbox = Sandbox::open(&with_outcomes(story).save()).unwrap();
        assert!(replay_all(&mut sandbox).iter().all(Option::is_none), "{story}");
        assert_eq!((sandbox.replay_notices(), sandbox.original()), (Vec::new(), None));
    }
}

/// What each command of the present branch printed, read from the terminal and not from digests.
fn printed(sandbox: &Sandbox) -> Vec<String> {
    let terminal = sandbox.terminal_text();
    let lines = terminal.lines().filter(|line| !line.contains("ends differently"));
    lines.collect::<Vec<_>>().join("\n").split("ops@").map(String::from).collect()
}

#[test]
fn with_tools_twice_as_slow_every_input_replays_and_only_changed_output_is_reported() {
    let mut reported = 0;
    for story in STORIES {
        let before = with_outcomes(story);
        let mut after = on(Release::Slower, &before.save());
        replay_all(&mut after);
        assert_eq!(recorded(&after.save()), recorded(&before.save()), "{story}");
        let differing =
            printed(&before).into_iter().zip(printed(&after)).find(|(then, now)| then != now);
        match (after.replay_change(), differing) {
            (None, None) => {}
            (Some(change), Some((then, _))) => {
                assert!(then.contains(change.command.trim_end_matches('…')), "{change}: {then}");
                reported += 1;
            }
            mismatch => panic!("{story}: {mismatch:?}"),
        }
    }
    assert!((1..STORIES.len()).contains(&reported), "{reported}");
}

#[test]
fn with_slower_tools_typed_lines_and_edits_reach_their_own_commands() {
    for saved in [read("version-1", "bursts", "kdrill"), with_outcomes("bursts").save()] {
        let mut sandbox = on(Release::Slower, &saved);
        finish(&mut sandbox);
        let files = ["topics", "typed", "typed-next", "edited", "dropped.bin"];
        let expected: [&[u8]; 5] =
            [b"a\nb\nc\nd\n", b"first\n", b"second\n", b"saved\n", b"\xff\0\n"];
        assert_eq!(files.map(|name| file(&sandbox, name)), expected);
        assert_eq!(sandbox.cluster().topics().count(), 6);
    }
}

#[test]
fn work_that_goes_on_from_a_late_replay_replays_the_same() {
    let mut sandbox = on(Release::Slower, &with_outcomes("bursts").save());
    finish(&mut sandbox);
    let commands = sandbox.timeline().marks.into_iter().filter(|it| it.label.contains("--topic c"));
    sandbox.seek(Vec::from_iter(commands)[0].at);
    assert!(sandbox.is_busy());
    sandbox.type_in(b"\x03date\r");
    finish(&mut sandbox);
    let reopened = Sandbox::open(&sandbox.save()).unwrap();
    assert_eq!(reopened.terminal_text(), sandbox.terminal_text());
    assert_eq!(reopened.replay_change(), None);
}

#[test]
fn a_new_command_is_reported_where_it_was_not_found_and_nowhere_else() {
    for story in STORIES {
        let before = with_outcomes(story);
        let mut after = on(Release::Larger, &before.save());
        let expected = match story {
            "not-found" => Some("ps"),
            "walkthrough" => Some("kafka-delete-records --help"),
            _ => None,
        };
        assert_eq!(replay_all(&mut after)[0].as_deref(), expected, "{story}");
        assert_eq!(recorded(&after.save()), recorded(&before.save()), "{story}");
    }
}

#[test]
fn a_command_that_now_never_ends_is_stopped_and_the_rest_runs() {
    let saved = with_outcomes("not-found").save();
    let mut sandbox = on(Release::Larger, &saved);
    finish(&mut sandbox);
    assert_eq!(file(&sandbox, "marks"), b"0\n1\n2\n3\n");
    let notice =
        "`ps` ends differently than when it was first run: it exits with 0 instead of 127.";
    assert!(sandbox.replay_notices()[0].starts_with(notice));
    assert_eq!(sandbox.terminal_text().matches("ends differently").count(), 1);
    assert_eq!(sandbox.original(), Some(&*saved));

    // Version 1 has no outcomes, but a command that has to be stopped is a change all the same.
    let mut sandbox = on(Release::Larger, &read("version-1", "not-found", "kdrill"));
    finish(&mut sandbox);
    assert!(sandbox.replay_notices()[0].contains("`sha256sum` ends differently"));
}

#[test]
fn a_look_that_would_now_fork_leaves_the_walkthrough_playing() {
    let mut sandbox = on(Release::Larger, &with_outcomes("walkthrough").save());
    sandbox.switch_to(BranchId(0)).unwrap();
    sandbox.go_to_step(6).unwrap();
    assert_eq!(sandbox.walkthrough().map(|it| (it.step, it.forked)), Some((6, false)));
}
