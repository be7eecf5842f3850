//! Shell patterns: `*`, `?`, `[...]` and the extended groups such as `@(a|b)`.
//!
//! Matching tracks the set of positions reached, so no pattern takes exponential time.

use std::cell::Cell;
use std::collections::BTreeSet;

use crate::limits;
use crate::meter::{self, Excess};
use crate::regex::named_class;

/// Extended groups nested deeper than this are plain text.
const GROUP_DEPTH: u32 = 3;
/// The steps that it costs to keep one position of a group.
const GROUP_STEPS: usize = 16;
const STEPS_PER_UNIT_OF_WORK: u64 = 64;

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
        if pattern.len() > limits::PATTERN_SIZE {
            meter::give_up(Excess::Matching);
            return Self(Vec::new());
        }
        Self::parse(pattern, 0)
    }

    fn parse(mut rest: &str, depth: u32) -> Self {
        // Looking for a closer from each of many openers would take quadratic time.
        let after_last = |closer| rest.rfind(closer).map_or(usize::MAX, |at| rest.len() - at);
        let (last_group, last_set) = (after_last(')'), after_last(']'));
        let mut items = Vec::new();
        while let Some(first) = take_character(&mut rest) {
            let item = match first {
                '?' | '*' | '+' | '@' | '!' if depth < GROUP_DEPTH && rest.len() >= last_group => {
                    take_group(&mut rest).map(|it| {
                        let alternatives =
                            it.iter().map(|text| Self::parse(text, depth + 1)).collect();
                        Item::Group { kind: first, alternatives }
                    })
                }
                '[' if rest.len() >= last_set => take_set(&mut rest),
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
        let subject = Subject { text, steps: Cell::new(0) };
        let lengths = self.advance(&subject, vec![0]);
        meter::charge(subject.steps.get() / STEPS_PER_UNIT_OF_WORK);
        lengths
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
    fn advance(&self, subject: &Subject, starts: Vec<usize>) -> Vec<usize> {
        let advance = |positions, item: &Item| item.advance(subject, positions);
        self.0.iter().try_fold(starts, advance).unwrap_or_default()
    }
}

/// The text that is being matched, and the steps taken on it.
struct Subject<'t> {
    text: &'t str,
    steps: Cell<u64>,
}

impl Subject<'_> {
    /// `None` past the limit.
    fn spend(&self, steps: usize) -> Option<()> {
        self.steps.update(|spent| spent + steps as u64);
        let is_within_limit = self.steps.get() <= limits::MATCHING_STEPS;
        if !is_within_limit {
            meter::give_up(Excess::Matching);
        }
        is_within_limit.then_some(())
    }
}

impl Item {
    /// `None` if there is nowhere to go on from.
    fn advance(&self, subject: &Subject, mut positions: Vec<usize>) -> Option<Vec<usize>> {
        let (text, earliest) = (subject.text, *positions.first()?);
        subject.spend(positions.len())?;
        Some(match self {
            Self::AnyText => {
                subject.spend(text.len() - earliest)?;
                boundaries(text, earliest).collect()
            }
            Self::Group { kind, alternatives } => {
                advance_group(*kind, alternatives, subject, positions)?.into_iter().collect()
            }
            _ => {
                positions.retain_mut(|position| {
                    let next = text[*position..].chars().next().filter(|&it| self.accepts(it));
                    next.inspect(|character| *position += character.len_utf8()).is_some()
                });
                positions
            }
        })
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
    subject: &Subject,
    starts: Vec<usize>,
) -> Option<BTreeSet<usize>> {
    let once = |starts: &[usize]| {
        let mut ends = BTreeSet::new();
        for choice in choices {
            let found = choice.advance(subject, starts.to_vec());
            subject.spend(GROUP_STEPS * (1 + found.len()))?;
            ends.extend(found);
        }
        Some(ends)
    };
    if kind == '!' {
        let mut others = BTreeSet::new();
        for start in starts {
            subject.spend(GROUP_STEPS * (subject.text.len() - start))?;
            let matched = once(&[start])?;
            others.extend(boundaries(subject.text, start).filter(|end| !matched.contains(end)));
        }
        return Some(others);
    }
    let mut reached = once(&starts)?;
    let mut fresh: Vec<_> = reached.iter().copied().collect();
    while matches!(kind, '*' | '+') && !fresh.is_empty() {
        fresh = once(&fresh)?.into_iter().filter(|&end| reached.insert(end)).collect();
    }
    if matches!(kind, '*' | '?') {
        reached.extend(starts);
    }
    Some(reached)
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
