//! Saved sessions, links and recovery.

use std::time::Duration;

use kdrill::{BranchId, Error, Progress, Sandbox};
use kdrill_sim::Timestamp;

use crate::driver::{DESCRIBE, User, assert_has};

fn version_1(extension: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/sessions");
    std::fs::read_to_string(format!("{folder}/version-1.{extension}")).unwrap()
}

#[test]
fn a_version_1_session_and_link_still_open() {
    for sandbox in [Sandbox::open(&version_1("json")), Sandbox::open_link(&version_1("link"))] {
        let mut user = User(sandbox.unwrap());
        let shown = user.wait(Duration::ZERO);
        assert_has(&shown, "Successfully started partition reassignment");
        assert_has(&shown, "^C");
        assert!(user.is_forked());
        assert_has(&user.enter(DESCRIBE), "Leader: 4");
        assert_eq!(user.read_file("broker-1", "/tmp/typed").unwrap(), b"a line\n");
        assert_eq!(user.read_file("broker-1", "/tmp/edited").unwrap(), b"saved\n");
        assert_eq!(user.read_file("broker-1", "/tmp/dropped").unwrap(), b"\xff");
        user.switch_to(BranchId(0)).unwrap();
        assert!(!user.is_forked());
    }
}

#[test]
fn a_link_cut_anywhere_or_changed_anywhere_is_refused() {
    let link = version_1("link");
    let link = link.trim();
    for end in 0..link.len() {
        let error = Sandbox::open_link(&link[..end]).err().unwrap();
        assert!(end < 3 || matches!(error, Error::LinkCutOff { .. }), "{end}: {error}");
    }
    let data = link.rfind('.').unwrap() + 1;
    for place in (data..link.len() - 1).step_by(7) {
        let mut damaged = link.to_owned();
        damaged.replace_range(place..=place, if &link[place..=place] == "A" { "B" } else { "A" });
        assert_eq!(Sandbox::open_link(&damaged).err(), Some(Error::LinkDamaged), "{place}");
    }
}

#[test]
fn a_newer_format_is_named() {
    assert_eq!(Sandbox::open_link("3.anything").err(), Some(Error::Newer(3)));
    assert_eq!(Sandbox::open(r#"{"kdrill":7,"other":[]}"#).err(), Some(Error::Newer(7)));
}

#[test]
fn a_session_that_contradicts_itself_is_refused() {
    let changes = [
        ("/current", 9),
        ("/applied", 999),
        ("/applied", 0),
        ("/now", u64::MAX),
        ("/branches/1/parent", 1),
        ("/branches/1/inherits", 999),
        ("/branches/1/end", 0),
        ("/branches/1/entries/1/0", 0),
    ];
    for (pointer, value) in changes {
        let mut session: serde_json::Value = serde_json::from_str(&version_1("json")).unwrap();
        *session.pointer_mut(pointer).unwrap() = value.into();
        let error = Sandbox::open(&session.to_string()).err();
        assert!(matches!(error, Some(Error::SessionDamaged(_))), "{pointer}: {error:?}");
    }
}

#[test]
fn a_session_saved_again_on_windows_opens() {
    let resaved = format!("\u{feff}{}", version_1("json").replace('\n', "\r\n"));
    assert_eq!(
        Sandbox::open(&resaved).unwrap().save(),
        Sandbox::open(&version_1("json")).unwrap().save()
    );
}

#[test]
fn work_too_large_for_a_link_goes_as_a_file() {
    let mut user = User::on("bare");
    let noise: Vec<u8> = (0..20_000_u64).flat_map(|n| n.wrapping_pow(9).to_le_bytes()).collect();
    user.drop_file("/noise", &noise).unwrap();
    assert_eq!(user.link(), Err(Error::LinkTooLong));
    let reopened = Sandbox::open(&user.save()).unwrap();
    assert_eq!(reopened.read_file("admin", "/home/ops/noise").unwrap(), noise);
}

#[test]
fn a_command_is_saved_before_it_runs_and_recovery_leaves_it_out() {
    let mut user = User::on("bare");
    user.type_in(b"echo first > /tmp/f\recho second > /tmp/f\r");
    while !user.save().contains("second") {
        user.advance(Duration::ZERO);
    }
    assert_eq!(user.read_file("admin", "/tmp/f").unwrap(), b"first\n");

    let mut recovered = User(Sandbox::recover(&user.save()).unwrap());
    assert_has(&recovered.wait(Duration::ZERO), "as it was before: echo second");
    assert_eq!(recovered.read_file("admin", "/tmp/f").unwrap(), b"first\n");
    assert!(!recovered.redo());
}

#[test]
fn recovery_in_the_past_loses_nothing_and_from_a_fork_returns_to_the_walkthrough() {
    let mut user = User::at("move-a-partition", 1);
    user.enter("sleep 1");
    let mut recovered = User(Sandbox::recover(&user.save()).unwrap());
    assert!(!recovered.is_forked() && recovered.timeline().end > recovered.now());
    recovered.go_to_step(4).unwrap();

    user.enter("echo kept > /tmp/f");
    user.undo();
    let mut recovered = User(Sandbox::recover(&user.save()).unwrap());
    assert!(recovered.redo() && recovered.redo());
    assert_eq!(recovered.read_file("broker-1", "/tmp/f").unwrap(), b"kept\n");
}

/// A session in which `command` has been running for `time`.
fn running_for(command: &str, time: Duration) -> String {
    let mut user = User::on("bare");
    user.type_in(format!("{command}\r").as_bytes());
    let mut session: serde_json::Value = serde_json::from_str(&user.save()).unwrap();
    for pointer in ["/now", "/branches/0/end"] {
        let moment = session.pointer_mut(pointer).unwrap();
        *moment = (moment.as_u64().unwrap() + time.as_millis() as u64).into();
    }
    session.to_string()
}

#[test]
fn a_replay_without_end_can_be_stopped_and_loses_nothing() {
    let year = Duration::from_secs(365 * 24 * 3600);
    let session = running_for("yes > /dev/null", year);
    let mut user = User(Sandbox::open(&session).unwrap());
    assert_eq!(user.advance(Duration::ZERO), Progress::Working);
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(json(&user.save()), json(&session));

    let shown = user.keys("\x03");
    assert_has(&shown, "takes a while to replay");
    assert_has(&shown, "The replay stops here");
    assert_eq!(user.timeline().end, Timestamp::START + year);
    user.keys("\x03");
    assert_has(&user.enter("echo $((6 * 7))"), "42");
    assert_eq!(user.compare(BranchId(0), BranchId(1)).err(), Some(Error::LongReplay));
}

#[test]
fn a_long_replay_arrives_and_keys_wait_for_it() {
    let session = running_for("yes | head -n 3000000 | wc -l", Duration::from_secs(60));
    let mut user = User(Sandbox::open(&session).unwrap());
    let shown = user.keys("echo $((6 * 7))\r");
    assert_has(&shown, "takes a while to replay");
    assert!(shown.find("\n3000000\n").unwrap() < shown.find("\n42\n").unwrap(), "{shown}");
    assert_eq!(user.branches().len(), 1);
}

#[test]
fn a_session_cut_anywhere_says_so() {
    let saved = Sandbox::open(&version_1("json")).unwrap().save();
    for end in 0..saved.len() {
        let error = Sandbox::open(&saved[..end]).err().unwrap();
        assert_eq!(
            error.to_string(),
            "This is not a whole kdrill session: it is cut off.",
            "{end}"
        );
    }
}

#[test]
fn a_session_records_its_kafka_and_how_each_command_ended() {
    let mut user = User::on("bare");
    user.enter("printf a; false");
    let session: serde_json::Value = serde_json::from_str(&user.save()).unwrap();
    assert_eq!((&session["kdrill"], &session["kafka"]), (&2.into(), &"4.3.1".into()));
    // The published FNV-1a hash of "a" is af63dc4c8601ec8c.
    assert_eq!(session["branches"][0]["outcomes"], serde_json::json!([[0, 1, "8601ec8c"]]));

    let changed = user.save().replace("8601ec8c", "00000000").replace("4.3.1", "4.1.0");
    let mut user = User(Sandbox::open(&changed).unwrap());
    assert_has(&user.replay_notices()[0], "it prints something else");
    assert_has(&user.replay_notices()[0], "It was run on Kafka 4.1.0; this is 4.3.1.");
    assert_has(&user.save(), "00000000");
    user.undo();
    assert_eq!(user.replay_change().unwrap().command, "printf a; false");
}

#[test]
fn a_command_that_two_branches_end_differently_is_no_change() {
    let mut user = User::on("bare");
    user.enter("sleep 100; echo late");
    user.seek(Timestamp::START + Duration::from_secs(50));
    user.keys("\x03");
    let mut reopened = Sandbox::open(&user.save()).unwrap();
    for branch in [0, 1] {
        reopened.switch_to(BranchId(branch)).unwrap();
        assert_eq!(reopened.replay_change(), None);
    }
}

#[test]
fn a_paused_clock_stays_paused_at_its_speed() {
    let mut user = User::on("bare");
    user.set_speed(100);
    user.pause();
    assert_eq!(Sandbox::open(&user.save()).unwrap().clock(), user.clock());
}
