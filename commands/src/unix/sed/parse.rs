//! Reads a sed script.

use std::rc::Rc;

use kdrill_shell::Count;
use kdrill_shell::format::control_escape;
use kdrill_shell::regex::{Flags, Regex, Syntax};

use super::script::{Action, Address, Instruction, Pattern, Piece, Substitution};

type Parsed<T> = Result<T, String>;

pub(super) fn parse(script: &str, syntax: Syntax) -> Parsed<Vec<Instruction>> {
    let mut parser = Parser { rest: script, syntax };
    parser.instructions().map_err(|message| {
        format!("-e expression #1, char {}: {message}", script.len() - parser.rest.len())
    })
}

struct Parser<'a> {
    rest: &'a str,
    syntax: Syntax,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !accepts(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
    }

    fn eat(&mut self, c: char) -> bool {
        self.skip_blanks();
        self.rest.starts_with(c) && self.next().is_some()
    }

    fn number(&mut self) -> Option<u64> {
        self.skip_blanks();
        self.take_while(|c| c.is_ascii_digit()).parse().ok()
    }

    /// The text up to one of `ends`, or to the end of the line.
    fn argument(&mut self, ends: &str) -> String {
        self.skip_blanks();
        self.take_while(|c| c != '\n' && !ends.contains(c)).to_owned()
    }

    fn instructions(&mut self) -> Parsed<Vec<Instruction>> {
        let (mut list, mut open_blocks) = (Vec::<Instruction>::new(), Vec::new());
        loop {
            self.take_while(|c| c.is_whitespace() || c == ';');
            if self.rest.is_empty() {
                return if open_blocks.is_empty() { Ok(list) } else { Err("unmatched `{'".into()) };
            } else if self.eat('#') {
                self.argument("");
                continue;
            }
            let from = self.address()?;
            let to = match from.is_some() && self.eat(',') {
                true if self.eat('+') => {
                    Some(Address::After(self.number().ok_or("expected number")?))
                }
                true => Some(self.address()?.ok_or("unexpected `,'")?),
                false => None,
            };
            if matches!(from, Some(Address::Line(0))) && !matches!(to, Some(Address::Matching(_))) {
                return Err("invalid usage of line address 0".into());
            }
            let negated = self.eat('!');
            let action = self.action()?;
            match action {
                Action::Block(_) => open_blocks.push(list.len()),
                Action::Simple('}') => {
                    list[open_blocks.pop().ok_or("unexpected `}'")?].action =
                        Action::Block(list.len());
                }
                _ => {}
            }
            list.push(Instruction { from, to, negated, action });
        }
    }

    fn address(&mut self) -> Parsed<Option<Address>> {
        if let Some(line) = self.number() {
            let step = if self.eat('~') { self.number().unwrap_or(0) } else { 0 };
            return Ok(Some(if step == 0 {
                Address::Line(line)
            } else {
                Address::Every(line, step)
            }));
        } else if self.eat('$') {
            return Ok(Some(Address::Last));
        } else if !self.eat('\\') && !self.rest.starts_with('/') {
            return Ok(None);
        }
        let pattern = self.next().and_then(|end| self.delimited(end, true));
        let pattern = pattern.ok_or("unterminated address regex")?;
        let flags = self.take_while(|c| c == 'I' || c == 'M');
        Ok(Some(Address::Matching(self.compile(&pattern, flags)?)))
    }

    fn action(&mut self) -> Parsed<Action> {
        self.skip_blanks();
        let letter = self.next().filter(|c| !";\n".contains(*c)).ok_or("missing command")?;
        let action = match letter {
            '{' => return Ok(Action::Block(0)),
            ':' => Action::Label(self.argument("; ")),
            'b' | 't' | 'T' => {
                let if_replaced = (letter != 'b').then_some(letter == 't');
                Action::Branch { label: self.argument("; }"), if_replaced }
            }
            's' => Action::Substitute(self.substitution()?),
            'y' => self.transliteration()?,
            'a' => Action::Append(self.text()?),
            'i' => Action::Insert(self.text()?),
            'c' => Action::Change(self.text()?),
            'r' => Action::ReadFile(self.argument("")),
            'w' => Action::WriteFile(self.argument("")),
            'q' | 'Q' => {
                Action::Quit { code: self.number().unwrap_or(0) as u8, print: letter == 'q' }
            }
            _ if "}=dDgGhHxnNpPz".contains(letter) => Action::Simple(letter),
            _ if "elFRWv".contains(letter) => {
                Err(format!("the command `{letter}' is not supported"))?
            }
            _ => Err(format!("unknown command: `{letter}'"))?,
        };
        self.skip_blanks();
        match self.rest.chars().next() {
            None | Some('\n' | ';' | '}' | '#') => Ok(action),
            _ if letter == 's' => Err("unknown option to `s'".into()),
            _ => Err("extra characters after command".into()),
        }
    }

    /// The text of `a`, `i` or `c`.
    fn text(&mut self) -> Parsed<String> {
        if self.eat('\\') {
            self.rest = self.rest.trim_start_matches(' ').strip_prefix('\n').unwrap_or(self.rest);
        }
        if self.rest.is_empty() {
            return Err("expected \\ after `a', `c' or `i'".into());
        }
        let mut text = String::new();
        loop {
            text += self.take_while(|c| c != '\n' && c != '\\');
            if !self.eat('\\') {
                return Ok(text + "\n");
            }
            text.extend(self.next().map(|c| control_escape(c).unwrap_or(c)));
        }
    }

    /// The text up to `end`, with escaped delimiters and control characters resolved.
    fn delimited(&mut self, end: char, is_regex: bool) -> Option<String> {
        let mut text = String::new();
        let mut bracket_start = None;
        loop {
            match self.next()? {
                '\\' => match self.escape()? {
                    (c, false) if c != end || !is_regex && c == '&' => text.extend(['\\', c]),
                    (c, _) => text.push(c),
                },
                c if c == end && bracket_start.is_none() => return Some(text),
                '\n' if is_regex => return None,
                c => {
                    bracket_start = match bracket_start {
                        None if is_regex && c == '[' => Some(text.len() + 1),
                        Some(start) if c == ']' && closes_bracket(&text[start..]) => None,
                        unchanged => unchanged,
                    };
                    text.push(c);
                }
            }
        }
    }

    /// The character after a backslash, and whether it has been resolved.
    fn escape(&mut self) -> Option<(char, bool)> {
        let letter = self.next()?;
        let code = self.rest.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        if let Some(code) = code.filter(|_| letter == 'x') {
            self.rest = &self.rest[2..];
            return Some((code.into(), true));
        }
        Some(
            control_escape(letter).filter(|_| letter != 'b').map_or((letter, false), |c| (c, true)),
        )
    }

    fn compile(&self, pattern: &str, flags: &str) -> Parsed<Pattern> {
        let (ignore_case, multiline) = (flags.contains(['i', 'I']), flags.contains(['m', 'M']));
        let flags = Flags { ignore_case, multiline, ..Flags::default() };
        let regex = Regex::with_flags(pattern, self.syntax, flags).map_err(|it| it.to_string())?;
        Ok((!pattern.is_empty()).then(|| Rc::new(regex)))
    }

    fn two_parts(&mut self, letter: char) -> Parsed<(String, String)> {
        let mut parts = || {
            let end = self.next()?;
            Some((self.delimited(end, letter == 's')?, self.delimited(end, false)?))
        };
        parts().ok_or(format!("unterminated `{letter}' command"))
    }

    fn substitution(&mut self) -> Parsed<Substitution> {
        let (pattern, replacement) = self.two_parts('s')?;
        let flags = self.take_while(|c| c.is_ascii_digit() || "gpiImMe".contains(c));
        if flags.contains('e') {
            return Err("the flag `e' is not supported".into());
        }
        let occurrence = Count::parse(flags.trim_matches(char::is_alphabetic)).unwrap_or(1);
        if occurrence == 0 {
            return Err("number option to `s' command may not be zero".into());
        }
        let pattern = self.compile(&pattern, flags)?;
        let groups = pattern.as_ref().map_or(usize::MAX, |regex| regex.group_names().len());
        Ok(Substitution {
            replacement: pieces(&replacement, groups)?,
            pattern,
            occurrence,
            global: flags.contains('g'),
            print: flags.contains('p'),
            file: self.eat('w').then(|| self.argument("")),
        })
    }

    fn transliteration(&mut self) -> Parsed<Action> {
        let (from, to) = self.two_parts('y')?;
        let (from, to) = (from.replace("\\\\", "\\"), to.replace("\\\\", "\\"));
        if from.chars().count() != to.chars().count() {
            return Err("strings for `y' command are different lengths".into());
        }
        Ok(Action::Transliterate(from.chars().zip(to.chars()).collect()))
    }
}

/// Whether a `]` after this much of a bracket expression is its end.
fn closes_bracket(inside: &str) -> bool {
    let in_class = inside.rsplit_once("[:").is_some_and(|(_, name)| !name.contains(']'));
    !(inside.is_empty() || inside == "^" || in_class)
}

fn pieces(replacement: &str, groups: usize) -> Parsed<Vec<Piece>> {
    let (mut chars, mut pieces) = (replacement.chars(), Vec::new());
    while let Some(c) = chars.next() {
        pieces.push(match c {
            '&' => Piece::Group(0),
            '\\' => match chars.next().unwrap_or(c) {
                digit @ '0'..='9' => match digit as usize - '0' as usize {
                    group if group < groups => Piece::Group(group),
                    _ => Err(format!("invalid reference \\{digit} on `s' command's RHS"))?,
                },
                letter @ ('U' | 'L' | 'E' | 'u' | 'l') => Piece::Case(letter),
                other => Piece::Char(other),
            },
            _ => Piece::Char(c),
        });
    }
    Ok(pieces)
}
