//! `$name` and `${...}`.

use std::rc::Rc;

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, peek, recognize, value};
use nom::sequence::{preceded, terminated};
use nom::{Offset, Parser};

use super::ast::{Missing, Operation, Parameter, Part, Scope, Side, Subscript, Word};
use super::error::{Parsed, no_match};
use super::simple::subscript_text;
use super::token::{balanced_length, name};
use super::word::Within;
use super::{Grammar, Problem};

const SPECIAL: &str = "@*#?-$!0123456789";

fn braced_name(input: &str) -> Parsed<'_, &str> {
    alt((name, digit1, recognize(one_of(SPECIAL)))).parse(input)
}

impl<'a> Grammar<'a> {
    /// What starts with `$`; `None` if that is just a dollar sign.
    pub(super) fn parameter(&self, input: &'a str, is_quoted: bool) -> Parsed<'a, Option<Part>> {
        if let Some(inner) = input.strip_prefix("${") {
            let braced = || terminated(|it| self.braced(it, is_quoted), char('}')).parse(inner);
            return match self.nested(input, braced) {
                Ok((rest, parameter)) => Ok((rest, Some(Part::Parameter(Rc::new(parameter))))),
                Err(nom::Err::Error(_)) => self.bad_substitution(input),
                Err(failure) => Err(failure),
            };
        }
        let bare =
            preceded(char('$'), alt((name, recognize(one_of(SPECIAL))))).map(|name: &str| {
                Part::Parameter(Rc::new(Parameter {
                    name: name.to_owned(),
                    subscript: None,
                    is_indirect: false,
                    operation: Operation::Value,
                    is_bare: true,
                }))
            });
        opt(bare).parse(input)
    }

    fn bad_substitution(&self, input: &'a str) -> Parsed<'a, Option<Part>> {
        let Some(length) = balanced_length(&input[2..], '{', '}') else {
            return self.fail(input, Problem::Unclosed('}'));
        };
        let (text, rest) = input.split_at(length + 3);
        Ok((rest, Some(Part::Bad(text.to_owned()))))
    }

    fn braced(&self, input: &'a str, is_quoted: bool) -> Parsed<'a, Parameter> {
        let is_length = peek((braced_name, one_of("}[")));
        let prefix =
            alt((terminated(char('#'), is_length), terminated(char('!'), peek(braced_name))));
        let (rest, (prefix, name, subscript)) =
            (opt(prefix), braced_name, opt(subscript_text)).parse(input)?;
        let subscript = match subscript {
            None => None,
            Some(all @ ("@" | "*")) => Some(Subscript::All { joined: all == "*" }),
            Some(text) => Some(Subscript::One(self.subscript(input, text)?)),
        };
        let (rest, operation) = match (prefix, &subscript) {
            (Some('#'), _) => (rest, Operation::Length),
            (Some('!'), Some(Subscript::All { .. })) => (rest, Operation::Keys),
            (Some('!'), None) if rest.starts_with("@}") || rest.starts_with("*}") => {
                (&rest[1..], Operation::Names { joined: rest.starts_with('*') })
            }
            _ => self.operation(rest, is_quoted)?,
        };
        let is_indirect =
            prefix == Some('!') && !matches!(operation, Operation::Keys | Operation::Names { .. });
        let name = name.to_owned();
        Ok((rest, Parameter { name, subscript, is_indirect, operation, is_bare: false }))
    }

    fn operation(&self, input: &'a str, is_quoted: bool) -> Parsed<'a, Operation> {
        let word = |ends| move |it| self.word_within(it, Within::Braces { ends, is_quoted: false });
        let action = alt((
            value(Missing::Default, char('-')),
            value(Missing::Assign, char('=')),
            value(Missing::Fail, char('?')),
            value(Missing::Alternative, char('+')),
        ));
        let default = |it| self.word_within(it, Within::Braces { ends: "}", is_quoted });
        let if_missing = (opt(char(':')), action, default).map(|(colon, action, word)| {
            Operation::IfMissing { action, or_empty: colon.is_some(), word }
        });
        let trim = (alt((tag("##"), tag("#"), tag("%%"), tag("%"))), word("}")).map(
            |(symbol, pattern): (&str, _)| {
                let side = if symbol.starts_with('#') { Side::Start } else { Side::End };
                Operation::Trim { side, is_greedy: symbol.len() == 2, pattern }
            },
        );
        let scope = alt((
            value(Scope::Every, tag("//")),
            value(Scope::At(Side::Start), tag("/#")),
            value(Scope::At(Side::End), tag("/%")),
            value(Scope::First, tag("/")),
        ));
        let replace = (scope, word("/}"), opt(preceded(char('/'), word("}")))).map(
            |(scope, pattern, replacement)| Operation::Replace {
                scope,
                pattern,
                replacement: replacement.unwrap_or_default(),
            },
        );
        let slice = (preceded(char(':'), word(":}")), opt(preceded(char(':'), word("}"))))
            .map(|(offset, length)| Operation::Slice { offset, length });
        let change_case = (alt((tag("^^"), tag("^"), tag(",,"), tag(","))), word("}")).map(
            |(symbol, pattern): (&str, _)| Operation::ChangeCase {
                to_upper: symbol.starts_with('^'),
                only_first: symbol.len() == 1,
                pattern,
            },
        );
        let transformation = |it| self.transformation(it);
        let (rest, operation) =
            opt(alt((if_missing, trim, replace, slice, change_case, transformation)))
                .parse(input)?;
        if input.offset(rest) > 0 && rest.is_empty() {
            return self.fail(input, Problem::Unclosed('}'));
        }
        Ok((rest, operation.unwrap_or(Operation::Value)))
    }

    fn transformation(&self, input: &'a str) -> Parsed<'a, Operation> {
        let (rest, letter) = preceded(char('@'), one_of("QEUuLAaKkP")).parse(input)?;
        let change_case = |to_upper, only_first| Operation::ChangeCase {
            to_upper,
            only_first,
            pattern: Word::default(),
        };
        let operation = match letter {
            _ if !rest.starts_with('}') => return no_match(input),
            'Q' => Operation::Quote,
            'E' => Operation::Unescape,
            'U' => change_case(true, false),
            'u' => change_case(true, true),
            'L' => change_case(false, false),
            _ => return self.unsupported(input, &format!("`${{name@{letter}}}'")),
        };
        Ok((rest, operation))
    }
}
