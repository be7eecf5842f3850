//! Runbooks of hostile names and texts, run by the real bash with stubs for its tools.
#![cfg(all(unix, feature = "cli"))]

use std::fs;
use std::process::{Command, Stdio};

use kdrill::{Sandbox, Setting, Source};
use proptest::prelude::*;
use serde_json::{Value, json};
use shell_words::quote;
use tempfile::TempDir;

use crate::driver::User;

/// `escaped` is the command that must never run.
const STUBS: &str = r#"
escaped() { : > escaped; }
cd() { :; }
ssh() { shift; bash -c "$*"; }
kafka-reassign-partitions.sh() { cat "$4" > plan; }
"#;

const PIECES: [&str; 32] = [
    "escaped",
    "\nescaped\n",
    "\rescaped\r",
    "; escaped;",
    "$(escaped)",
    "`escaped`",
    "'",
    "\"",
    "\\",
    "\n",
    "\\\n",
    "\nEOF\n",
    "\nEOF1\n",
    "\nE\0OF\n",
    "\nE\x01OF\n",
    "\n\tEOF\n",
    "\x7f",
    "\x1b[2K",
    "\u{9b}",
    "\u{202e}",
    "<b>",
    "é",
    " ",
    "#",
    "~",
    "{a,b}",
    "*",
    "-",
    "}",
    ")",
    "$'",
    "; lab ps;",
];

fn hostile_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 1..6).prop_map(|it| it.concat())
}

/// The runbook of a session file, which can hold what cannot be typed.
fn runbook_of(inputs: impl IntoIterator<Item = Value>) -> String {
    let mut session: Value = serde_json::from_str(&User::on("bare").save()).unwrap();
    let entries: Vec<_> =
        (0..).step_by(10_000).zip(inputs).map(|(at, input): (u64, _)| json!([at, input])).collect();
    let end = 10_000 * entries.len();
    (session["now"], session["applied"]) = (end.into(), entries.len().into());
    session["branches"][0]["end"] = end.into();
    session["branches"][0]["entries"] = entries.into();
    Sandbox::open(&session.to_string()).unwrap().runbook()
}

fn command(text: impl Into<String>) -> Value {
    json!({ "command": text.into() })
}

/// Runs it to its end, and gives the folder that it ran in.
fn run_in_bash(runbook: &str) -> TempDir {
    let is_hidden = |c: char| c.is_control() && !"\n\t".contains(c) || c == '\u{202e}';
    assert!(!runbook.contains(is_hidden), "{runbook:?}");
    let folder = TempDir::new().unwrap();
    let script = runbook.replace("/tmp/kdrill-plan", "./kdrill-plan") + ": > finished\n";
    fs::write(folder.path().join("stubs"), STUBS).unwrap();
    fs::write(folder.path().join("runbook"), script).unwrap();
    let mut bash = Command::new("bash");
    bash.arg("runbook").env("BASH_ENV", "./stubs").env("HOME", folder.path());
    let output = bash.current_dir(&folder).stdin(Stdio::null()).output().unwrap();
    let report = format!("{runbook}\n{}", String::from_utf8_lossy(&output.stderr));
    assert!(!folder.path().join("escaped").exists(), "{report}");
    assert!(folder.path().join("finished").exists(), "{report}");
    folder
}

fn contents(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

/// On the first host, and in an `ssh` session.
fn on_each_host(inputs: &[Value], check: impl Fn(&TempDir)) {
    for login in [None, Some(command("ssh broker-1"))] {
        check(&run_in_bash(&runbook_of(login.into_iter().chain(inputs.iter().cloned()))));
    }
}

/// No word can hold a NUL.
fn as_word(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_keeps_its_name_and_text(name in hostile_text(), text in hostile_text()) {
        use base64::Engine;
        let (name, text) = (format!("{name}."), as_word(&text));
        let bytes = base64::engine::general_purpose::STANDARD.encode(&text);
        let dropped = json!({ "file": { "path": name, "bytes": bytes } });
        on_each_host(&[dropped, command("vi edited"), json!({ "edit": text })], |folder| {
            assert_eq!(contents(folder, &as_word(&name)), text);
            assert_eq!(contents(folder, "edited"), text);
        });
    }

    #[test]
    fn typed_lines_and_plans_arrive_whole(text in hostile_text()) {
        let plan = format!("\nkafka-reassign-partitions --reassignment-json {}", quote(&format!(" {text}")));
        let inputs = [command("cat > typed"), json!({ "line": text }), json!("end_of_file"), command(plan)];
        on_each_host(&inputs, |folder| {
            assert_eq!(contents(folder, "typed"), as_word(&text) + "\n");
            assert_eq!(contents(folder, "plan").trim_end_matches('\n'), as_word(&format!(" {text}")).trim_end_matches('\n'));
        });
    }

    #[test]
    fn what_becomes_a_comment_does_not_run(text in hostile_text()) {
        let word = quote(&format!(" {text}")).into_owned();
        let commands = [
            format!("lab stop {word}; lab cli echo {word}; clear {word}"),
            format!("bash -c {}", quote(&format!("lab stop {word}"))),
            format!("lab ps <<'END'\n{text}\nEND"),
            format!("fi {text}"),
        ];
        on_each_host(&commands.map(|it| command(format!("\n{it}"))), |_| {});
    }

    #[test]
    fn a_step_cannot_reach_past_its_title_or_its_command(text in hostile_text()) {
        let (title, unfinished) = (toml::Value::from(text.as_str()), toml::Value::from(format!("cat <<'END'\n{text}")));
        let file = include_str!("../../../fixtures/scenarios/move-a-partition.toml");
        let head = file.split("[[step]]").next().unwrap();
        let file = format!("{head}[[step]]\ntitle = {title}\ntext = 'a'\nrun = [{unfinished}, 'echo a > ran']\n");
        let mut user = User(Sandbox::new(Setting::Scenario(Source::File(file)).into()).unwrap());
        user.go_to_step(0).unwrap();
        prop_assert_eq!(contents(&run_in_bash(&user.runbook()), "ran"), "a\n");
    }
}

#[test]
fn a_here_document_ends_where_it_did_in_kdrill() {
    let documents = [
        "<<\"E'F\"\nEF\nescaped\nE'F",
        "<<'E\\F'\nEF\nescaped\nE\\F",
        "<<$'EF'\n$EF\nescaped\nEF",
        "<<\"$E F\"\nE F\nescaped\n$E F",
        "<<EF\na\\\nEF\nescaped\nEF",
        "<<EF\nescaped\nE\\\nF",
        "<<EF\n\tEF\nescaped; lab '\nEF",
        "<<''\nescaped\n\n",
    ];
    for document in documents {
        let typed = format!("cat > written {document}");
        let mut batch = kdrill::Batch::new(&kdrill::Start::cluster("bare")).unwrap();
        batch.run(&typed);
        let written = crate::driver::stdout(&mut batch, "cat written");
        on_each_host(&[command(&typed)], |folder| assert_eq!(contents(folder, "written"), written));
    }
}

#[test]
fn a_command_does_not_run_on_into_the_next() {
    let inputs = [command("echo \\\n"), command("echo a > next")];
    on_each_host(&inputs, |folder| assert_eq!(contents(folder, "next"), "a\n"));
}
