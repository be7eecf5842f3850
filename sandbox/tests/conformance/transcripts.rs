//! Each recorded command must print the same bytes here, under the masks.

use std::env;
use std::path::{Path, PathBuf};

use kdrill_commands::divergences;
use kdrill_transcript::{Command, Outcome};

use crate::{fixtures, mask, read, recordings, simulate, strict_sandbox};

/// How far a simulated duration may be from the real one.
const TOLERANCE: f64 = 0.15;

/// `TRANSCRIPTS=a:b` picks some, by name or by path.
#[test]
fn replay_as_recorded() {
    let paths: Vec<PathBuf> = match env::var_os("TRANSCRIPTS") {
        Some(names) => env::split_paths(&names)
            .map(|name| fixtures().join("kafka").join(name).with_extension("txt"))
            .collect(),
        None => recordings(),
    };
    let failed: Vec<_> =
        paths.iter().filter(|path| !replays(path)).filter_map(|path| path.file_stem()).collect();
    assert!(failed.is_empty(), "{} of {} differ: {failed:?}", failed.len(), paths.len());
}

fn replays(path: &Path) -> bool {
    let name = path.file_stem().unwrap().display();
    let transcript = read(path);
    if !transcript.is_recorded() {
        println!("=== {name} is not recorded: run `cargo xtask record kafka {name}`");
        return false;
    }
    let mut sandbox = strict_sandbox(&transcript.cluster);
    let mut agrees = true;
    for (command, number) in transcript.commands.iter().zip(1..) {
        if let Err(difference) = compare(command, &simulate(&mut sandbox, &command.text)) {
            println!("=== {name}, command {number}\n$ {}\n{difference}", command.text);
            agrees = false;
        }
    }
    agrees
}

fn compare(command: &Command, simulated: &Outcome) -> Result<(), String> {
    let real = command.outcome.as_ref().unwrap();
    if command.directives == ["duration"] {
        return compare_durations(real, simulated);
    }
    let (divergences, masks): (Vec<&str>, Vec<&str>) = (command.directives.iter())
        .map(String::as_str)
        .partition(|directive| directive.starts_with("divergence "));
    let [real, simulated] = [real, simulated].map(|it| mask::apply(it, &masks).to_string());
    match divergences.first().and_then(|directive| directive.strip_prefix("divergence ")) {
        Some(id) if real == simulated => Err(format!("no longer differs: drop `{id}` here\n")),
        Some(id) => check_listed(id, &command.text),
        None if real == simulated => Ok(()),
        None => Err(difference(&real, &simulated)),
    }
}

fn check_listed(id: &str, command: &str) -> Result<(), String> {
    // What `ssh` shows of a broker's disk belongs with the tool that describes disks.
    let command = command.replacen("ssh ", "kafka-log-dirs ", 1);
    let covers = |tools: &[&str]| tools.is_empty() || tools.iter().any(|it| command.contains(it));
    let is_listed = divergences::ALL.iter().any(|row| row.id == id && covers(row.tools));
    is_listed.then_some(()).ok_or(format!("the table has no divergence `{id}` for this tool\n"))
}

/// Both print a number of seconds.
fn compare_durations(real: &Outcome, simulated: &Outcome) -> Result<(), String> {
    let seconds = |it: &Outcome| it.stdout.trim().parse::<f64>().map_err(|_| it.to_string());
    let (real, simulated) = (seconds(real)?, seconds(simulated)?);
    let error = simulated / real - 1.0;
    let report = format!("real {real} s, simulated {simulated} s: {:+.0}%\n", error * 100.0);
    if error.abs() > TOLERANCE {
        return Err(report);
    }
    print!("{report}");
    Ok(())
}

/// The lines between the first and the last that differ.
fn difference(real: &str, simulated: &str) -> String {
    let mut sides = [real, simulated].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for _ in 0..2 {
        let common = sides[0].iter().zip(&sides[1]).take_while(|(a, b)| a == b).count();
        sides = sides.map(|lines| lines.into_iter().skip(common).rev().collect());
    }
    let [real, simulated] = sides.map(|lines| lines.concat());
    format!("--- real\n{real}--- simulated\n{simulated}")
}

#[test]
fn any_difference_in_a_stream_or_the_exit_code_is_caught() {
    let real = Outcome { stdout: "Isr: 1,2\n".into(), ..Outcome::default() };
    let command = Command { outcome: Some(real.clone()), ..Command::default() };
    assert_eq!(compare(&command, &real), Ok(()));
    for wrong in [
        Outcome { stdout: "Isr: 2,1\n".into(), ..real.clone() },
        Outcome { stdout: "Isr: 1,2".into(), ..real.clone() },
        Outcome { stderr: real.stdout.clone(), ..Outcome::default() },
        Outcome { status: 1, ..real.clone() },
    ] {
        assert!(compare(&command, &wrong).is_err(), "{wrong}");
    }
}
