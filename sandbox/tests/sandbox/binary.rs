//! The native binary.
#![cfg(feature = "cli")]

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::driver::{DESCRIBE, assert_has, corpus, corpus_path, execute};

fn spawn(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kdrill"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Stdout, stderr and the exit code.
fn kdrill(arguments: &[&str], stdin: &str) -> (String, String, i32) {
    let mut child = spawn(arguments);
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (stdout, stderr, output.status.code().unwrap())
}

#[test]
fn a_move_is_seen_midway_and_finished() {
    let script = format!("{}; {DESCRIBE}; echo LATER; sleep 30; {DESCRIBE}", execute(1_000_000));
    let (stdout, _, status) = kdrill(&["--scenario", "13.2.3", "--step", "1", "-c", &script], "");
    let (midway, finished) = stdout.split_once("LATER").unwrap();
    assert_has(midway, "Leader: 1\tReplicas: 4,2,3,1\tIsr: 1,2,3\tAdding Replicas: 4\t");
    assert_has(finished, "Leader: 4\tReplicas: 4,2,3\t");
    assert_eq!(status, 0);
}

#[test]
fn the_streams_and_exit_code_are_the_shells() {
    let result = kdrill(&["-c", "cat; echo err >&2; exit 7"], "out\n");
    assert_eq!(result, ("out\n".into(), "err\n".into(), 7));
}

#[test]
fn a_script_file_gets_its_arguments() {
    let mut script = tempfile::NamedTempFile::new().unwrap();
    writeln!(script, "echo \"$2\" $#").unwrap();
    assert_eq!(kdrill(&[script.path().to_str().unwrap(), "a", "--strict"], "").0, "--strict 2\n");
}

#[test]
fn undo_and_redo_work_in_piped_input() {
    let script = "kafka-topics --create --topic a\nundo\nkafka-topics --list | wc -w\nredo\n\
                  cat <<EOF\nundo\nEOF\nkafka-topics --list\n";
    let (stdout, stderr, _) = kdrill(&["--cluster", "bare"], script);
    assert_eq!((&*stdout, &*stderr), ("Created topic a.\n0\nundo\na\n", ""));
}

#[test]
fn strict_mode_wants_a_bootstrap_server() {
    assert_eq!(kdrill(&["-c", "kafka-topics --list"], "").2, 0);
    assert_eq!(kdrill(&["--strict", "-c", "kafka-topics --list"], "").2, 1);
}

#[test]
fn the_seed_decides_what_is_random() {
    let describe = |seed| kdrill(&["--seed", seed, "-c", DESCRIBE], "").0;
    assert_eq!(describe("1"), describe("1"));
    assert_ne!(describe("1"), describe("2"));
}

#[test]
fn scenarios_are_listed() {
    let line = "move-a-partition\twalkthrough\tMove a partition to another broker\n";
    assert_has(&kdrill(&["--list"], "").0, line);
}

#[test]
fn a_wrong_start_is_explained() {
    let cases: [(&[&str], &str); 5] = [
        (&["--cluster", "nope"], "alpha, bare, laptop, playground, production"),
        (&["--cluster", "nope.toml"], "nope.toml: No such file"),
        (&["--scenario", "13.2.3", "--step", "7"], "the steps are 0 to 6"),
        (&["--step", "1"], "--scenario"),
        (&["nope.sh"], "nope.sh: No such file"),
    ];
    for (arguments, message) in cases {
        let (stdout, stderr, status) = kdrill(arguments, "");
        assert_has(&stderr, message);
        assert_eq!((&*stdout, status), ("", 2));
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let mut child = spawn(&["-c", "yes"]);
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(141), &b""[..]));
}

#[test]
fn a_script_goes_on_from_a_session_file_or_a_link() {
    let link = corpus("bursts.link");
    let address = format!("https://example.org/kdrill/#{}", link.trim());
    for session in [&corpus_path("bursts.kdrill"), &corpus_path("bursts.link"), &link, &address] {
        let result =
            kdrill(&["--session", session, "-c", "cat typed; kafka-topics --list | wc -l"], "");
        assert_eq!(result, ("first\n6\n".into(), String::new(), 0));
    }
}

#[test]
fn a_session_prints_its_runbook_or_its_commands() {
    let session = corpus_path("cluster-file.kdrill");
    let runbook = kdrill::Sandbox::open(&corpus("cluster-file.kdrill")).unwrap().runbook();
    assert_eq!(kdrill(&["--session", &session, "--runbook"], ""), (runbook, String::new(), 0));
    assert_has(&kdrill(&["--session", &session, "--commands"], "").0, "\nlab up spare; sleep 10;");
}

#[test]
fn saved_work_that_cannot_be_used_is_explained() {
    let link = corpus("bursts.link");
    let cases: [(&[&str], &str); 5] = [
        (&["--session", "nope.kdrill"], "nope.kdrill: No such file"),
        (&["--session", &link[..99]], "cut off"),
        (&["--session", "9.4.abcd"], "newer kdrill"),
        (&["--runbook"], "--session"),
        (&["--save", "work.kdrill"], "no terminal"),
    ];
    for (arguments, message) in cases {
        let (_, stderr, status) = kdrill(arguments, "");
        assert_has(&stderr, message);
        assert_eq!(status, 2);
    }
}

/// Types `keys` at the prompt of a kdrill in `folder`, on a terminal that `script` provides.
#[cfg(target_os = "linux")]
fn at_prompt(folder: &std::path::Path, arguments: &str, keys: &str) -> String {
    let program = format!("{} {arguments}", shell_words::quote(env!("CARGO_BIN_EXE_kdrill")));
    let mut script = Command::new("script");
    script.args(["-qc", &program, "/dev/null"]).current_dir(folder);
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut terminal = child.stdin.take().unwrap();
    terminal.write_all(format!("{keys}\nexit\n").as_bytes()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn work_at_the_prompt_is_saved_and_replaces_only_its_own_file() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) =
        (folder.path(), |name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    std::fs::write(folder.join("old.kdrill"), corpus("bursts.kdrill")).unwrap();

    let keys = "echo 1 > n\nsave-session old.kdrill\nsave-session new.kdrill\necho 2 >> n";
    assert_has(&at_prompt(folder, "--cluster bare", keys), "nothing was saved in old.kdrill");
    assert_eq!(read("old.kdrill"), corpus("bursts.kdrill"));
    at_prompt(folder, "--session new.kdrill --save new.kdrill", "echo 3 >> n");
    let session = folder.join("new.kdrill");
    assert_eq!(kdrill(&["--session", session.to_str().unwrap(), "-c", "cat n"], "").0, "1\n2\n3\n");

    at_prompt(folder, "--session old.kdrill --save old.kdrill", "echo more");
    assert_has(&read("old.kdrill"), "echo more");
    assert_eq!(read("old.kdrill.original"), corpus("bursts.kdrill"));
}
