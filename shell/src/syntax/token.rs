//! The smallest pieces: blanks, operators, keywords and names.

use nom::Parser;
use nom::bytes::complete::take_while1;
use nom::combinator::verify;

use super::error::{Parsed, no_match};

pub(crate) const KEYWORDS: [&str; 22] = [
    "if", "then", "elif", "else", "fi", "case", "esac", "for", "select", "while", "until", "do",
    "done", "in", "function", "time", "coproc", "{", "}", "!", "[[", "]]",
];

/// Longest first.
const OPERATORS: [&str; 24] = [
    ";;&", "<<<", "<<-", "&>>", "&&", "||", ";;", ";&", "|&", "<<", ">>", "<&", ">&", "<>", ">|",
    "&>", "|", "&", ";", "(", ")", "<", ">", "\n",
];

/// Whether a character ends an unquoted word.
pub(super) fn is_meta(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '|' | '&' | ';' | '(' | ')' | '<' | '>')
}

/// Whether `text` can name a variable.
pub(crate) fn is_name(text: &str) -> bool {
    name(text).is_ok_and(|(rest, _)| rest.is_empty())
}

pub(super) fn name(input: &str) -> Parsed<'_, &str> {
    let characters = take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_');
    verify(characters, |name: &str| !name.starts_with(|c: char| c.is_ascii_digit())).parse(input)
}

/// Skips spaces, continuations and a comment, but no newline.
pub(super) fn skip_blanks(mut input: &str) -> &str {
    loop {
        input = input.trim_start_matches([' ', '\t']);
        match input.strip_prefix("\\\n") {
            Some(rest) => input = rest,
            None if input.starts_with('#') => return input.trim_start_matches(|c| c != '\n'),
            None => return input,
        }
    }
}

/// The operator at the start of `input`, or else the text up to the next one.
pub(super) fn next_token(input: &str) -> &str {
    match input.find(is_meta).unwrap_or(input.len()) {
        0 => OPERATORS.into_iter().find(|it| input.starts_with(it)).unwrap_or_default(),
        length => &input[..length],
    }
}

/// An operator or keyword, after any blanks.
pub(super) fn token<'a>(expected: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'static str> {
    move |input| {
        let input = skip_blanks(input);
        match input.strip_prefix(expected) {
            Some(rest) if next_token(input) == expected => Ok((rest, expected)),
            _ => no_match(input),
        }
    }
}

/// The length of the text before the `close` that has no `open` to match it. Quoted text is skipped.
pub(super) fn balanced_length(input: &str, open: char, close: char) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    let mut characters = input.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (Some(end), _) => quote = quote.filter(|_| character != end),
            (None, '\'' | '"') => quote = Some(character),
            (None, _) if character == open => depth += 1,
            (None, _) if character == close && depth == 0 => return Some(at),
            (None, _) if character == close => depth -= 1,
            _ => {}
        }
    }
    None
}
