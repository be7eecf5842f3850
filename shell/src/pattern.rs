//! Shell patterns: `*`, `?`, `[...]` and the extended groups such as `@(a|b)`.
//!
//! Matching tracks the set of positions reached, so no pattern takes exponential time.

use std::collections::BTreeSet;

use crate::regex::named_class;

/// Extended groups nested deeper than this are plain text.
const GROUP_DEPTH: u32 = 3;

/// A compiled pattern, in which a backslash makes the next character plain.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<Item>);

#[derive(Clone, Debug)]
enum Item {
    Character(char),
    AnyCharacter,
    AnyText,
    Set {
        is_negated: bool,
        members: Vec<Member>,
    },
    /// `kind` is the character before the parenthesis.
    Group {
        kind: char,
        alternatives: Vec<Pattern>,
    },
}

#[derive(Clone, Debug)]
enum Member {
    Range(char, char),
    Class(fn(char) -> bool),
}

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        Self::parse(pattern, 0)
    }

    fn parse(mut rest: &str, depth: u32) -> Self {
        let mut items = Vec::new();
        while let Some(first) = take_character(&mut rest) {
            let item = match first {
                '?' | '*' | '+' | '@' | '!' if depth < GROUP_DEPTH => {
                    take_group(&mut rest).map(|it| {
                        let alternatives =
                            it.iter().map(|text| Self::parse(text, depth + 1)).collect();
                        Item::Group { kind: first, alternatives }
                    })
                }
                '[' => take_set(&mut rest),
                _ => None,
            };
            items.push(item.unwrap_or_else(|| match first {
                '?' => Item::AnyCharacter,
                '*' => Item::AnyText,
                '\\' => Item::Character(take_character(&mut rest).unwrap_or('\\')),
                _ => Item::Character(first),
            }));
        }
        Self(items)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.prefix_lengths(text).last() == Some(&text.len())
    }

    /// The one text that matches, if the pattern has no wildcard.
    pub(crate) fn literal(&self) -> Option<String> {
        self.0
            .iter()
            .map(|item| if let Item::Character(it) = item { Some(*it) } else { None })
            .collect()
    }

    /// The lengths of the prefixes of `text` that match, shortest first.
    pub(crate) fn prefix_lengths(&self, text: &str) -> Vec<usize> {
        self.advance(text, vec![0])
    }

    /// As [`Self::prefix_lengths`], with a measure of the time that it took.
    pub(crate) fn prefix_lengths_and_effort(&self, text: &str) -> (Vec<usize>, u64) {
        self.0.iter().fold((vec![0], 16), |(positions, effort), item| {
            let effort = effort + positions.len() as u64;
            (item.advance(text, positions), effort)
        })
    }

    /// The lengths of the suffixes of `text` that match, shortest first.
    pub(crate) fn suffix_lengths(&self, text: &str) -> Vec<usize> {
        self.reversed().prefix_lengths(&text.chars().rev().collect::<String>())
    }

    fn reversed(&self) -> Self {
        let reverse = |item: &Item| match item {
            Item::Group { kind, alternatives } => Item::Group {
                kind: *kind,
                alternatives: alternatives.iter().map(Self::reversed).collect(),
            },
            other => other.clone(),
        };
        Self(self.0.iter().rev().map(reverse).collect())
    }

    /// Where a match can end, given where it can start. Both are ascending.
    fn advance(&self, text: &str, starts: Vec<usize>) -> Vec<usize> {
        self.0.iter().fold(starts, |positions, item| item.advance(text, positions))
    }
}

impl Item {
    fn advance(&self, text: &str, mut positions: Vec<usize>) -> Vec<usize> {
        let Some(&earliest) = positions.first() else { return positions };
        match self {
            Self::AnyText => boundaries(text, earliest).collect(),
            Self::Group { kind, alternatives } => {
                advance_group(*kind, alternatives, text, positions).into_iter().collect()
            }
            _ => {
                positions.retain_mut(|position| {
                    let next = text[*position..].chars().next().filter(|&it| self.accepts(it));
                    next.inspect(|character| *position += character.len_utf8()).is_some()
                });
                positions
            }
        }
    }

    fn accepts(&self, character: char) -> bool {
        let has = |member: &Member| match *member {
            Member::Range(low, high) => (low..=high).contains(&character),
            Member::Class(test) => test(character),
        };
        match self {
            Self::Character(expected) => character == *expected,
            Self::Set { is_negated, members } => members.iter().any(has) != *is_negated,
            _ => true,
        }
    }
}

fn boundaries(text: &str, from: usize) -> impl Iterator<Item = usize> {
    (from..=text.len()).filter(|&at| text.is_char_boundary(at))
}

fn advance_group(
    kind: char,
    choices: &[Pattern],
    text: &str,
    starts: Vec<usize>,
) -> BTreeSet<usize> {
    let once = |starts: &[usize]| -> BTreeSet<usize> {
        choices.iter().flat_map(|choice| choice.advance(text, starts.to_vec())).collect()
    };
    if kind == '!' {
        let others = |start: usize| {
            let matched = once(&[start]);
            boundaries(text, start).filter(move |end| !matched.contains(end))
        };
        return starts.into_iter().flat_map(others).collect();
    }
    let mut reached = once(&starts);
    let mut fresh: Vec<_> = reached.iter().copied().collect();
    while matches!(kind, '*' | '+') && !fresh.is_empty() {
        fresh = once(&fresh).into_iter().filter(|&end| reached.insert(end)).collect();
    }
    if matches!(kind, '*' | '?') {
        reached.extend(starts);
    }
    reached
}

fn take_character(text: &mut &str) -> Option<char> {
    let character = text.chars().next()?;
    *text = &text[character.len_utf8()..];
    Some(character)
}

/// Takes `(a|b)` and gives the alternatives.
fn take_group<'t>(text: &mut &'t str) -> Option<Vec<&'t str>> {
    let inner = text.strip_prefix('(')?;
    let (mut alternatives, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut characters = inner.char_indices();
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (_, '(') => depth += 1,
            (_, ')') if depth > 0 => depth -= 1,
            (at, end @ ('|' | ')')) if depth == 0 => {
                alternatives.push(&inner[start..at]);
                start = at + 1;
                if end == ')' {
                    *text = &inner[start..];
                    return Some(alternatives);
                }
            }
            _ => {}
        }
    }
}

/// Takes what follows a `[`, up to its `]`.
fn take_set(text: &mut &str) -> Option<Item> {
    let negated = text.strip_prefix(['!', '^']);
    let (mut rest, mut members) = (negated.unwrap_or(text), Vec::new());
    let take_member = |rest: &mut &str| match take_character(rest)? {
        '\\' => take_character(rest),
        character => Some(character),
    };
    loop {
        if let Some(after) = rest.strip_prefix(']').filter(|_| !members.is_empty()) {
            *text = after;
            return Some(Item::Set { is_negated: negated.is_some(), members });
        }
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|it| it.split_once(":]")) {
            members.push(Member::Class(named_class(name)?));
            rest = after;
            continue;
        }
        let low = take_member(&mut rest)?;
        let high = match rest.strip_prefix('-').filter(|it| !it.starts_with(']')) {
            Some(after) => {
                rest = after;
                take_member(&mut rest)?
            }
            None => low,
        };
        members.push(Member::Range(low, high));
    }
}
