//! Runbooks of hostile names and texts: the real bash must take them as data.
#![cfg(all(unix, feature = "cli"))]

use kdrill::{Sandbox, Setting, Source, Start};
use proptest::prelude::*;
use serde_json::{Value, json};
use shell_words::quote;

use crate::driver::User;
use crate::runbook::production::{Production, Run};

/// `escaped` is the command that must never run.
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

/// Runs it to its end, on the cluster that it was rehearsed on.
fn run_in_bash(runbook: &str, start: Start) -> (Production, Run) {
    let is_hidden = |c: char| c.is_control() && !"\n\t".contains(c) || c == '\u{202e}';
    assert!(!runbook.contains(is_hidden), "{runbook:?}");
    let mut real = Production::of(start);
    let run = real.succeeds(runbook);
    (real, run)
}

/// No word can hold a NUL.
fn as_word(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

const CREATE: &str = "kafka-topics --create --topic t --replica-assignment 1";

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn records_and_plans_arrive_whole(text in hostile_text()) {
        let text = as_word(&text);
        // Kafka reads a plan only as far as its closing brace.
        let plan = format!("{{\"partitions\":[{{\"topic\":\"t\",\"partition\":0,\"replicas\":[2]}}]}} {text}.\n");
        let runbook = runbook_of([
            command(CREATE),
            command("kafka-console-producer --topic t"),
            json!({ "line": format!("{}.", text.replace('\r', "")) }),
            json!("end_of_file"),
            command(format!("\nkafka-reassign-partitions --execute --reassignment-json {}", quote(&plan))),
        ]);
        let (mut real, run) = run_in_bash(&runbook, Start::cluster("bare"));
        prop_assert_eq!(std::fs::read_to_string(run.work().join("plan-1.json")).unwrap(), plan);
        let read = real.ask("kafka-console-consumer $B --topic t --from-beginning --timeout-ms 9000");
        prop_assert_eq!(read, format!("{}.\n", text.replace('\r', "")));
    }

    #[test]
    fn an_options_value_arrives_whole(text in hostile_text()) {
        let group = format!("{}.", as_word(&text));
        let reset = "kafka-consumer-groups --topic t --reset-offsets --to-latest --execute";
        let runbook = runbook_of([command(CREATE), command(format!("\n{reset} --group={}", quote(&group)))]);
        let cluster = run_in_bash(&runbook, Start::cluster("bare")).0.cluster();
        prop_assert_eq!(cluster.groups().map(|it| it.name()).collect::<Vec<_>>(), [&group]);
    }

    #[test]
    fn what_is_left_out_does_not_run(text in hostile_text()) {
        let word = quote(&format!(" {text}")).into_owned();
        let commands = [
            format!("lab stop {word}; lab cli echo {word}; clear {word}"),
            format!("lab ps <<'END'\n{text}\nEND"),
            format!("fi {text}"),
            format!("ssh broker-4 rm -rf {} meta.properties", quote(&word)),
            "escaped".to_owned(),
        ];
        run_in_bash(&runbook_of(commands.map(|it| command(format!("\n{it}")))), Start::cluster("bare"));
    }

    #[test]
    fn a_step_cannot_reach_past_its_title(text in hostile_text()) {
        let title = toml::Value::from(text.as_str());
        let file = include_str!("../../../fixtures/scenarios/move-a-partition.toml");
        let head = file.split("[[step]]").next().unwrap();
        let file = format!("{head}[[step]]\ntitle = {title}\ntext = 'a'\nrun = ['{CREATE}']\n");
        let mut user = User(Sandbox::new(Setting::Scenario(Source::File(file)).into()).unwrap());
        user.go_to_step(0).unwrap();
        let (real, _) = run_in_bash(&user.runbook(), Start::scenario("move-a-partition"));
        prop_assert!(real.cluster().topic("t").is_some());
    }
}
