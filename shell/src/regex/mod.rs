//! The regular expressions of `grep`, `sed`, `awk`, `jq` and `[[ =~ ]]`.
//!
//! These programs need what the small regex crates leave out: POSIX's longest match,
//! back-references, look-around and `\K`.

mod class;
mod compile;
mod parse;
mod search;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

use compile::Program;

/// A dialect of regular expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Plain text, as in `grep -F`.
    Literal,
    /// POSIX basic syntax with GNU's additions, as in `grep` and `sed`.
    Basic,
    /// POSIX extended syntax with GNU's additions, as in `grep -E` and `[[ =~ ]]`.
    Extended,
    /// Extended syntax in which a backslash also escapes inside brackets.
    Awk,
    /// The syntax that Perl, Java and jq share. The first alternative wins, not the longest.
    Perl,
}

/// Why a pattern was refused, in GNU's words where it has some.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegexError(&'static str);

impl fmt::Display for RegexError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for RegexError {}

/// What must surround a match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bounds {
    /// Anything.
    #[default]
    Anywhere,
    /// No letter, digit or underscore.
    Word,
    /// Nothing: the match is the whole text.
    Whole,
}

/// Settings that a program's flags give to a pattern.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    /// Whether upper and lower case are alike.
    pub ignore_case: bool,
    /// Whether `^` and `$` also match at newlines.
    pub multiline: bool,
    /// What must surround a match.
    pub bounds: Bounds,
}

/// A compiled pattern.
#[derive(Clone, Debug)]
pub struct Regex {
    program: Program,
    names: Vec<Option<String>>,
}

impl Regex {
    /// Compiles `pattern` with the default flags.
    pub fn new(pattern: &str, syntax: Syntax) -> Result<Self, RegexError> {
        Self::with_flags(pattern, syntax, Flags::default())
    }

    /// Compiles `pattern`.
    pub fn with_flags(pattern: &str, syntax: Syntax, flags: Flags) -> Result<Self, RegexError> {
        let (node, names) = parse::parse(pattern, syntax, flags)?;
        let program = compile::compile(&node, names.len(), syntax != Syntax::Perl)?;
        Ok(Self { program, names })
    }

    /// Each group's name, if it has one. Group 0 is the whole match.
    pub fn group_names(&self) -> &[Option<String>] {
        &self.names
    }

    /// Whether the pattern matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        search::is_match(&self.program, text)
    }

    /// Whether the pattern can match all of `text`.
    pub fn matches_whole(&self, text: &str) -> bool {
        search::matches_whole(&self.program, text)
    }

    /// The leftmost match.
    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.captures_at(text, 0)
    }

    /// The leftmost match that starts at or after the byte offset `from`.
    pub fn captures_at<'t>(&self, text: &'t str, from: usize) -> Option<Captures<'t>> {
        search::find(&self.program, text, from).map(|slots| Captures { text, slots })
    }

    /// Successive matches. An empty one that touches the match before it is skipped.
    pub fn captures_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        let mut from = Some(0);
        let mut last_end = None;
        std::iter::from_fn(move || {
            loop {
                let found = self.captures_at(text, from?)?;
                let Range { start, end } = found.span();
                from = if start < end {
                    Some(end)
                } else {
                    text[end..].chars().next().map(|c| end + c.len_utf8())
                };
                if last_end.replace(end) != Some(end) {
                    return Some(found);
                }
            }
        })
    }
}

/// A match and its groups.
#[derive(Clone, Debug)]
pub struct Captures<'t> {
    text: &'t str,
    slots: Vec<Option<usize>>,
}

impl<'t> Captures<'t> {
    /// The byte range of the whole match.
    pub fn span(&self) -> Range<usize> {
        self.group_span(0).unwrap_or_default()
    }

    /// The byte range of a group, if it took part in the match.
    pub fn group_span(&self, group: usize) -> Option<Range<usize>> {
        Some((*self.slots.get(2 * group)?)?..(*self.slots.get(2 * group + 1)?)?)
    }

    /// The text of a group, if it took part in the match.
    pub fn get(&self, group: usize) -> Option<&'t str> {
        self.text.get(self.group_span(group)?)
    }

    /// The number of groups, counting the whole match.
    #[expect(clippy::len_without_is_empty, reason = "group 0 is always there")]
    pub fn len(&self) -> usize {
        self.slots.len() / 2
    }
}

/// The test behind a POSIX class such as `alpha` in `[[:alpha:]]`.
pub fn named_class(name: &str) -> Option<fn(char) -> bool> {
    Some(match name {
        "alnum" => char::is_alphanumeric,
        "alpha" => char::is_alphabetic,
        "blank" => |c| c == ' ' || c == '\t',
        "cntrl" => char::is_control,
        "digit" => |c| c.is_ascii_digit(),
        "graph" => |c| !c.is_control() && !c.is_whitespace(),
        "lower" => char::is_lowercase,
        "print" => |c| !c.is_control(),
        "punct" => |c| c.is_ascii_punctuation(),
        "space" => class::is_space,
        "upper" => char::is_uppercase,
        "xdigit" => |c| c.is_ascii_hexdigit(),
        _ => return None,
    })
}
