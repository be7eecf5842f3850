//! Java's `.properties` files.

use std::str::Chars;

use super::Properties;
use crate::ServerError;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// `Properties.load`, which reads Latin-1: a byte order mark becomes part of the first key.
pub fn parse_properties(bytes: &[u8]) -> Result<Properties, ServerError> {
    let text = bytes.iter().copied().map(char::from).collect::<String>().replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS));
    let mut properties = Properties::new();
    while let Some(first) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let mut line = first.to_owned();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            line.pop();
            line.push_str(lines.next().unwrap_or_default());
        }
        let (key, value) = split_entry(&line);
        properties.insert(unescape(key)?, unescape(value)?);
    }
    Ok(properties)
}

fn split_entry(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let key_end = line.find(|c| {
        let ends = !escaped && (c == '=' || c == ':' || BLANKS.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    });
    let (key, rest) = line.split_at(key_end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS))
}

fn unescape(text: &str) -> Result<String, ServerError> {
    let mut chars = text.chars();
    let mut plain = String::new();
    while let Some(c) = chars.next() {
        plain.push(if c == '\\' { escape(&mut chars)? } else { c });
    }
    Ok(plain)
}

fn escape(chars: &mut Chars) -> Result<char, ServerError> {
    Ok(match chars.next().unwrap_or('\\') {
        't' => '\t',
        'n' => '\n',
        'r' => '\r',
        'f' => '\x0c',
        'u' => (0..4)
            .try_fold(0, |code, _| Some(code * 16 + chars.next()?.to_digit(16)?))
            .map(|code| char::from_u32(code).unwrap_or('?'))
            .ok_or_else(|| ServerError::illegal_argument("Malformed \\uxxxx encoding."))?,
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_separators_comments_continuations_and_escapes() {
        let read =
            parse_properties(b"# no\r\na=1\r\n  b : 2 \nc 3,\\\n   4\nd\\ e=\\u0041\\t\nf\n")
                .unwrap();
        let read: Vec<_> = read.iter().map(|(key, value)| (&key[..], &value[..])).collect();
        assert_eq!(read, [("a", "1"), ("b", "2 "), ("c", "3,4"), ("d e", "A\t"), ("f", "")]);
    }
}
