//! The keys of `sort -k`: which part of a line, and how it compares.

use std::cmp::Ordering;

use kdrill_shell::Count;
use kdrill_shell::calendar::MONTHS;

use crate::tool::numbers::{UNITS, leading_float};

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) struct Key {
    start: Position,
    end: Option<Position>,
    modifiers: String,
}

#[derive(Clone, Copy)]
struct Position {
    field: usize,
    /// From 1; 0 if not given.
    character: usize,
}

impl Key {
    /// Reads `2`, `2,2nr` or `1.3,1.5`. A key with no letters of its own takes `inherited`.
    pub(super) fn parse(text: &str, inherited: &str) -> Result<Self, String> {
        let invalid = || format!("invalid field specification ‘{text}’");
        let mut modifiers = String::new();
        let mut position = |part: &str| {
            let numbers = part.trim_end_matches(|c| "nghVMrfdb".contains(c));
            modifiers += &part[numbers.len()..];
            let (field, character) = numbers.split_once('.').unwrap_or((numbers, "0"));
            let field = Count::parse(field).filter(|field| *field > 0)?;
            Some(Position { field, character: Count::parse(character)? })
        };
        let (start, end) = text.split_once(',').map_or((text, None), |(a, b)| (a, Some(b)));
        let start = position(start).ok_or_else(invalid)?;
        let end = end.map(|end| position(end).ok_or_else(invalid)).transpose()?;
        let modifiers = if modifiers.is_empty() { inherited.to_owned() } else { modifiers };
        Ok(Self { start, end, modifiers })
    }

    fn has(&self, modifier: char) -> bool {
        self.modifiers.contains(modifier)
    }

    pub(super) fn extract<'a>(&self, line: &'a str, separator: Option<char>) -> &'a str {
        // Without a separator, a field begins with the blanks before it.
        let after_field = |rest: &'a str| match separator {
            Some(separator) => rest.trim_start_matches(|c| c != separator),
            None => rest.trim_start_matches(BLANKS).trim_start_matches(|c| !BLANKS.contains(&c)),
        };
        let from_field = |field: usize| {
            (1..field.min(line.len() + 2)).fold(line, |rest, _| {
                after_field(rest).get(separator.map_or(0, char::len_utf8)..).unwrap_or_default()
            })
        };
        let from_character = |field: usize, skipped: usize| {
            let rest = from_field(field);
            let rest = if self.has('b') { rest.trim_start_matches(BLANKS) } else { rest };
            rest.char_indices().nth(skipped).map_or("", |(at, _)| &rest[at..])
        };
        let from_start = from_character(self.start.field, self.start.character.saturating_sub(1));
        let from_end = match self.end {
            None => "",
            Some(Position { field, character: 0 }) => after_field(from_field(field)),
            Some(Position { field, character }) => from_character(field, character),
        };
        &from_start[..from_start.len().saturating_sub(from_end.len())]
    }

    pub(super) fn compare(&self, a: &str, b: &str) -> Ordering {
        let order = match self.modifiers.chars().find(|c| "nghVM".contains(*c)) {
            Some('n') => Decimal::of(a).compare(&Decimal::of(b)),
            Some('h') => {
                let (a, b) = (Decimal::of(a), Decimal::of(b));
                a.magnitude().cmp(&b.magnitude()).then(a.compare(&b))
            }
            Some('g') => {
                let number = |text: &str| leading_float(text.trim_start()).map(|(it, _)| it);
                number(a).partial_cmp(&number(b)).unwrap_or(Ordering::Equal)
            }
            Some('V') => compare_versions(a, b),
            Some(_) => month(a).cmp(&month(b)),
            None if self.has('f') || self.has('d') => self.letters(a).cmp(self.letters(b)),
            None => a.cmp(b),
        };
        if self.has('r') { order.reverse() } else { order }
    }

    fn letters(&self, text: &str) -> impl Iterator<Item = char> {
        let (all, fold) = (!self.has('d'), self.has('f'));
        let kept = text.chars().filter(move |c| all || c.is_alphanumeric() || BLANKS.contains(c));
        kept.map(move |c| if fold { c.to_ascii_uppercase() } else { c })
    }
}

/// The number that a key starts with, kept as digits so that no length loses precision.
struct Decimal<'a> {
    sign: i8,
    whole: &'a str,
    fraction: &'a str,
    rest: &'a str,
}

impl<'a> Decimal<'a> {
    fn of(text: &'a str) -> Self {
        let text = text.trim_start_matches(BLANKS);
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let sign = if whole.is_empty() && fraction.is_empty() { 0 } else { sign };
        Self { sign, whole, fraction, rest }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let size = |it: &Self| (it.whole.len(), it.whole, it.fraction);
        let order = size(self).cmp(&size(other));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { order.reverse() } else { order })
    }

    fn magnitude(&self) -> i8 {
        let unit = self.rest.chars().next().map(|c| if c == 'k' { 'K' } else { c });
        self.sign * unit.and_then(|unit| UNITS.find(unit)).map_or(0, |at| at as i8 + 1)
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn month(text: &str) -> Option<usize> {
    let start = text.trim_start().get(..3)?;
    MONTHS.iter().position(|name| name[..3].eq_ignore_ascii_case(start))
}

/// Compares as `sort -V` does: runs of digits by their value, so `orders-2` precedes `orders-10`.
pub(crate) fn compare_versions(mut a: &str, mut b: &str) -> Ordering {
    fn take<'a>(text: &mut &'a str) -> (Vec<i64>, usize, &'a str) {
        let rank = |c: char| match c {
            '~' => -1,
            _ if c.is_ascii_alphabetic() => c as i64,
            _ => c as i64 + 256,
        };
        let (word, rest) =
            text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
        let (digits, rest) = split_digits(rest);
        *text = rest;
        let digits = digits.trim_start_matches('0');
        (word.chars().map(rank).chain([0]).collect(), digits.len(), digits)
    }
    while !(a.is_empty() && b.is_empty()) {
        let order = take(&mut a).cmp(&take(&mut b));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}
