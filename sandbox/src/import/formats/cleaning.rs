//! Taking off what terminals, logs and chats add to a tool's output. Lines keep their numbers.

use std::borrow::Cow;

const ESCAPE: char = '\x1b';
const FENCE: &str = "```";

pub(super) fn plain(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // Web pages turn spaces into no-break ones, and old Macs end a line with a lone CR. Any other
    // CR is white space, which is trimmed.
    if text.contains('\u{a0}') {
        text = text.replace('\u{a0}', " ").into();
    }
    if !text.contains('\n') && text.contains('\r') {
        text = text.replace('\r', "\n").into();
    }
    if text.contains(ESCAPE) {
        text = without_colours(&text).into();
    }
    if text.contains(FENCE) {
        text = text.replace(FENCE, "").into();
    }
    // A job's log may put its time before the name of the pod that it reads.
    for _ in 0..2 {
        match without_prefixes(&text) {
            Some(bare) => text = bare.into(),
            None => break,
        }
    }
    text
}

fn without_colours(text: &str) -> String {
    fn after_code(piece: &str) -> &str {
        let rest = piece
            .strip_prefix('[')
            .map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit() || ";?".contains(c)));
        rest.and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_alphabetic())).unwrap_or(piece)
    }
    let mut pieces = text.split(ESCAPE);
    pieces.next().into_iter().chain(pieces.map(after_code)).collect()
}

/// `None` if no line has one.
fn without_prefixes(text: &str) -> Option<String> {
    let lines = || text.split_inclusive('\n');
    // One line that begins with a word and a colon is more likely a piece of a wrapped row.
    let has_hosts = lines().filter(|line| after_host(line).is_some()).nth(1).is_some();
    let after_prefix = |line| {
        (after_time(line).or_else(|| after_container(line)))
            .or_else(|| after_host(line).filter(|_| has_hosts))
    };
    lines()
        .any(|line| after_prefix(line).is_some())
        .then(|| lines().map(|line| after_prefix(line).unwrap_or(line)).collect())
}

/// A CI job's `2026-01-05T09:00:00.123Z`, `[09:00:00]` and the like. Kafka's own log lines keep
/// theirs, by which they are known for noise.
fn after_time(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    let (inside, is_bracketed) =
        line.strip_prefix('[').map_or((line, false), |inside| (inside, true));
    if !inside.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let word_end = |from: usize| {
        from + inside[from..]
            .find(|c: char| !c.is_ascii_digit() && !"-:.,+/TZ".contains(c))
            .unwrap_or(inside.len() - from)
    };
    let mut end = word_end(0);
    if !inside[..end].contains(':')
        && inside[..end].contains(['-', '/'])
        && inside[end..].starts_with(' ')
    {
        end = word_end(end + 1);
    }
    // A wrapped list of throttled replicas has colons too, but never two around two digits.
    let is_time = inside.as_bytes()[..end]
        .windows(6)
        .any(|it| matches!(it, [b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']));
    let rest = if is_bracketed { inside[end..].strip_prefix(']')? } else { &inside[end..] };
    let is_log_line =
        ["WARN", "INFO", "ERROR"].iter().any(|level| rest.trim_start().starts_with(level));
    (is_time && !is_log_line && rest.starts_with(char::is_whitespace)).then_some(rest)
}

fn split_name(line: &str) -> (&str, &str) {
    line.split_at(
        line.find(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c)).unwrap_or(line.len()),
    )
}

/// `[pod/kafka-0/kafka]` of `kubectl logs --prefix`, or `kafka-1  |` of Compose.
fn after_container(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(' ');
    if let Some(rest) = line.strip_prefix("[pod/") {
        return Some(rest.split_once(']')?.1);
    }
    let (name, rest) = split_name(line);
    let rest = rest.strip_prefix(' ')?.trim_start_matches(' ').strip_prefix('|')?;
    (!name.is_empty() && rest.starts_with(char::is_whitespace)).then_some(rest)
}

/// `kafka-1:` of pdsh and clush. The tools' own labels have a capital or are among a few.
fn after_host(line: &str) -> Option<&str> {
    let (name, rest) = split_name(line.trim_start_matches(' '));
    let rest = rest.strip_prefix(':').filter(|rest| rest.starts_with([' ', '\r', '\n']))?;
    let is_host = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.contains(|c: char| c.is_ascii_digit() || "-.".contains(c))
        || name.split('.').count() == 4
        || ["kafka", "broker", "localhost"].contains(&name);
    // A line of `--list` begins with a partition's name.
    (is_host && !rest.trim_start().starts_with("replicas:")).then_some(rest)
}
