//! Commands that contain other commands.

use std::rc::Rc;

use nom::branch::alt;
use nom::combinator::{cut, opt, peek, value};
use nom::multi::{many0, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{Offset, Parser};

use super::ast::{ArmEnding, CaseArm, Command, CommandKind, Function, List, Word};
use super::error::{Parsed, no_match};
use super::token::{is_meta, name, next_token, skip_blanks, token};
use super::word::arithmetic_text;
use super::{Grammar, Problem};

impl<'a> Grammar<'a> {
    pub(super) fn command(&self, input: &'a str) -> Parsed<'a, Command> {
        let input = skip_blanks(input);
        match next_token(input) {
            "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "in" | "}" | "]]" => {
                no_match(input)
            }
            "coproc" => self.fail(input, Problem::Unsupported("coproc".to_owned())),
            _ => alt((|it| self.compound(it), |it| self.function(it), |it| self.simple(it)))
                .parse(input),
        }
    }

    fn compound(&self, input: &'a str) -> Parsed<'a, Command> {
        let opener = next_token(input);
        let parse = match opener {
            "(" if arithmetic_text(input).is_some() => Self::arithmetic_command,
            "(" => Self::subshell,
            "{" => Self::group,
            "[[" => Self::test_command,
            "if" => Self::if_command,
            "while" | "until" => Self::while_command,
            "for" | "select" => Self::for_command,
            "case" => Self::case_command,
            _ => return no_match(input),
        };
        let parsed = self.nested(input, || cut(|it| parse(self, it)).parse(input));
        let (rest, kind) = self.unless_unfinished_arithmetic(input, parsed)?;
        let (rest, redirects) = many0(|it| self.redirect(it)).parse(rest)?;
        Ok((rest, Command { kind, redirects, line: self.line_at(input) }))
    }

    fn function(&self, input: &'a str) -> Parsed<'a, Command> {
        let (rest, keyword) = opt(token("function")).parse(input)?;
        let rest = skip_blanks(rest);
        let name = next_token(rest);
        if name.is_empty() || name.contains(|c| is_meta(c) || "=$'\"\\`".contains(c)) {
            return no_match(input);
        }
        let (rest, parentheses) = opt((token("("), cut(token(")")))).parse(&rest[name.len()..])?;
        if keyword.is_none() && parentheses.is_none() {
            return no_match(input);
        }
        let start = skip_blanks(self.line_breaks(rest)?.0);
        let (rest, body) = cut(|it| self.compound(it)).parse(start)?;
        let text = start[..start.offset(rest)].to_owned();
        let kind = CommandKind::Function(Rc::new(Function {
            name: name.to_owned(),
            body: Rc::new(body),
            text,
        }));
        Ok((rest, Command { kind, redirects: Vec::new(), line: self.line_at(input) }))
    }

    fn between(&self, open: &'static str, close: &'static str, input: &'a str) -> Parsed<'a, List> {
        preceded(token(open), cut(terminated(|it| self.list(it), token(close)))).parse(input)
    }

    fn subshell(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        self.between("(", ")", input).map(|(rest, list)| (rest, CommandKind::Subshell(list)))
    }

    fn group(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        self.between("{", "}", input).map(|(rest, list)| (rest, CommandKind::Group(list)))
    }

    fn arithmetic_command(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        let Some((rest, text)) = arithmetic_text(input) else { return no_match(input) };
        Ok((rest, CommandKind::Arithmetic(self.expression(input, text)?)))
    }

    fn if_command(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        let branch =
            |keyword| (move |it| self.between(keyword, "then", it), cut(|it| self.list(it)));
        let (input, first) = branch("if").parse(input)?;
        let (input, mut branches) = many0(branch("elif")).parse(input)?;
        branches.insert(0, first);
        let otherwise = opt(preceded(token("else"), cut(|it| self.list(it))));
        let (input, otherwise) = terminated(otherwise, token("fi")).parse(input)?;
        Ok((input, CommandKind::If { branches, otherwise: otherwise.unwrap_or_default() }))
    }

    fn while_command(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        let (input, keyword) = alt((token("while"), token("until"))).parse(input)?;
        let (input, condition) = self.list(input)?;
        let (input, body) = self.between("do", "done", input)?;
        Ok((input, CommandKind::While { is_until: keyword == "until", condition, body }))
    }

    fn for_command(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        let (input, keyword) = alt((token("for"), token("select"))).parse(input)?;
        let input = skip_blanks(input);
        if keyword == "for" && input.starts_with("((") {
            return self.counted_for(input);
        }
        let (input, name) = terminated(name, |it| self.line_breaks(it)).parse(input)?;
        let (input, words) = opt(preceded(token("in"), many0(|it| self.word(it)))).parse(input)?;
        let (input, body) = self.loop_body(input)?;
        let name = name.to_owned();
        match keyword {
            "for" => Ok((input, CommandKind::For { name, words, body })),
            _ => Ok((input, CommandKind::Select { name, words, body })),
        }
    }

    fn counted_for(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        let Some((rest, text)) = arithmetic_text(input) else {
            return self.fail(input, Problem::Unclosed(')'));
        };
        let [start, condition, step] = text.split(';').collect::<Vec<_>>()[..] else {
            return no_match(input);
        };
        let expression = |text: &'a str| self.expression(input, text.trim());
        let (start, condition, step) =
            (expression(start)?, expression(condition)?, expression(step)?);
        let (rest, body) = self.loop_body(rest)?;
        Ok((rest, CommandKind::CountedFor { start, condition, step, body }))
    }

    fn loop_body(&self, input: &'a str) -> Parsed<'a, List> {
        let body = alt((|it| self.between("do", "done", it), |it| self.between("{", "}", it)));
        preceded((opt(token(";")), |it| self.line_breaks(it)), body).parse(input)
    }

    fn case_command(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        let opening = (|it| self.line_breaks(it), token("in"));
        let (mut input, subject) =
            delimited(token("case"), |it| self.word(it), opening).parse(input)?;
        let mut arms = Vec::new();
        loop {
            input = self.line_breaks(input)?.0;
            if let Ok((rest, _)) = token("esac")(input) {
                return Ok((rest, CommandKind::Case { subject, arms }));
            }
            let (rest, arm) = self.case_arm(input)?;
            arms.push(arm);
            input = rest;
        }
    }

    fn case_arm(&self, input: &'a str) -> Parsed<'a, CaseArm> {
        let patterns = separated_list1(token("|"), |it| self.word(it));
        let (input, patterns): (_, Vec<Word>) =
            delimited(opt(token("(")), patterns, token(")")).parse(input)?;
        let (input, body) = self.optional_list(input)?;
        let (input, ending) = alt((
            value(ArmEnding::Stop, token(";;")),
            value(ArmEnding::FallThrough, token(";&")),
            value(ArmEnding::KeepMatching, token(";;&")),
            value(ArmEnding::Stop, peek(token("esac"))),
        ))
        .parse(input)?;
        Ok((input, CaseArm { patterns, body, ending }))
    }
}
