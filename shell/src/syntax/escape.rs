//! Backslash escapes, and the ways in which bash writes a value back as a word.

use std::ops::ControlFlow;

use crate::format::control_escape;

/// The escapes differ a little from place to place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// `$'...'`
    Quotes,
    /// The format of `printf`.
    Format,
    /// `echo -e`
    Echo,
    /// An argument for `printf %b`.
    Argument,
}

/// Adds `text` to `bytes` with its escapes replaced. Breaks at a `\c` that ends all output.
pub(crate) fn unescape(mut text: &str, dialect: Dialect, bytes: &mut Vec<u8>) -> ControlFlow<()> {
    let is_echoed = matches!(dialect, Dialect::Echo | Dialect::Argument);
    while let Some((before, escape)) = text.split_once('\\') {
        bytes.extend(before.as_bytes());
        let mut characters = escape.chars();
        let letter = characters.next().unwrap_or('\\');
        text = characters.as_str();
        match letter {
            'c' if is_echoed => return ControlFlow::Break(()),
            'c' if dialect == Dialect::Quotes && text.starts_with(|c: char| c.is_ascii()) => {
                bytes.push(text.as_bytes()[0] & 0x1f);
                text = &text[1..];
            }
            '0' if is_echoed => bytes.push(take_number(&mut text, 8, 3) as u8),
            '0'..='7' if dialect != Dialect::Echo => {
                text = escape;
                bytes.push(take_number(&mut text, 8, 3) as u8);
            }
            'x' | 'u' | 'U' if text.starts_with(|c: char| c.is_ascii_hexdigit()) => {
                if letter == 'x' {
                    bytes.push(take_number(&mut text, 16, 2) as u8);
                } else {
                    let code = take_number(&mut text, 16, if letter == 'u' { 4 } else { 8 });
                    bytes.extend(String::from_iter(char::from_u32(code)).bytes());
                }
            }
            'e' | 'E' => bytes.push(0x1b),
            '\\' => bytes.push(b'\\'),
            '\'' | '"' | '?' if !is_echoed => bytes.push(letter as u8),
            _ => match control_escape(letter) {
                Some(control) => bytes.push(control as u8),
                None => bytes.extend(format!("\\{letter}").bytes()),
            },
        }
    }
    bytes.extend(text.as_bytes());
    ControlFlow::Continue(())
}

/// As [`unescape`], for a value, which a NUL ends.
pub(crate) fn unescape_text(text: &str, dialect: Dialect) -> String {
    let mut bytes = Vec::new();
    let _ = unescape(text, dialect, &mut bytes);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

fn take_number(text: &mut &str, radix: u32, most_digits: usize) -> u32 {
    let length = text.chars().take(most_digits).take_while(|c| c.is_digit(radix)).count();
    let digits;
    (digits, *text) = text.split_at(length);
    u32::from_str_radix(digits, radix).unwrap_or(0)
}

fn is_special(character: char) -> bool {
    " \t\n'\"\\|&;()<>!{}*[?]^$`".contains(character)
}

fn needs_quotes(text: &str) -> bool {
    text.is_empty() || text.starts_with(['#', '~']) || text.contains(is_special)
}

/// `$'...'`, for text with control characters.
pub(crate) fn ansi_quoted(text: &str) -> Option<String> {
    let escape = |character: char| match character {
        '\\' | '\'' => format!("\\{character}"),
        '\x1b' => "\\E".to_owned(),
        _ if !character.is_ascii_control() => character.to_string(),
        _ => match "abfnrtv".chars().find(|&it| control_escape(it) == Some(character)) {
            Some(letter) => format!("\\{letter}"),
            None => format!("\\{:03o}", character as u32),
        },
    };
    let has_controls = text.contains(|c: char| c.is_ascii_control());
    has_controls.then(|| format!("$'{}'", text.chars().map(escape).collect::<String>()))
}

/// As `alias` and `trap` write it.
pub(crate) fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// As `${name@Q}` writes it.
pub(crate) fn always_quoted(text: &str) -> String {
    ansi_quoted(text).unwrap_or_else(|| single_quoted(text))
}

/// As `set -x` writes it.
pub(crate) fn quoted_if_needed(text: &str) -> String {
    if needs_quotes(text) {
        single_quoted(text)
    } else {
        ansi_quoted(text).unwrap_or_else(|| text.to_owned())
    }
}

/// As `declare -p` writes it.
pub(crate) fn double_quoted(text: &str) -> String {
    ansi_quoted(text).unwrap_or_else(|| format!("\"{}\"", escaped(text, |c| "\"\\$`".contains(c))))
}

/// As `printf %q` writes it.
pub(crate) fn backslashed(text: &str) -> String {
    let lead = if text.starts_with(['#', '~']) { "\\" } else { "" };
    match ansi_quoted(text) {
        Some(quoted) => quoted,
        None if text.is_empty() => "''".to_owned(),
        None => format!("{lead}{}", escaped(text, |c| is_special(c) || c == ',')),
    }
}

/// `text` with a backslash before each character that `needs_escape`.
pub(crate) fn escaped(text: &str, needs_escape: impl Fn(char) -> bool) -> String {
    text.chars().flat_map(|c| needs_escape(c).then_some('\\').into_iter().chain([c])).collect()
}
