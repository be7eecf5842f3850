//! `test` and `[`.

use super::{Interpreter, Run, Unwind};
use crate::syntax::{is_binary_test, is_unary_test};
use crate::{Status, limits};

fn usage<T>(message: impl Into<String>) -> Run<T> {
    Err(Unwind::Usage(message.into()))
}

pub(super) async fn bracket(shell: &mut Interpreter, args: &[String]) -> Run {
    match args.split_last() {
        Some((last, args)) if last == "]" => test(shell, args).await,
        _ => usage("missing `]'"),
    }
}

pub(super) async fn test(shell: &mut Interpreter, args: &[String]) -> Run {
    let words: Vec<_> = args.iter().map(String::as_str).collect();
    decide(shell, &words).map(Status::success_if)
}

fn integer(_: &mut Interpreter, text: &str) -> Run<i64> {
    text.trim().parse().or_else(|_| usage(format!("{text}: integer expression expected")))
}

/// Up to four words are told apart by their number, so that an operand may look like an operator.
fn decide(shell: &mut Interpreter, words: &[&str]) -> Run<bool> {
    match *words {
        [] => Ok(false),
        [text] => Ok(!text.is_empty()),
        [left, operator, right] if is_binary_test(operator) => {
            shell.test_binary(left, operator, right, integer)
        }
        [left, "-a", right] => Ok(!left.is_empty() && !right.is_empty()),
        [left, "-o", right] => Ok(!left.is_empty() || !right.is_empty()),
        ["!", ref rest @ ..] if rest.len() <= 3 => Ok(!decide(shell, rest)?),
        [operator, operand] if is_unary_test(operator) => Ok(shell.test_unary(operator, operand)),
        [operator, _] => usage(format!("{operator}: unary operator expected")),
        ["(", ref inner @ .., ")"] if inner.len() <= 2 => decide(shell, inner),
        [_, operator, _] => usage(format!("{operator}: binary operator expected")),
        _ => {
            let mut expression = Expression { shell, words };
            let holds = expression.any(0)?;
            if expression.words.is_empty() { Ok(holds) } else { usage("too many arguments") }
        }
    }
}

struct Expression<'a> {
    shell: &'a mut Interpreter,
    words: &'a [&'a str],
}

impl Expression<'_> {
    fn eat(&mut self, word: &str) -> bool {
        self.words.first() == Some(&word) && self.words.split_off_first().is_some()
    }

    fn any(&mut self, depth: u32) -> Run<bool> {
        let mut any = false;
        loop {
            let mut all = self.term(depth)?;
            while self.eat("-a") {
                all &= self.term(depth)?;
            }
            any |= all;
            if !self.eat("-o") {
                return Ok(any);
            }
        }
    }

    fn term(&mut self, depth: u32) -> Run<bool> {
        if depth > limits::NESTING {
            return usage("nested too deeply");
        } else if self.eat("!") {
            return Ok(!self.term(depth + 1)?);
        } else if self.eat("(") {
            let holds = self.any(depth + 1)?;
            return if self.eat(")") { Ok(holds) } else { usage("`)' expected") };
        }
        let length = match *self.words {
            [] => return usage("argument expected"),
            [_, operator, _, ..] if is_binary_test(operator) => 3,
            [operator, _, ..] if is_unary_test(operator) => 2,
            _ => 1,
        };
        let term;
        (term, self.words) = self.words.split_at(length);
        decide(self.shell, term)
    }
}
