//! Replays what `cargo xtask record shell` recorded, and compares stdout and the exit code.

use std::fs;
use std::path::Path;

use serde::Deserialize;

#[derive(Deserialize)]
struct Recording {
    version: u32,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    script: String,
    stdout: String,
    status: u8,
}

#[test]
fn every_case_ends_as_it_did_in_real_bash() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/shell");
    let read = |name: &str| fs::read_to_string(fixtures.join(name)).unwrap();
    let setup = read("setup.sh");
    let (mut count, mut differences) = (0, Vec::new());
    for entry in fs::read_dir(fixtures.join("cases")).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().display().to_string();
        let recording: Recording =
            serde_json::from_str(&read(&format!("recordings/{name}.json"))).unwrap();
        let scripts: Vec<_> = recording.cases.iter().map(|case| case.script.as_str()).collect();
        let is_fresh = scripts.join("\n\n") == read(&format!("cases/{name}.sh")).trim_end();
        assert!(recording.version == 1 && is_fresh, "run `cargo xtask record shell {name}`");
        count += recording.cases.len();
        differences.extend(recording.cases.iter().filter_map(|case| difference(&setup, case)));
    }
    assert!(count >= 300, "only {count} cases were found");
    let report = differences.join("\n\n");
    assert!(differences.is_empty(), "{report}\n\n{} of {count} cases differ", differences.len());
}

fn difference(setup: &str, Case { script, stdout, status }: &Case) -> Option<String> {
    let mut harness = crate::bare();
    harness.run(setup);
    let ours = harness.run_script(script);
    ((&ours.stdout, ours.status) != (stdout, *status)).then(|| {
        let (out, err) = (&ours.stdout, &ours.stderr);
        format!("{script}\nreal: {status} {stdout:?}\nours: {} {out:?} {err:?}", ours.status)
    })
}
