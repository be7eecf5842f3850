//! The JSON files that tools read. They are refused as Kafka refuses them, and a note says why.

use kdrill_sim::{PartitionIndex, TopicPartition};

use super::java::Exception;
use super::java::json::{self, Document, Json};
use super::jvm::{Jvm, Notes};

pub(super) async fn read(jvm: &Jvm, path: &str) -> Result<String, Exception> {
    let bytes = jvm.read_file(path).await.map_err(|cause| {
        if path.trim_start().starts_with('{') {
            jvm.note("This option takes the name of a file. Write the JSON to one first.");
        }
        Exception::new("java.io.IOException", format!("Unable to read file {path}"))
            .caused_by(cause)
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn parse(notes: &dyn Notes, text: &str) -> Result<Document, Exception> {
    json::parse(text).inspect_err(|_| why_refused(text).into_iter().for_each(|why| notes.add(why)))
}

/// The partition that an entry names.
pub(super) fn partition(notes: &dyn Notes, entry: Json) -> Result<TopicPartition, Exception> {
    let topic = entry.field("topic")?.string()?;
    Ok(TopicPartition::new(topic, PartitionIndex(integer(notes, entry.field("partition")?)?)))
}

pub(super) fn integer(notes: &dyn Notes, value: Json) -> Result<i32, Exception> {
    if value.string().is_ok_and(|text| text.parse::<i32>().is_ok()) {
        notes.add(
            "Broker ids and partitions must be numbers, without quotes. In jq, `--arg` makes a \
             string; use `--argjson` or `tonumber`.",
        );
    }
    value.integer()
}

/// The habit that most likely turned `text` into something other than JSON.
fn why_refused(text: &str) -> Option<&'static str> {
    let unquoted: String = text.split('"').step_by(2).collect::<Vec<_>>().join("\"");
    let tight: String = unquoted.split_ascii_whitespace().collect();
    let causes = [
        (
            text.is_empty(),
            "The file is empty. A command such as `jq ... plan.json > plan.json` does that, because \
             the shell empties the file before jq reads it. Write to another name.",
        ),
        (
            text.starts_with('\u{feff}'),
            "The file starts with a byte order mark (BOM), which some editors add unseen. Save it \
             as UTF-8 without one.",
        ),
        (
            text.contains('\0'),
            "The file seems to be UTF-16, as PowerShell writes it. Save it as UTF-8.",
        ),
        (
            text.contains("Proposed partition reassignment")
                || text.contains("Current partition replica"),
            "The file holds the tool's whole output, headings included. Keep one line of JSON: \
             after `--generate`, `tail -n 1` gives the proposal.",
        ),
        (
            unquoted.contains(['“', '”', '‘', '’', '„']),
            "The JSON has curly quotes, as word processors and chat tools write them. It needs \
             straight ones.",
        ),
        (
            unquoted.contains(['\u{a0}', '\u{202f}', '\u{200b}']),
            "The JSON has a no-break or zero-width space, as text copied from a web page may. \
             Replace it with a plain space.",
        ),
        (unquoted.contains('\''), "JSON takes double quotes, not single ones."),
        (unquoted.contains(['/', '#']), "JSON has no comments."),
        (tight.contains(",]") || tight.contains(",}"), "JSON allows no comma after a last entry."),
        (
            tight.starts_with('{') && !text.contains('"'),
            "The JSON has lost its quotes, probably to the shell. Put the whole of it in single \
             quotes, or write it with a here-document.",
        ),
        (!tight.starts_with(['{', '[']), "There is other text before the JSON. Remove it."),
    ];
    causes.into_iter().find(|(applies, _)| *applies).map(|(_, cause)| cause)
}

#[cfg(test)]
mod tests {
    use super::why_refused;

    #[test]
    fn names_the_habit_and_is_not_misled_by_what_strings_hold() {
        let cases = [
            ("", "is empty"),
            ("\u{feff}{}", "byte order mark"),
            ("\u{fffd}\u{fffd}{\0}\0", "UTF-16"),
            ("Current partition replica assignment\n{}", "whole output"),
            ("{“version”:1}", "curly"),
            ("{\u{a0}\"version\":1}", "no-break"),
            ("{'version':1}", "double quotes"),
            ("{\"version\":1} // why", "comments"),
            ("{\"log_dirs\":[\"/it's\",\n ]}", "comma"),
            ("{version:1}", "lost its quotes"),
            ("My plan\n{\"version\":1}", "text before"),
        ];
        for (text, words) in cases {
            assert!(why_refused(text).is_some_and(|why| why.contains(words)), "{text}");
        }
        assert_eq!(why_refused("{\"version\":1"), None);
    }
}
