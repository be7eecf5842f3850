//! `[[ ... ]]`.

use nom::Parser;
use nom::combinator::cut;
use nom::multi::separated_list1;
use nom::sequence::{delimited, terminated};

use super::Grammar;
use super::ast::{CommandKind, Condition, Word};
use super::error::{Parsed, no_match};
use super::token::{next_token, skip_blanks, token};
use super::word::Within;

pub(crate) fn is_unary_test(operator: &str) -> bool {
    matches!(operator.as_bytes(), [b'-', letter] if b"abcdefghknoprstuvwxzGLNORS".contains(letter))
}

pub(crate) fn is_binary_test(operator: &str) -> bool {
    ["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"]
        .contains(&operator)
}

impl<'a> Grammar<'a> {
    pub(super) fn test_command(&self, input: &'a str) -> Parsed<'a, CommandKind> {
        delimited(token("[["), |it| self.any_of(it), token("]]"))
            .map(CommandKind::Test)
            .parse(input)
    }

    fn any_of(&self, input: &'a str) -> Parsed<'a, Condition> {
        let term = cut(delimited(
            |it| self.line_breaks(it),
            |it| self.term(it),
            |it| self.line_breaks(it),
        ));
        let all_of = separated_list1(token("&&"), term).map(Condition::All);
        separated_list1(token("||"), all_of).map(Condition::Any).parse(input)
    }

    fn term(&self, input: &'a str) -> Parsed<'a, Condition> {
        if let Ok((rest, _)) = token("!")(input) {
            let (rest, negated) = self.nested(input, || self.term(rest))?;
            return Ok((rest, Condition::Not(Box::new(negated))));
        }
        if let Ok((rest, _)) = token("(")(input) {
            return self.nested(input, || terminated(|it| self.any_of(it), token(")")).parse(rest));
        }
        let (rest, first) = self.operand(input, Within::Command)?;
        if is_unary_test(&first.text) {
            let (rest, operand) = self.operand(rest, Within::Command)?;
            return Ok((rest, Condition::Unary(first.text.to_string(), operand)));
        }
        let rest = skip_blanks(rest);
        let operator = next_token(rest);
        if operator != "=~" && !is_binary_test(operator) {
            return Ok((rest, Condition::Unary("-n".to_owned(), first)));
        }
        let within = if operator == "=~" { Within::Regex } else { Within::Command };
        let (rest, second) = self.operand(&rest[operator.len()..], within)?;
        Ok((rest, Condition::Binary(first, operator.to_owned(), second)))
    }

    fn operand(&self, input: &'a str, within: Within) -> Parsed<'a, Word> {
        let input = skip_blanks(input);
        let (rest, word) = self.word_within(input, within)?;
        if matches!(&*word.text, "" | "]]") { no_match(input) } else { Ok((rest, word)) }
    }
}
