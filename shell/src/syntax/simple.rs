//! Simple commands and assignments.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::combinator::{cut, opt};
use nom::multi::many0;
use nom::sequence::{preceded, terminated};
use nom::{Offset, Parser};

use super::Grammar;
use super::ast::{Argument, AssignedValue, Assignment, Command, CommandKind, Simple, Word};
use super::error::{Parsed, no_match};
use super::token::{balanced_length, name, skip_blanks, token};
use super::word::Within;

/// The builtins whose arguments may be assignments.
const DECLARATIONS: [&str; 5] = ["declare", "typeset", "local", "export", "readonly"];

impl<'a> Grammar<'a> {
    pub(super) fn simple(&self, start: &'a str) -> Parsed<'a, Command> {
        let (mut simple, mut redirects) = (Simple::default(), Vec::new());
        let (mut input, mut places) = (start, Vec::new());
        loop {
            let before = input;
            let takes_assignments = match simple.arguments.first() {
                Some(Argument::Word(name)) => DECLARATIONS.contains(&&*name.text),
                _ => true,
            };
            if let (rest, Some(redirect)) = opt(|it| self.redirect(it)).parse(input)? {
                redirects.push(redirect);
                input = rest;
                continue;
            } else if takes_assignments
                && let (rest, Some(assignment)) = opt(|it| self.assignment(it)).parse(input)?
            {
                if simple.arguments.is_empty() {
                    simple.assignments.push(assignment);
                } else {
                    simple.arguments.push(Argument::Assignment(assignment));
                }
                input = rest;
            } else if let (rest, Some(word)) = opt(|it| self.word(it)).parse(input)? {
                simple.arguments.push(Argument::Word(word));
                input = rest;
            } else if input.len() == start.len() {
                return no_match(input);
            } else {
                self.places.iter().for_each(|all| all.borrow_mut().push(places.clone()));
                let kind = CommandKind::Simple(simple);
                return Ok((input, Command { kind, redirects, line: self.line_at(start) }));
            }
            if self.places.is_some() {
                places.push(self.source.offset(skip_blanks(before))..self.source.offset(input));
            }
        }
    }

    fn assignment(&self, input: &'a str) -> Parsed<'a, Assignment> {
        let start = skip_blanks(input);
        let (input, (name, subscript, operator)) =
            (name, opt(subscript_text), alt((tag("="), tag("+=")))).parse(start)?;
        let subscript = subscript.map(|text| self.subscript(start, text)).transpose()?;
        let (input, value) = match input.strip_prefix('(') {
            Some(rest) => self.nested(input, || self.array(rest))?,
            None => (|it| self.word_within(it, Within::Command))
                .map(AssignedValue::Scalar)
                .parse(input)?,
        };
        let (name, text) = (name.to_owned(), start[..start.offset(input)].into());
        Ok((input, Assignment { name, subscript, appends: operator == "+=", value, text }))
    }

    fn array(&self, input: &'a str) -> Parsed<'a, AssignedValue> {
        let elements = many0(preceded(|it| self.line_breaks(it), |it| self.element(it)));
        let end = cut((|it| self.line_breaks(it), token(")")));
        terminated(elements, end).map(AssignedValue::Array).parse(input)
    }

    fn element(&self, input: &'a str) -> Parsed<'a, (Option<Word>, Word)> {
        let input = skip_blanks(input);
        let Ok((rest, key)) = terminated(subscript_text, char('=')).parse(input) else {
            return self.word(input).map(|(rest, word)| (rest, (None, word)));
        };
        let key = self.subscript(input, key)?;
        self.word_within(rest, Within::Command).map(|(rest, word)| (rest, (Some(key), word)))
    }
}

/// What stands between `[` and its `]`.
pub(super) fn subscript_text(input: &str) -> Parsed<'_, &str> {
    let (inner, _) = char('[').parse(input)?;
    match balanced_length(inner, '[', ']') {
        Some(length) => Ok((&inner[length + 1..], &inner[..length])),
        None => no_match(input),
    }
}
