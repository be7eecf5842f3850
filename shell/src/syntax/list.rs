//! Lists, `&&` and `||`, and pipelines.

use std::rc::Rc;

use nom::branch::alt;
use nom::combinator::{cut, opt, value};
use nom::multi::{many0, many0_count};
use nom::sequence::preceded;
use nom::{Offset, Parser};

use super::Grammar;
use super::ast::{Connector, List, Pipeline, Redirect, Statement, Timing};
use super::error::{Parsed, no_match};
use super::token::{next_token, skip_blanks, token};

impl<'a> Grammar<'a> {
    /// The statements up to the end of a line, and that end.
    pub(super) fn line(&self, input: &'a str) -> Parsed<'a, List> {
        let (input, list) = self.statements(input, |input| Ok((input, ())))?;
        let input = skip_blanks(input);
        if input.is_empty() {
            self.ran_out.set(true);
            return Ok((self.documents(input)?.0, list));
        }
        Ok((self.newline(input)?.0, list))
    }

    /// The statements inside a construct, of which there may be none.
    pub(super) fn optional_list(&self, input: &'a str) -> Parsed<'a, List> {
        self.statements(input, |input| self.line_breaks(input))
    }

    pub(super) fn list(&self, input: &'a str) -> Parsed<'a, List> {
        let (rest, list) = self.optional_list(input)?;
        if list.is_empty() { no_match(rest) } else { Ok((rest, list)) }
    }

    /// Statements, with whatever `gap` takes before, between and after them.
    fn statements(
        &self,
        input: &'a str,
        gap: impl Fn(&'a str) -> Parsed<'a, ()>,
    ) -> Parsed<'a, List> {
        let (mut input, mut list) = (gap(input)?.0, List::new());
        loop {
            let start = skip_blanks(input);
            let (end, Some(mut statement)) = opt(|it| self.statement(it)).parse(start)? else {
                return Ok((input, list));
            };
            let (rest, separator) = opt(alt((token(";"), token("&")))).parse(end)?;
            if separator == Some("&") {
                statement.background = Some(start[..start.offset(end)].trim_end().into());
            }
            list.push(Rc::new(statement));
            input = gap(rest)?.0;
            if separator.is_none() && input.len() == rest.len() {
                return Ok((input, list));
            }
        }
    }

    /// A newline, and the here-documents that follow it.
    pub(super) fn newline(&self, input: &'a str) -> Parsed<'a, ()> {
        self.documents(token("\n")(input)?.0)
    }

    /// Any number of newlines.
    pub(super) fn line_breaks(&self, input: &'a str) -> Parsed<'a, ()> {
        value((), many0_count(|it| self.newline(it))).parse(input)
    }

    fn statement(&self, input: &'a str) -> Parsed<'a, Statement> {
        let connector =
            alt((value(Connector::And, token("&&")), value(Connector::Or, token("||"))));
        let next = cut(preceded(|it| self.line_breaks(it), |it| self.pipeline(it)));
        let (input, first) = self.pipeline(input)?;
        let (input, rest) = many0((connector, next)).parse(input)?;
        Ok((input, Statement { first, rest, background: None }))
    }

    fn pipeline(&self, input: &'a str) -> Parsed<'a, Pipeline> {
        let format = opt(token("-p")).map(|flag| flag.map_or(Timing::Default, |_| Timing::Posix));
        let bangs = || many0_count(token("!"));
        let (mut input, (before, timing, after)) =
            (bangs(), opt(preceded(token("time"), format)), bangs()).parse(input)?;
        let mut pipeline =
            Pipeline { timing, is_negated: (before + after) % 2 == 1, commands: Vec::new() };
        if timing.is_some() && matches!(next_token(skip_blanks(input)), "" | "\n" | ";") {
            return Ok((input, pipeline));
        }
        let mut command;
        (input, command) = self.command(input)?;
        while let Ok((rest, pipe)) = alt((token("|"), token("|&"))).parse(input) {
            if pipe == "|&" {
                command.redirects.push(Redirect::errors_to_output());
            }
            pipeline.commands.push(Rc::new(command));
            (input, command) = cut(|it| self.command(it)).parse(self.line_breaks(rest)?.0)?;
        }
        pipeline.commands.push(Rc::new(command));
        Ok((input, pipeline))
    }
}
