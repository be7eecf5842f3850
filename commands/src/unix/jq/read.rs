//! jq's input: JSON documents or raw lines, from files in turn.

use std::collections::VecDeque;

use kdrill_shell::Stream;

use super::json::Json;
use crate::unix::support::{Call, within_limit};

const LOG_DIRS_BANNER: &str = "Querying brokers for log directories";
const LOG_DIRS_ADVICE: &str =
    "kafka-log-dirs prints two lines before its JSON. Put `grep '^{'` before jq.";

/// One input, and where it was found.
pub(super) struct Document {
    pub(super) value: Result<Json, String>,
    pub(super) file: Option<String>,
    pub(super) line: usize,
}

pub(super) struct Reader<'a> {
    call: &'a Call,
    names: VecDeque<&'a str>,
    stream: Option<(Stream, &'a str)>,
    line: usize,
    ready: VecDeque<Result<Json, String>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(call: &'a Call, mut names: VecDeque<&'a str>) -> Self {
        names.extend(names.is_empty().then_some("-"));
        Self { call, names, stream: None, line: 0, ready: VecDeque::new() }
    }

    pub(super) async fn next(&mut self) -> Option<Document> {
        let value =
            if self.call.has("s") { self.slurp().await? } else { self.next_value().await? };
        let file = self.stream.as_ref().map(|(_, name)| name.to_string()).filter(|it| it != "-");
        Some(Document { value, file, line: self.line })
    }

    async fn slurp(&mut self) -> Option<Result<Json, String>> {
        self.names.front()?;
        let (mut text, mut values) = (String::new(), Vec::new());
        while let Some(piece) = self.next_piece().await {
            if self.call.has("R") {
                text += &piece;
            } else {
                values.extend(parse_all(&piece, self.line - piece.lines().count()));
            }
            if let Err(failure) = within_limit(text.len() + values.len() * size_of::<[u64; 4]>()) {
                return Some(Err(failure.message));
            }
        }
        Some(if self.call.has("R") { Ok(text.into()) } else { values.into_iter().collect() })
    }

    async fn next_value(&mut self) -> Option<Result<Json, String>> {
        while self.ready.is_empty() {
            let piece = self.next_piece().await?;
            if self.call.has("R") {
                return Some(Ok(Json::text(piece.strip_suffix('\n').unwrap_or(&piece))));
            }
            self.ready.extend(parse_all(&piece, self.line - piece.lines().count()));
        }
        self.ready.pop_front()
    }

    /// The next line; for JSON, with as many more as it takes to close its brackets.
    async fn next_piece(&mut self) -> Option<String> {
        let (mut piece, mut open) = (String::new(), 0);
        loop {
            if let Some((stream, _)) = &self.stream
                && let Some(line) = stream.read_until(b'\n').await
            {
                let line = String::from_utf8_lossy(&line);
                self.line += 1;
                if !self.call.has("R") && line.starts_with(LOG_DIRS_BANNER) {
                    self.call.note(LOG_DIRS_ADVICE);
                }
                open += bracket_balance(&line);
                piece += &line;
                if open <= 0 || self.call.has("R") || within_limit(piece.len()).is_err() {
                    return Some(piece);
                }
            } else if !piece.is_empty() {
                return Some(piece);
            } else {
                let name = self.names.pop_front()?;
                let what = format!("error: Could not open {name}");
                let opened = self.call.check(what, self.call.input(name)).await;
                (self.stream, self.line) = (opened.map(|stream| (stream, name)), 0);
            }
        }
    }
}

fn bracket_balance(line: &str) -> i64 {
    let (mut bytes, mut quoted, mut balance) = (line.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => balance += 1,
            b']' | b'}' if !quoted => balance -= 1,
            _ => {}
        }
    }
    balance
}

/// The documents in `text`, which starts after `lines_before` lines. An error is the last.
pub(super) fn parse_all(
    text: &str,
    lines_before: usize,
) -> impl Iterator<Item = Result<Json, String>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let documents = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>();
    documents.map(move |parsed| {
        parsed.map(Json::from).map_err(|error| explain(text, &error, lines_before))
    })
}

pub(super) fn parse_one(text: &str) -> Result<Json, String> {
    match parse_all(text, 0).collect::<Result<Vec<_>, _>>()?.as_mut_slice() {
        [only] => Ok(std::mem::take(only)),
        [] => Err("Expected JSON value".into()),
        _ => Err("Unexpected extra JSON values".into()),
    }
}

/// jq's words for the two errors that operators meet most: a cut-off file, and text that is no JSON.
fn explain(text: &str, error: &serde_json::Error, lines_before: usize) -> String {
    let (line, mut column) = (error.line(), error.column());
    let faulty = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let rest = faulty.get(column.saturating_sub(1)..).unwrap_or_default();
    let word = rest.find(|c: char| " \t[]{},:\"".contains(c)).unwrap_or(rest.len());
    let message = error.to_string();
    let reason = if error.is_eof() {
        "Unfinished JSON term at EOF"
    } else if word > 0
        && ["expected value", "expected ident"].iter().any(|it| message.starts_with(it))
    {
        column += word;
        "Invalid numeric literal"
    } else {
        message.split(" at line").next().unwrap_or_default()
    };
    format!("{reason} at line {}, column {column}", lines_before + line)
}
