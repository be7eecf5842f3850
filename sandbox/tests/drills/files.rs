//! Drills that users write.

use kdrill::{Batch, Error, Setting, Source, Start};

use crate::{assert_has, run};

/// The example in the manual, so that it is known to work.
fn example() -> &'static str {
    let manual = include_str!("../../../docs/drills.md");
    manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap()
}

fn open(text: String) -> Result<Batch, Error> {
    Batch::new(&Start { seed: 5, ..Setting::Scenario(Source::File(text)).into() })
}

#[test]
fn the_manuals_example_plays_however_it_was_saved() {
    for text in [example().to_owned(), format!("\u{feff}{}", example().replace('\n', "\r\n"))] {
        let mut batch = open(text).unwrap();
        run(&mut batch, "check", 1);
        run(&mut batch, "solution > s.sh; bash s.sh && check", 0);
    }
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let mistakes = [
        ("\"healthy\"", "\"well\"", "unknown variant `well`"),
        ("\"healthy\"", "{ retired = 9 }", "the cluster has no broker 9"),
        ("\"healthy\"", "{ replicas = { topic = \"x\", at_least = 2 } }", "no topic `x`"),
        ("age = 120", "age = 999999", "it is at most 28800 seconds"),
        ("lab stop broker-{{2}}", "lab stop broker-9", "exited with 1: lab: no broker runs on"),
        ("lab stop broker-{{2}}", "sleep 121", "still running after `age` seconds"),
        ("lab stop broker-{{2}}", "while sleep 0.01; do :; done", "pauses more than 500 times"),
    ];
    for (right, wrong, message) in mistakes {
        let line = 1 + example().lines().position(|line| line.contains(right)).unwrap();
        let error = open(example().replacen(right, wrong, 1)).err().unwrap().to_string();
        assert_has(&error, &format!("line {line}: "));
        assert_has(&error, message);
    }
    let error = open(example().replace("kind = \"drill\"", "")).err().unwrap();
    assert_has(&error.to_string(), "a drill must say `kind = \"drill\"`");
}
