//! Finding JSON in a paste, and telling whose it is.

use std::borrow::Cow;

use serde::Deserialize;

use super::{Reader, is_margin, kcat, log_dirs, plans};
use crate::Error;
use crate::import::findings::Line;

/// How the documents begin that may follow other text on their line.
const OPENINGS: [&str; 3] =
    [r#"{"version":1,"brokers""#, r#"{"brokers""#, r#"{"originating_broker""#];
/// Keys of those documents, which show that a line is a piece of one.
const INNER_KEYS: [&str; 2] = [r#""isFuture":"#, r#""isrs":["#];

const MOST_DOCUMENTS: usize = 1_000;

/// The line that a tool prints before its JSON.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heading {
    LogDirs,
    Current,
    Proposed,
}

const HEADINGS: [(&str, Heading); 3] = [
    ("Received log directory information from brokers", Heading::LogDirs),
    ("Current partition replica assignment", Heading::Current),
    ("Proposed partition reassignment configuration", Heading::Proposed),
];

/// One JSON object as it stands in the paste, perhaps wrapped in the middle of a word.
pub(super) struct Document<'r, 'a> {
    pub(super) at: Line<'a>,
    written: &'r str,
    pub(super) text: Cow<'r, str>,
}

impl<'r, 'a> Document<'r, 'a> {
    pub(super) fn new(at: Line<'a>, written: &'r str) -> Self {
        let text = match written.contains('\n') {
            true => pieces(written).collect(),
            false => Cow::Borrowed(written),
        };
        Self { at, written, text }
    }

    pub(super) fn parse<'d, T: Deserialize<'d>>(&'d self) -> Result<T, Error> {
        serde_json::from_str(&self.text).map_err(|error| {
            let ends = pieces(self.written).scan(0, |end, piece| {
                *end += piece.len();
                Some(*end)
            });
            let below = ends.take_while(|&end| end < error.column()).count();
            let reason = error.to_string();
            let reason = reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason);
            Line { number: self.at.number + below, ..self.at }
                .fault(format!("this JSON is not as the tool prints it: {reason}"))
        })
    }
}

fn pieces(written: &str) -> impl Iterator<Item = &str> {
    written.split('\n').map(|line| line.trim_start_matches(is_margin).trim_end())
}

pub(super) fn document(reader: &mut Reader) -> Result<bool, Error> {
    read(reader, None)
}

pub(super) fn after_heading(reader: &mut Reader) -> Result<bool, Error> {
    let (at, line) = (reader.at, reader.line());
    let Some(&(_, heading)) = HEADINGS.iter().find(|(words, _)| line.starts_with(words)) else {
        return Ok(false);
    };
    reader.take_line();
    // Blank lines and warnings from the other stream may come between.
    while !reader.rest.is_empty()
        && !reader.line().starts_with('{')
        && !reader.line().contains("Topic:")
    {
        reader.take_line();
    }
    let found = read(reader, Some(heading))?;
    at.require(found, || "the JSON that should follow this line is missing".to_owned())?;
    Ok(true)
}

fn read(reader: &mut Reader, heading: Option<Heading>) -> Result<bool, Error> {
    let (at, rest) = (reader.at, reader.rest);
    let Some(start) = start_of_document(reader)? else { return Ok(false) };
    reader.json_documents += 1;
    at.require(reader.json_documents <= MOST_DOCUMENTS, || {
        format!("a file may hold at most {MOST_DOCUMENTS} JSON documents")
    })?;
    let length = object_length(&rest[start..]).ok_or_else(|| {
        at.fault("the JSON that begins here never ends. Is it cut off? Copy it from a file")
    })?;
    let document = Document::new(at, &rest[start..start + length]);
    // kcat ends with no line break, so a prompt or another export may follow on the same line.
    reader.rest = &rest[start + length..];
    reader.at.number += document.written.matches('\n').count();

    let has = |key| document.text.contains(key);
    if has(r#""logDirs""#) {
        log_dirs::read(&document, reader.findings)?;
    } else if has(r#""originating_broker""#) || has(r#""isrs""#) {
        kcat::read_json(&document, reader.findings)?;
    } else if has(r#""partitions""#) {
        plans::read(&document, heading, reader.findings)?;
    } else {
        let consequence = "It is skipped.";
        reader.findings.warnings.add(at, "this JSON is no export that kdrill knows", consequence);
    }
    Ok(true)
}

/// Where in the remaining text a document begins, if one does on this line.
fn start_of_document(reader: &Reader) -> Result<Option<usize>, Error> {
    let (line, rest) = (reader.line(), reader.rest);
    let margin = rest.len() - rest.trim_start_matches(|c| c != '\n' && is_margin(c)).len();
    if line
        .strip_prefix('{')
        .is_some_and(|inside| inside.trim().is_empty() || inside.trim().starts_with('"'))
    {
        return Ok(Some(margin));
    } else if !line.contains('"') {
        return Ok(None);
    }
    let start = OPENINGS.iter().find_map(|opening| line.find(opening));
    let is_piece = start.is_none() && INNER_KEYS.iter().any(|key| line.contains(key));
    reader.at.require(!is_piece, || "this JSON has lost its beginning".to_owned())?;
    Ok(start.map(|start| margin + start))
}

/// The length of the object that `text` begins with.
fn object_length(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for (place, byte) in text.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b'{' if !in_string => depth += 1,
            b'}' if !in_string && depth == 1 => return Some(place + 1),
            b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}
