//! Lines that no format has taken. None that looks like an export may pass in silence.

use super::Reader;
use crate::Error;

/// What a line of each export holds, whatever has become of the rest of it.
const MARKS: [(&[&str], &str); 7] = [
    (&["(id:", "rack:", "-> ("], "a broker of kafka-broker-api-versions"),
    (&["fenced ", " broker"], "a broker of kafka-cluster"),
    (&["Partition:", "Leader:"], "a row of kafka-topics"),
    (&["PartitionCount:", "ReplicationFactor:"], "a topic of kafka-topics"),
    (&["leader ", "replicas:", "isrs:"], "a partition of kcat"),
    (&[": replicas: "], "a move of kafka-reassign-partitions"),
    (&["throttled.rate=", "sensitive="], "a throttle of kafka-configs"),
];

const JSON_KEYS: [&str; 3] = ["partitions", "logDirs", "replicas"];

pub(super) fn skip_line(reader: &mut Reader) -> Result<(), Error> {
    let (at, line) = (reader.at, reader.take_line());
    let has_key_in = |open: char, close: char| {
        JSON_KEYS.iter().any(|key| line.contains(&format!("{open}{key}{close}:")))
    };
    at.require(!line.contains('”') || !has_key_in('“', '”') && !has_key_in('”', '”'), || {
        "this JSON has curly quotes, as word processors and chat tools write them. It needs straight ones".to_owned()
    })?;
    let is_command =
        line.starts_with(['$', '#']) || line.contains("| grep") || line.contains("| awk");
    if is_command || !line.contains(|c: char| c.is_ascii_digit()) {
        return Ok(());
    }
    let marked = MARKS.iter().find(|(marks, _)| marks.iter().all(|mark| line.contains(mark)));
    let kind = marked
        .map(|(_, kind)| *kind)
        .or_else(|| (line.contains('{') && has_key_in('"', '"')).then_some("a plan or log dirs"));
    if let Some(kind) = kind {
        let consequence =
            "The copy lacks what such lines say. Take off whatever stands before them.";
        reader.findings.warnings.add(
            at,
            format_args!("this looks like {kind}, but was not read"),
            consequence,
        );
    }
    Ok(())
}
