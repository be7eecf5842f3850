//! Arithmetic on 64-bit integers that wrap. Expressions are evaluated as they are read.

use super::assign::Place;
use super::options::Flag;
use super::variables::{Key, Reach};
use super::{Interpreter, Run, Unwind};
use crate::limits;

/// Variables may hold expressions, so a short expression can stand for a vast one.
const STEPS: u32 = 100_000;

/// With their precedence; an operator comes before those that it starts with.
const BINARY: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("**", 11),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="];

impl Interpreter {
    pub(super) fn evaluate(&mut self, text: &str) -> Run<i64> {
        let (depth, steps, is_live) = (0, 0, true);
        Evaluator { shell: self, text, rest: text, token: text, depth, steps, is_live }.whole()
    }
}

struct Evaluator<'a> {
    shell: &'a mut Interpreter,
    text: &'a str,
    rest: &'a str,
    /// The text from the start of the latest token, for messages.
    token: &'a str,
    depth: u32,
    steps: u32,
    /// False in a branch that is not taken, where nothing is looked up or assigned.
    is_live: bool,
}

impl<'a> Evaluator<'a> {
    fn fail<T>(&self, reason: &str) -> Run<T> {
        let (text, token) = (self.text.trim_start(), self.token);
        Err(Unwind::Error(format!("{text}: {reason} (error token is \"{token}\")")))
    }

    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        self.rest
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.token = self.peek();
        self.rest = &self.token[length..];
        &self.token[..length]
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.peek().starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.peek();
        self.take(rest.find(|character| !wanted(character)).unwrap_or(rest.len()))
    }

    fn whole(&mut self) -> Run<i64> {
        let value = if self.peek().is_empty() { 0 } else { self.sequence()? };
        self.token = self.peek();
        match self.token.chars().next() {
            None => Ok(value),
            Some('=') => self.fail("attempted assignment to non-variable"),
            Some(next) if next.is_ascii_alphanumeric() || "_():".contains(next) => {
                self.fail("syntax error in expression")
            }
            Some(_) => self.fail("syntax error: invalid arithmetic operator"),
        }
    }

    fn deeper(&mut self, is_live: bool, read: impl FnOnce(&mut Self) -> Run<i64>) -> Run<i64> {
        self.steps += 1;
        if self.depth >= 2 * limits::NESTING || self.steps > STEPS {
            return self.fail("expression recursion level exceeded");
        }
        let was_live = self.is_live;
        (self.depth, self.is_live) = (self.depth + 1, was_live && is_live);
        let value = read(self);
        (self.depth, self.is_live) = (self.depth - 1, was_live);
        value
    }

    fn sequence(&mut self) -> Run<i64> {
        loop {
            let value = self.deeper(true, Self::conditional)?;
            if !self.eat(",") {
                return Ok(value);
            }
        }
    }

    fn conditional(&mut self) -> Run<i64> {
        let test = self.binary(1)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let chosen = self.deeper(test != 0, Self::sequence)?;
        if !self.eat(":") {
            return self.fail("`:' expected for conditional expression");
        }
        let otherwise = self.deeper(test == 0, Self::conditional)?;
        Ok(if test != 0 { chosen } else { otherwise })
    }

    fn binary(&mut self, weakest: u8) -> Run<i64> {
        let mut left = self.unary()?;
        loop {
            let next = self.peek();
            let found = BINARY.iter().find(|(symbol, _)| next.starts_with(symbol));
            let Some(&(symbol, precedence)) = found.filter(|it| it.1 >= weakest) else {
                return Ok(left);
            };
            self.take(symbol.len());
            let is_decided = (symbol == "||" && left != 0) || (symbol == "&&" && left == 0);
            let tighter = precedence + u8::from(symbol != "**");
            let right = self.deeper(!is_decided, |it| it.binary(tighter))?;
            left = self.operate(symbol, left, right)?;
        }
    }

    fn operate(&self, symbol: &str, left: i64, right: i64) -> Run<i64> {
        Ok(match symbol {
            _ if !self.is_live => 0,
            "/" | "%" if right == 0 => return self.fail("division by 0"),
            "**" if right < 0 => return self.fail("exponent less than 0"),
            "||" => i64::from(left != 0 || right != 0),
            "&&" => i64::from(left != 0 && right != 0),
            "|" => left | right,
            "^" => left ^ right,
            "&" => left & right,
            "==" => i64::from(left == right),
            "!=" => i64::from(left != right),
            "<=" => i64::from(left <= right),
            ">=" => i64::from(left >= right),
            "<" => i64::from(left < right),
            ">" => i64::from(left > right),
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "**" => left.wrapping_pow(u32::try_from(right).unwrap_or(u32::MAX)),
            "*" => left.wrapping_mul(right),
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            _ => right,
        })
    }

    fn unary(&mut self) -> Run<i64> {
        let next = self.peek();
        let starts_name =
            |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        if (next.starts_with("++") || next.starts_with("--")) && starts_name(next[2..].trim_start())
        {
            let step = if self.take(2) == "++" { 1 } else { -1 };
            let place = self.place()?;
            let value = self.fetch(&place)?.wrapping_add(step);
            self.store(&place, value)
        } else if next.starts_with(['+', '-', '!', '~']) {
            let symbol = self.take(1);
            let value = self.deeper(true, Self::unary)?;
            Ok(match symbol {
                "-" => value.wrapping_neg(),
                "!" => i64::from(value == 0),
                "~" => !value,
                _ => value,
            })
        } else if self.eat("(") {
            let value = self.sequence()?;
            if self.eat(")") { Ok(value) } else { self.fail("missing `)'") }
        } else if next.starts_with(|c: char| c.is_ascii_digit()) {
            self.number()
        } else if starts_name(next) {
            self.variable()
        } else {
            self.token = if next.is_empty() { self.token } else { next };
            self.fail("syntax error: operand expected")
        }
    }

    fn number(&mut self) -> Run<i64> {
        let text = self.take_while(|c| c.is_ascii_alphanumeric() || "#@_".contains(c));
        let (base, digits) = match (text.split_once('#'), text.get(..2)) {
            (Some((base, digits)), _) => match base.parse() {
                Ok(base @ 2..=64) if !digits.is_empty() => (base, digits),
                _ => return self.fail("invalid arithmetic base"),
            },
            (_, Some("0x" | "0X")) => (16, &text[2..]),
            _ => (if text.starts_with('0') { 8 } else { 10 }, text),
        };
        const DIGITS: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_";
        let value = digits.chars().try_fold(0_i64, |value, digit| {
            let digit = DIGITS.find(if base <= 36 { digit.to_ascii_lowercase() } else { digit })?;
            ((digit as i64) < base).then(|| value.wrapping_mul(base).wrapping_add(digit as i64))
        });
        value.map_or_else(|| self.fail("value too great for base"), Ok)
    }

    /// A variable, with the assignment or increment that may follow it.
    fn variable(&mut self) -> Run<i64> {
        let place = self.place()?;
        let next = self.peek();
        if next.starts_with("++") || next.starts_with("--") {
            let step = if self.take(2) == "++" { 1 } else { -1 };
            let value = self.fetch(&place)?;
            return self.store(&place, value.wrapping_add(step)).map(|_| value);
        }
        match ASSIGNMENTS.into_iter().find(|it| next.starts_with(it) && !next.starts_with("==")) {
            None => self.fetch(&place),
            Some(symbol) => {
                self.take(symbol.len());
                let old = if symbol == "=" { 0 } else { self.fetch(&place)? };
                let operand = self.deeper(true, Self::conditional)?;
                let value = self.operate(&symbol[..symbol.len() - 1], old, operand)?;
                self.store(&place, value)
            }
        }
    }

    fn place(&mut self) -> Run<Place> {
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = self.shell.session.variables.resolve(name).to_owned();
        let mut key = None;
        if self.rest.starts_with('[') {
            self.take(1);
            key = Some(if self.shell.lookup(&name).is_associative() {
                Key::name(self.take_while(|character| character != ']').trim_matches('\''))
            } else {
                let index = self.sequence()?;
                self.shell.index(&name, index)?
            });
            if !self.eat("]") {
                return self.fail("bad array subscript");
            }
        }
        Ok(Place { name, key, reach: Reach::Visible })
    }

    fn fetch(&mut self, place: &Place) -> Run<i64> {
        let text = match self.shell.fetch(place) {
            _ if !self.is_live => return Ok(0),
            Some(text) => text,
            None if self.shell.is_on(Flag::NoUnset) && place.key.is_none() => {
                return Err(Unwind::Fatal(format!("{}: unbound variable", place.name)));
            }
            None => return Ok(0),
        };
        let Self { depth, steps, .. } = *self;
        let (shell, text) = (&mut *self.shell, &*text);
        let mut inner =
            Evaluator { shell, text, rest: text, token: text, depth, steps, is_live: true };
        let value = inner.whole();
        self.steps = inner.steps;
        value
    }

    fn store(&mut self, place: &Place, value: i64) -> Run<i64> {
        if self.is_live {
            self.shell.store(place, &value.to_string(), false)?;
        }
        Ok(value)
    }
}
