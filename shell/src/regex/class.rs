//! Sets of characters: `.`, `\w` and bracket expressions.

use super::{RegexError, Syntax, named_class};
use crate::format::control_escape;

const UNMATCHED: RegexError = RegexError("Unmatched [, [^, [:, [., or [=");

#[derive(Clone, Debug)]
pub(super) struct Class {
    negated: bool,
    ignore_case: bool,
    members: Vec<Member>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Member {
    Range(char, char),
    Test(fn(char) -> bool),
}

impl Class {
    pub(super) fn size(&self) -> usize {
        self.members.len()
    }

    pub(super) fn of(member: Member, ignore_case: bool) -> Self {
        Self { negated: false, ignore_case, members: vec![member] }
    }

    pub(super) fn contains(&self, c: char) -> bool {
        let has = |c| {
            self.members.iter().any(|member| match *member {
                Member::Range(low, high) => (low..=high).contains(&c),
                Member::Test(test) => test(c),
            })
        };
        let found = has(c) || self.ignore_case && c.to_lowercase().chain(c.to_uppercase()).any(has);
        found != self.negated
    }

    /// Reads a bracket expression from just after its `[`.
    pub(super) fn parse(
        rest: &mut &str,
        syntax: Syntax,
        ignore_case: bool,
    ) -> Result<Self, RegexError> {
        let negated = eat(rest, "^");
        let mut members = Vec::new();
        while members.is_empty() || !eat(rest, "]") {
            let mut member = member(rest, syntax)?;
            if let Member::Range(low, _) = member
                && !rest.starts_with("-]")
                && eat(rest, "-")
            {
                member = match self::member(rest, syntax)? {
                    Member::Range(high, _) if low <= high => Member::Range(low, high),
                    _ => return Err(RegexError("Invalid range end")),
                };
            }
            members.push(member);
        }
        Ok(Self { negated, ignore_case, members })
    }
}

fn member(rest: &mut &str, syntax: Syntax) -> Result<Member, RegexError> {
    if eat(rest, "[:") {
        let (name, after) = rest.split_once(":]").ok_or(UNMATCHED)?;
        *rest = after;
        let test = named_class(name).ok_or(RegexError("Invalid character class name"))?;
        return Ok(Member::Test(test));
    }
    let mut c = next(rest).ok_or(UNMATCHED)?;
    if c == '\\' && matches!(syntax, Syntax::Awk | Syntax::Perl) {
        c = next(rest).ok_or(UNMATCHED)?;
        if let Some(member) = shorthand(c, syntax) {
            return Ok(member);
        }
        c = escaped(c, rest);
    }
    Ok(Member::Range(c, c))
}

/// The set that a backslash and `letter` stand for.
pub(super) fn shorthand(letter: char, syntax: Syntax) -> Option<Member> {
    let perl = syntax == Syntax::Perl;
    Some(Member::Test(match letter {
        'w' => is_word,
        'W' => |c| !is_word(c),
        's' => is_space,
        'S' => |c| !is_space(c),
        'd' if perl => |c| c.is_ascii_digit(),
        'D' if perl => |c| !c.is_ascii_digit(),
        'h' if perl => |c| c == ' ' || c == '\t',
        _ => return None,
    }))
}

/// The character that a backslash and `letter` stand for, where C's escapes are known.
pub(super) fn escaped(letter: char, rest: &mut &str) -> char {
    if letter == 'x'
        && let Some(code) = rest.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok())
    {
        *rest = &rest[2..];
        return code.into();
    }
    control_escape(letter).unwrap_or(letter)
}

pub(super) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A no-break space is not a space to glibc.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() && c != '\u{a0}'
}

pub(super) fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

pub(super) fn next(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}
