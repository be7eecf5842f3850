//! What is left out of a recording as it is written: Kafka's own prose, and its stack frames.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

static FRAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\t+(at |\.\.\. \d+ more).*\n").unwrap());

/// jopt-simple's table, or argparse4j's description and sections, to the end of the stream.
static OPTION_TABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)^(?:Option( \(\* = required\))? +Description *\n|(usage: .*?\n\n).*?^\w+ arguments:\n)(.*)")
        .unwrap()
});

/// The names that start a row of the table: `--topic <String>`, `  --id ID, -i ID`.
static OPTION_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)(?:^(?:\* |  )?|, )(--?[a-z][\w.-]*|-[A-Z])").unwrap());

/// Drops stack frames, and reduces a table of options to their names.
pub fn redact(output: &str) -> String {
    let output = FRAME.replace_all(output, "");
    let reduce = |table: &Captures<'_>| {
        let usage = table.get(2).map_or("", |usage| usage.as_str());
        let names: Vec<&str> = option_names(&table[3]).into_iter().collect();
        format!("{usage}<options: {}>\n", names.join(" "))
    };
    OPTION_TABLE.replace(&output, reduce).into_owned()
}

fn option_names(table: &str) -> BTreeSet<&str> {
    (table.lines())
        .filter(|row| ["-", "* -", "  -"].iter().any(|start| row.starts_with(start)))
        .filter_map(|row| row.trim_start().split("  ").next())
        .flat_map(|first_column| OPTION_NAME.captures_iter(first_column))
        .filter_map(|name| Some(name.get(1)?.as_str()))
        .collect()
}
