//! Reads a pattern of any dialect into one tree.

use super::class::{self, Class, Member, eat, next};
use super::{Bounds, Flags, RegexError, Syntax};

const MAX_NESTING: usize = 100;
pub(super) const TOO_BIG: RegexError = RegexError("Regular expression too big");

#[derive(Clone, Debug)]
pub(super) enum Node {
    Char(char),
    Class(Class),
    Assert(Assertion),
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    Group(usize, Box<Node>),
    Repeat {
        node: Box<Node>,
        min: usize,
        max: Option<usize>,
        lazy: bool,
    },
    Look {
        node: Box<Node>,
        behind: bool,
        negated: bool,
    },
    BackReference(usize),
    /// `\K`: the match is reported from here.
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assertion {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    WordEdge,
    NoWordEdge,
    WordStart,
    WordEnd,
    NoWordBefore,
    NoWordAfter,
}

/// The pattern's tree and the names of its groups.
pub(super) fn parse(
    pattern: &str,
    syntax: Syntax,
    flags: Flags,
) -> Result<(Node, Vec<Option<String>>), RegexError> {
    if pattern.len() > crate::limits::PATTERN_SIZE {
        return Err(TOO_BIG);
    }
    let dot_all = syntax != Syntax::Perl;
    let mut parser = Parser { rest: pattern, syntax, flags, dot_all, names: vec![None], depth: 0 };
    let node = if syntax == Syntax::Literal {
        Node::Sequence(pattern.chars().map(|c| parser.literal(c)).collect())
    } else {
        parser.alternatives()?
    };
    let (before, after) = match flags.bounds {
        Bounds::Anywhere => return Ok((node, parser.names)),
        Bounds::Word => (Assertion::NoWordBefore, Assertion::NoWordAfter),
        Bounds::Whole => (Assertion::TextStart, Assertion::TextEnd),
    };
    Ok((Node::Sequence(vec![Node::Assert(before), node, Node::Assert(after)]), parser.names))
}

struct Parser<'a> {
    rest: &'a str,
    syntax: Syntax,
    flags: Flags,
    dot_all: bool,
    names: Vec<Option<String>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// What follows `symbol`, if it comes next as an operator: basic syntax wants a backslash.
    fn after_operator(&self, symbol: char) -> Option<&'a str> {
        let basic = self.syntax == Syntax::Basic;
        if basic { self.rest.strip_prefix('\\')? } else { self.rest }.strip_prefix(symbol)
    }

    fn eat_operator(&mut self, symbol: char) -> bool {
        self.after_operator(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn at_branch_end(&self) -> bool {
        self.rest.is_empty()
            || self.after_operator('|').is_some()
            || self.depth > 0 && self.after_operator(')').is_some()
    }

    fn alternatives(&mut self) -> Result<Node, RegexError> {
        let mut branches = vec![self.branch()?];
        while self.eat_operator('|') {
            branches.push(self.branch()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Either(branches) })
    }

    fn branch(&mut self) -> Result<Node, RegexError> {
        let mut nodes = Vec::new();
        while !self.at_branch_end() {
            let atom = self.atom(nodes.is_empty())?;
            // In basic syntax the star of `^*` is a plain character.
            let anchor = self.syntax == Syntax::Basic && matches!(atom, Node::Assert(_));
            nodes.push(if anchor { atom } else { self.repeats(atom)? });
        }
        Ok(Node::Sequence(nodes))
    }

    fn repeats(&mut self, mut node: Node) -> Result<Node, RegexError> {
        for _ in 0..4 {
            let Some((min, max)) = self.quantifier()? else { return Ok(node) };
            let perl = self.syntax == Syntax::Perl;
            if perl && self.rest.starts_with('+') {
                return Err(RegexError("possessive quantifiers are not supported"));
            }
            let lazy = perl && eat(&mut self.rest, "?");
            node = Node::Repeat { node: Box::new(node), min, max, lazy };
        }
        Err(TOO_BIG)
    }

    fn quantifier(&mut self) -> Result<Option<(usize, Option<usize>)>, RegexError> {
        Ok(if eat(&mut self.rest, "*") {
            Some((0, None))
        } else if self.eat_operator('+') {
            Some((1, None))
        } else if self.eat_operator('?') {
            Some((0, Some(1)))
        } else if let Some(inside) = self.after_operator('{') {
            let basic = self.syntax == Syntax::Basic;
            match interval(inside, if basic { "\\}" } else { "}" }) {
                Some((min, max, rest)) if max.is_none_or(|max| min <= max) => {
                    self.rest = rest;
                    Some((min, max))
                }
                None if !basic => None,
                None if !inside.contains("\\}") => return Err(RegexError("Unmatched \\{")),
                _ => return Err(RegexError("Invalid content of \\{\\}")),
            }
        } else {
            None
        })
    }

    fn atom(&mut self, first: bool) -> Result<Node, RegexError> {
        let (basic, perl) = (self.syntax == Syntax::Basic, self.syntax == Syntax::Perl);
        if self.eat_operator('(') {
            return self.group();
        }
        if (basic || perl) && self.eat_operator(')') {
            return Err(RegexError("Unmatched ) or \\)"));
        }
        if !basic && self.rest.starts_with(['*', '+', '?']) {
            let nothing = Node::Sequence(Vec::new());
            return if perl { Err(RegexError("nothing to repeat")) } else { Ok(nothing) };
        }
        let multiline = self.flags.multiline;
        Ok(match next(&mut self.rest).unwrap_or_default() {
            '.' if self.dot_all => Node::Class(Class::of(Member::Test(|_| true), false)),
            '.' => Node::Class(Class::of(Member::Test(|c| c != '\n'), false)),
            '[' => Node::Class(Class::parse(&mut self.rest, self.syntax, self.flags.ignore_case)?),
            '^' if first || !basic => {
                Node::Assert(if multiline { Assertion::LineStart } else { Assertion::TextStart })
            }
            '$' if self.at_branch_end() || !basic => {
                Node::Assert(if multiline { Assertion::LineEnd } else { Assertion::TextEnd })
            }
            '\\' => self.escape()?,
            c => self.literal(c),
        })
    }

    fn literal(&self, c: char) -> Node {
        if self.flags.ignore_case {
            Node::Class(Class::of(Member::Range(c, c), true))
        } else {
            Node::Char(c)
        }
    }

    fn escape(&mut self) -> Result<Node, RegexError> {
        let letter = next(&mut self.rest).ok_or(RegexError("Trailing backslash"))?;
        if let Some(member) = class::shorthand(letter, self.syntax) {
            return Ok(Node::Class(Class::of(member, false)));
        }
        let (awk, perl) = (self.syntax == Syntax::Awk, self.syntax == Syntax::Perl);
        Ok(match letter {
            '1'..='9' if !awk => match letter as usize - '0' as usize {
                group if group < self.names.len() => Node::BackReference(group),
                _ => return Err(RegexError("Invalid back reference")),
            },
            'b' if !awk => Node::Assert(Assertion::WordEdge),
            'y' if awk => Node::Assert(Assertion::WordEdge),
            'B' => Node::Assert(Assertion::NoWordEdge),
            '<' if !perl => Node::Assert(Assertion::WordStart),
            '>' if !perl => Node::Assert(Assertion::WordEnd),
            'A' if perl => Node::Assert(Assertion::TextStart),
            'z' | 'Z' if perl => Node::Assert(Assertion::TextEnd),
            'K' if perl => Node::Keep,
            'Q' if perl => {
                let (quoted, rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
                self.rest = rest;
                Node::Sequence(quoted.chars().map(|c| self.literal(c)).collect())
            }
            'p' | 'P' if perl => return Err(RegexError("\\p classes are not supported")),
            _ if awk || perl => {
                let c = class::escaped(letter, &mut self.rest);
                self.literal(c)
            }
            _ => self.literal(letter),
        })
    }

    fn group(&mut self) -> Result<Node, RegexError> {
        if self.syntax != Syntax::Perl || !eat(&mut self.rest, "?") {
            return self.capture(None);
        }
        let looks =
            [("=", false, false), ("!", false, true), ("<=", true, false), ("<!", true, true)];
        for (mark, behind, negated) in looks {
            if eat(&mut self.rest, mark) {
                return Ok(Node::Look { node: Box::new(self.group_body()?), behind, negated });
            }
        }
        let unknown = RegexError("this kind of (? group is not supported");
        if eat(&mut self.rest, "<") || eat(&mut self.rest, "P<") {
            let (name, rest) = self.rest.split_once('>').ok_or(unknown)?;
            self.rest = rest;
            return self.capture(Some(name.to_owned()));
        }
        let outer = (self.flags, self.dot_all);
        loop {
            match next(&mut self.rest) {
                Some('i') => self.flags.ignore_case = true,
                Some('m') => self.flags.multiline = true,
                Some('s') => self.dot_all = true,
                Some(')') => return Ok(Node::Sequence(Vec::new())),
                Some(':') => break,
                _ => return Err(unknown),
            }
        }
        let body = self.group_body();
        (self.flags, self.dot_all) = outer;
        body
    }

    fn capture(&mut self, name: Option<String>) -> Result<Node, RegexError> {
        let number = self.names.len();
        self.names.push(name);
        Ok(Node::Group(number, Box::new(self.group_body()?)))
    }

    fn group_body(&mut self) -> Result<Node, RegexError> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(TOO_BIG);
        }
        let body = self.alternatives()?;
        self.depth -= 1;
        if self.eat_operator(')') { Ok(body) } else { Err(RegexError("Unmatched ( or \\(")) }
    }
}

/// Reads `2}`, `2,}`, `,5}` or `2,5}`.
fn interval<'a>(text: &'a str, close: &str) -> Option<(usize, Option<usize>, &'a str)> {
    let (inside, rest) = text.split_once(close)?;
    let count = |digits: &str| digits.parse::<u32>().ok().map(|count| count as usize);
    let (min, max) = match inside.split_once(',') {
        None => (count(inside)?, count(inside)),
        Some((low, high)) => (
            if low.is_empty() { 0 } else { count(low)? },
            if high.is_empty() { None } else { Some(count(high)?) },
        ),
    };
    Some((min, max, rest))
}
