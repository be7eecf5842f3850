//! Words: quoting, and the substitutions that start with `$` or a backtick.

use nom::combinator::{cut, eof};
use nom::sequence::terminated;
use nom::{Offset, Parser};

use super::ast::{List, Part, Word};
use super::error::{Fault, Parsed, no_match};
use super::escape::{Dialect, unescape_text};
use super::token::{balanced_length, is_meta, skip_blanks, token};
use super::{Grammar, Problem};

/// What a word, with its share of the command around it, and a part add to a tree, in bytes.
const WORD_WEIGHT: usize = 512;
const PART_WEIGHT: usize = 192;

/// Where a word stands, which decides what ends it and what quotes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Within {
    Command,
    /// After `=~`, where parentheses and `|` belong to the word.
    Regex,
    DoubleQuotes,
    HereDocument,
    /// An arithmetic expression: like double quotes, but these are dropped.
    Expression,
    /// Blanks and operators are plain text, up to one of the characters `ends`.
    Braces {
        ends: &'static str,
        is_quoted: bool,
    },
}

impl Within {
    fn is_quoted(self) -> bool {
        !matches!(self, Self::Command | Self::Regex | Self::Braces { is_quoted: false, .. })
    }

    /// Whether a backslash escapes `character`, or stands for itself.
    fn escapes(self, character: char) -> bool {
        match self {
            _ if !self.is_quoted() || matches!(character, '$' | '`' | '\\') => true,
            Self::HereDocument => false,
            Self::Braces { .. } => matches!(character, '"' | '}'),
            _ => character == '"',
        }
    }

    /// Whether `character` ends the word. `groups` counts the open parentheses of a regular
    /// expression, or of an extended glob such as `@(a|b)`.
    fn ends_at(self, character: char, previous: Option<char>, groups: &mut u32) -> bool {
        match (self, character) {
            (Self::DoubleQuotes, _) => character == '"',
            (Self::HereDocument | Self::Expression, _) => false,
            (Self::Braces { ends, .. }, _) => ends.contains(character),
            (_, '(')
                if self == Self::Regex
                    || *groups > 0
                    || previous.is_some_and(|it| "?*+@!".contains(it)) =>
            {
                *groups += 1;
                false
            }
            (_, ')') if *groups > 0 => {
                *groups -= 1;
                false
            }
            (Self::Regex, '|') => false,
            _ => is_meta(character) && (*groups == 0 || character == '\n'),
        }
    }
}

/// Splits `((text))rest` into the rest and the text. `((a); b)` is no such thing, but subshells.
pub(super) fn arithmetic_text(input: &str) -> Option<(&str, &str)> {
    let inner = input.strip_prefix("((")?;
    let (text, rest) = inner.split_at(balanced_length(inner, '(', ')')?);
    Some((rest.strip_prefix("))")?, text))
}

impl<'a> Grammar<'a> {
    /// A word of a command, after any blanks.
    pub(super) fn word(&self, input: &'a str) -> Parsed<'a, Word> {
        let input = skip_blanks(input);
        let (rest, word) = self.word_within(input, Within::Command)?;
        if word.text.is_empty() { no_match(input) } else { Ok((rest, word)) }
    }

    /// A word that may be empty.
    pub(super) fn word_within(&self, start: &'a str, within: Within) -> Parsed<'a, Word> {
        let (mut input, mut parts) = (start, Vec::new());
        let (mut previous, mut groups) = (None, 0);
        while let Some(character) = input.chars().next() {
            if let Some(rest) = input.strip_prefix("\\\n") {
                input = rest;
            } else if let (rest, Some(part)) = self.special_part(input, within)? {
                self.add_weight(input, PART_WEIGHT)?;
                parts.push(part);
                (input, previous) = (rest, None);
            } else if within.ends_at(character, previous, &mut groups) {
                break;
            } else {
                match (parts.last_mut(), within.is_quoted()) {
                    (Some(Part::Bare(text)), false) | (Some(Part::Quoted(text)), true) => {
                        text.push(character);
                    }
                    (_, false) => parts.push(Part::Bare(character.into())),
                    (_, true) => parts.push(Part::Quoted(character.into())),
                }
                (input, previous) = (&input[character.len_utf8()..], Some(character));
            }
        }
        let text = &start[..start.offset(input)];
        self.add_weight(start, if text.is_empty() { 0 } else { WORD_WEIGHT + 2 * text.len() })?;
        Ok((input, Word { parts, text: text.into() }))
    }

    /// Anything but a plain character.
    fn special_part(&self, input: &'a str, within: Within) -> Parsed<'a, Option<Part>> {
        let mut characters = input.chars();
        let (rest, part) = match (characters.next(), characters.next()) {
            (Some('\\'), Some(next)) if within.escapes(next) => {
                (characters.as_str(), Part::Quoted(next.into()))
            }
            (Some('\''), _) if !within.is_quoted() => match input[1..].split_once('\'') {
                Some((text, rest)) => (rest, Part::Quoted(text.to_owned())),
                None => return self.fail(input, Problem::Unclosed('\'')),
            },
            (Some('"'), _) if !matches!(within, Within::DoubleQuotes | Within::HereDocument) => {
                self.double_quoted(input)?
            }
            (Some('`'), _) => self.backticks(input, within)?,
            (Some(direction @ ('<' | '>')), Some('(')) if within == Within::Command => {
                let (rest, body) = self.substituted_list(&input[2..])?;
                (rest, Part::Process { reads: direction == '>', body })
            }
            (Some('$'), Some('\'')) if !within.is_quoted() => self.ansi_quoted(input)?,
            (Some('$'), Some('"')) if !within.is_quoted() => self.double_quoted(&input[1..])?,
            (Some('$'), Some('(' | '[')) => self.substitution(input)?,
            (Some('$'), _) => return self.parameter(input, within.is_quoted()),
            _ => return Ok((input, None)),
        };
        Ok((rest, Some(part)))
    }

    fn double_quoted(&self, input: &'a str) -> Parsed<'a, Part> {
        let (rest, word) = self.word_within(&input[1..], Within::DoubleQuotes)?;
        match rest.strip_prefix('"') {
            Some(rest) => Ok((rest, Part::DoubleQuoted(word.parts))),
            None => self.fail(input, Problem::Unclosed('"')),
        }
    }

    fn ansi_quoted(&self, input: &'a str) -> Parsed<'a, Part> {
        let (rest, text) = self.until_unescaped(&input[2..], '\'')?;
        Ok((rest, Part::Quoted(unescape_text(text, Dialect::Quotes))))
    }

    fn backticks(&self, input: &'a str, within: Within) -> Parsed<'a, Part> {
        let (rest, escaped) = self.until_unescaped(&input[1..], '`')?;
        let (mut text, mut characters) = (String::new(), escaped.chars().peekable());
        let is_escaped =
            |&c: &char| "$`\\".contains(c) || (c == '"' && within == Within::DoubleQuotes);
        while let Some(character) = characters.next() {
            let next = if character == '\\' { characters.next_if(is_escaped) } else { None };
            text.push(next.unwrap_or(character));
        }
        let list = self.excerpt(input, &text, |grammar, text| {
            let (rest, list) = grammar.optional_list(text)?;
            eof(skip_blanks(rest)).map(|(rest, _)| (rest, list))
        })?;
        Ok((rest, Part::Command(list)))
    }

    /// The text before the first `end` that no backslash escapes.
    fn until_unescaped(&self, input: &'a str, end: char) -> Parsed<'a, &'a str> {
        let mut characters = input.char_indices();
        while let Some((at, character)) = characters.next() {
            if character == end {
                return Ok((characters.as_str(), &input[..at]));
            } else if character == '\\' {
                characters.next();
            }
        }
        self.fail(input, Problem::Unclosed(end))
    }

    /// `$(...)`, `$((...))` or `$[...]`.
    fn substitution(&self, input: &'a str) -> Parsed<'a, Part> {
        let bracketed = super::simple::subscript_text(&input[1..]).ok();
        if let Some((rest, text)) = arithmetic_text(&input[1..]).or(bracketed) {
            return Ok((rest, Part::Arithmetic(self.expression(input, text)?)));
        }
        match input.strip_prefix("$(") {
            Some(inner) => (self
                .unless_unfinished_arithmetic(&input[1..], self.substituted_list(inner)))
            .map(|(rest, it)| (rest, Part::Command(it))),
            None => self.fail(input, Problem::Unclosed(']')),
        }
    }

    /// Until `((` is closed it is read as subshells, whose faults are none if it is arithmetic.
    pub(super) fn unless_unfinished_arithmetic<T>(
        &self,
        input: &'a str,
        parsed: Parsed<'a, T>,
    ) -> Parsed<'a, T> {
        let is_open = |inner| balanced_length(inner, '(', ')').is_none();
        match &parsed {
            Err(nom::Err::Failure(Fault::Known(error))) if error.problem.is_limit() => parsed,
            Err(_) if input.strip_prefix("((").is_some_and(is_open) => {
                self.fail(input, Problem::Unclosed(')'))
            }
            _ => parsed,
        }
    }

    /// The commands after `$(` or `<(`, and the closing parenthesis.
    fn substituted_list(&self, input: &'a str) -> Parsed<'a, List> {
        let outer_documents = self.awaited.take();
        let mut list = cut(terminated(|it| self.optional_list(it), token(")")));
        let parsed = self.nested(input, || list.parse(input));
        self.awaited.borrow_mut().splice(0..0, outer_documents);
        match parsed {
            Err(nom::Err::Failure(Fault::At(rest))) if skip_blanks(rest).is_empty() => {
                self.fail(rest, Problem::Unclosed(')'))
            }
            parsed => parsed,
        }
    }

    pub(super) fn expression(&self, at: &'a str, text: &str) -> Result<Word, nom::Err<Fault<'a>>> {
        self.excerpt(at, text, |grammar, text| grammar.word_within(text, Within::Expression))
    }

    pub(super) fn subscript(&self, at: &'a str, text: &str) -> Result<Word, nom::Err<Fault<'a>>> {
        let within = Within::Braces { ends: "", is_quoted: false };
        self.excerpt(at, text, |grammar, text| grammar.word_within(text, within))
    }
}
