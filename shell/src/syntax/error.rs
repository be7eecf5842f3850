//! Syntax errors, in bash's words.

use nom::IResult;
use nom::error::{ErrorKind, ParseError};

use super::Grammar;
use super::token::{next_token, skip_blanks};
use crate::limits;

pub(super) type Parsed<'a, T> = IResult<&'a str, T, Fault<'a>>;

#[derive(Debug)]
pub(super) enum Fault<'a> {
    /// Nothing fits the start of this input.
    At(&'a str),
    Known(SyntaxError),
}

impl<'a> ParseError<&'a str> for Fault<'a> {
    fn from_error_kind(input: &'a str, _: ErrorKind) -> Self {
        Self::At(input)
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// Lets another alternative be tried.
pub(super) fn no_match<T>(input: &str) -> Parsed<'_, T> {
    Err(nom::Err::Error(Fault::At(input)))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub(crate) problem: Problem,
    pub(crate) line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("syntax error near unexpected token `{token}'")]
    Unexpected { token: String, source_line: String },
    #[error("syntax error: unexpected end of file")]
    UnexpectedEnd,
    #[error("unexpected EOF while looking for matching `{0}'")]
    Unclosed(char),
    #[error("syntax error: nested more than {} levels deep", limits::NESTING)]
    TooDeep,
    #[error("syntax error: the command is longer than the limit")]
    TooLong,
    #[error("{0} is not supported by this shell")]
    Unsupported(String),
    /// One of the others, in a piece of text that further lines cannot lengthen.
    #[error("{0}")]
    InExcerpt(String),
}

impl Problem {
    pub(super) fn is_limit(&self) -> bool {
        matches!(self, Self::TooDeep | Self::TooLong)
    }

    pub(crate) fn is_incomplete(&self) -> bool {
        matches!(self, Self::UnexpectedEnd | Self::Unclosed(_))
    }
}

impl<'a> Grammar<'a> {
    pub(super) fn explain(&self, fault: nom::Err<Fault<'a>>) -> SyntaxError {
        let input = match fault {
            nom::Err::Error(fault) | nom::Err::Failure(fault) => match fault {
                Fault::Known(error) => return error,
                Fault::At(input) => skip_blanks(input),
            },
            nom::Err::Incomplete(_) => &self.source[self.source.len()..],
        };
        let line = self.line_at(input);
        let token = match next_token(input) {
            "" => {
                let line = line + u32::from(!self.source.ends_with('\n'));
                return SyntaxError { problem: Problem::UnexpectedEnd, line };
            }
            "\n" => "newline",
            token => token,
        };
        let source_line = self.source.split('\n').nth((line - self.first_line) as usize);
        let source_line = source_line.unwrap_or_default().to_owned();
        SyntaxError { problem: Problem::Unexpected { token: token.to_owned(), source_line }, line }
    }
}
