//! The recordings must be wide enough to mean something.

use std::collections::BTreeSet;

use kdrill_transcript::{Command, Outcome};

use crate::{read, recordings, simulate, strict_sandbox};

/// Each recorded call for help, such as `kafka-cluster.sh unregister --help`, with the options shown.
fn real_options() -> Vec<(String, Vec<String>)> {
    let calls: Vec<_> = (recorded_commands().into_iter())
        .filter(|command| command.text.ends_with(" --help") || command.text.ends_with(" -h"))
        .filter(|command| command.text.starts_with("kafka-"))
        .map(|command| (command.text, option_names(&command.outcome.unwrap())))
        .collect();
    let tools = BTreeSet::from_iter(calls.iter().map(|(call, _)| call.split(' ').next()));
    assert_eq!(tools.len(), 15);
    calls
}

fn option_names(help: &Outcome) -> Vec<String> {
    let text = help.to_string();
    let names = text.split_once("<options: ").and_then(|(_, rest)| rest.split_once('>'));
    names.expect("help lists options").0.split(' ').map(str::to_owned).collect()
}

fn recorded_commands() -> Vec<Command> {
    recordings().iter().flat_map(|path| read(path).commands).collect()
}

#[test]
fn sixty_transcripts_hold_six_hundred_calls_of_tools() {
    assert!(recordings().len() >= 60);
    assert!(recorded_commands().iter().filter(|it| it.text.contains("kafka-")).count() >= 600);
}

#[test]
fn each_tool_has_the_real_tools_options() {
    let mut sandbox = strict_sandbox("bare");
    for (call, real) in real_options() {
        assert_eq!(option_names(&simulate(&mut sandbox, &call)), real, "{call}");
    }
}

#[test]
fn every_option_of_every_tool_is_recorded() {
    let spelt_out = |command: Command| {
        command
            .text
            .replace("$B", "--bootstrap-server")
            .replace("$F", "kafka-features.sh")
            .replace("$Q", "kafka-metadata-quorum.sh")
            .replace("$RESET", "kafka-consumer-groups.sh")
    };
    let commands: Vec<_> = recorded_commands().into_iter().map(spelt_out).collect();
    let mut missing = Vec::new();
    for (call, options) in real_options() {
        let tool = call.split(' ').next().unwrap();
        let words: Vec<&str> = (commands.iter().filter(|command| command.contains(tool)))
            .flat_map(|command| command.split([' ', '=', ';']))
            .collect();
        let unused =
            options.iter().filter(|it| it.starts_with("--") && !words.contains(&it.as_str()));
        missing.extend(unused.map(|option| format!("{tool} {option}")));
    }
    assert_eq!(missing, [""; 0]);
}

#[test]
fn six_timed_moves_last_half_a_minute_or_more() {
    let long_moves = (recorded_commands().into_iter())
        .filter(|command| command.text.starts_with("seconds_until_gone "))
        .filter(|command| command.directives == ["duration"])
        .filter_map(|command| command.outcome?.stdout.trim().parse::<u32>().ok())
        .filter(|seconds| *seconds >= 30);
    assert!(long_moves.count() >= 6);
}
