//! What differs between two runs of real Kafka, and so cannot be compared.
//! `docs/fidelity.md` lists these masks; stack frames and option descriptions go when recording.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use kdrill_transcript::Outcome;
use regex_lite::{Captures, Regex};

/// Patterns and their replacements, for every command.
const ALWAYS: [(&str, &str); 6] = [
    // Ids.
    (r"(TopicId: |topic_id: |Cluster ID: |cluster\.id=|directory\.id=)[\w-]{22}", "$1<id>"),
    (r"\.[0-9a-f]{32}-(delete|stray|future)", ".<id>-$1"),
    // Times.
    (r"(?m)^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}\]", "[<time>]"),
    (r"[\d.]+( ms has passed| records/sec| MB/sec| ms (?:avg|max) latency| ms [\d.]+th)", "<n>$1"),
    (r"(deadlineMs=|tries=|TryMs=|correlation id |timed out at )\d+( after \d+)?", "$1<n>"),
    // Addresses.
    (r"/\d+\.\d+\.\d+\.\d+:", "/<address>:"),
];

static PATTERNS: LazyLock<[(Regex, &str); ALWAYS.len()]> =
    LazyLock::new(|| ALWAYS.map(|(pattern, with)| (Regex::new(pattern).unwrap(), with)));

/// Applies the masks for every command, and those that this one names.
pub(crate) fn apply(outcome: &Outcome, named: &[&str]) -> Outcome {
    let [stdout, stderr] = [&outcome.stdout, &outcome.stderr].map(|stream| {
        let text = (PATTERNS.iter())
            .fold(stream.clone(), |text, (pattern, with)| pattern.replace_all(&text, *with).into());
        let text = with_states_sorted(&text);
        named.iter().fold(without_repeated_warnings(&text), |text, name| match *name {
            "placement" => without_placement(&text),
            "partial-copies" => without_partial_copies(&text),
            "unordered" => sorted(&text),
            other => panic!("there is no mask `{other}`"),
        })
    });
    Outcome { stdout, stderr, status: outcome.status }
}

/// A client warns at each retry, and how many fit into its time-out is a race.
fn without_repeated_warnings(text: &str) -> String {
    let mut seen = BTreeSet::new();
    (text.split_inclusive('\n'))
        .filter(|line| !line.starts_with("[<time>] WARN ") || seen.insert(*line))
        .collect()
}

/// The valid group states come from a `Set.of`, whose order each JVM draws afresh.
fn with_states_sorted(text: &str) -> String {
    static STATES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(Valid states are: )(.*)").unwrap());
    let sort = |found: &Captures| {
        let mut states: Vec<&str> = found[2].split(", ").collect();
        states.sort_unstable();
        format!("{}{}", &found[1], states.join(", "))
    };
    STATES.replace_all(text, sort).into()
}

/// Hides which brokers a proposal chose, but not how many.
fn without_placement(text: &str) -> String {
    let proposed = Regex::new(r#"\[[\d,]+\],"log_dirs":\["any""#).unwrap();
    let id = Regex::new(r"\d+").unwrap();
    proposed.replace_all(text, |list: &Captures| id.replace_all(&list[0], "_").into_owned()).into()
}

/// A leader that has just started answers one fetch before its throttle bites, and who gets that is
/// a race. This hides the offset of the topic `slow` if such a scrap of its 15,000 records leads.
fn without_partial_copies(text: &str) -> String {
    Regex::new(r"(?m)^(slow:\d:)\d{1,3}$").unwrap().replace_all(text, "$1<few>").into()
}

fn sorted(text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.sort_unstable();
    lines.concat()
}
