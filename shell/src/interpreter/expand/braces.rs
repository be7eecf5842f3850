//! Brace expansion: `{a,b}` and `{1..5}`. Results are counted first and made one at a time.

use std::borrow::Cow;
use std::rc::Rc;

use super::{Run, Size, Unwind};
use crate::limits;
use crate::syntax::ast::{Operation, Parameter, Part};

#[derive(Clone, Copy)]
enum Atom<'a> {
    Character(char),
    Other(&'a Part),
}

impl Atom<'_> {
    fn character(&self) -> Option<char> {
        if let Self::Character(character) = self { Some(*character) } else { None }
    }
}

enum Node<'a> {
    Atom(Atom<'a>),
    Choice(Vec<Product<'a>>),
    Sequence(Sequence),
}

/// Nodes in a row, which stand for every combination of their values.
#[derive(Default)]
struct Product<'a> {
    /// Each with the number of its values.
    nodes: Vec<(Node<'a>, u64)>,
    count: u64,
}

struct Sequence {
    first: i64,
    step: i64,
    /// The width to pad numbers to with zeros; `None` for letters.
    width: Option<usize>,
}

pub(super) struct Expansion<'a> {
    original: &'a [Part],
    product: Option<Product<'a>>,
}

impl<'a> Expansion<'a> {
    pub(super) fn iter(&self) -> impl Iterator<Item = Cow<'a, [Part]>> {
        (0..self.product.as_ref().map_or(1, |it| it.count)).map(|index| match &self.product {
            Some(product) => {
                let mut parts = Vec::new();
                product.write(index, &mut parts);
                Cow::Owned(parts)
            }
            None => Cow::Borrowed(self.original),
        })
    }
}

pub(super) fn expand(original: &[Part]) -> Run<Expansion<'_>> {
    if !original.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
        return Ok(Expansion { original, product: None });
    }
    let (mut atoms, mut size) = (Vec::new(), Size::default());
    for part in original {
        match part {
            Part::Bare(text) => {
                size.add(text.len(), 0)?;
                atoms.extend(text.chars().map(Atom::Character));
            }
            other => atoms.push(Atom::Other(other)),
        }
    }
    let product = Product::read(&atoms, 0)?;
    Size::default().add(usize::try_from(product.count).unwrap_or(usize::MAX), 0)?;
    Ok(Expansion { original, product: Some(product) })
}

impl<'a> Product<'a> {
    fn read(mut atoms: &[Atom<'a>], depth: u32) -> Run<Self> {
        let mut product = Self { count: 1, ..Self::default() };
        while let Some((first, rest)) = atoms.split_first() {
            let mut node = (Node::Atom(*first), 1);
            atoms = rest;
            if first.character() == Some('{')
                && let Some((pieces, after)) = split_group(rest, depth)?
                && let Some(group) = Node::group(&pieces, depth)?
            {
                (node, atoms) = (group, after);
            }
            product.count = product.count.saturating_mul(node.1);
            product.nodes.push(node);
        }
        Ok(product)
    }

    /// Adds the combination with this number; the last node varies fastest.
    fn write(&self, index: u64, parts: &mut Vec<Part>) {
        let mut period = self.count;
        for (node, count) in &self.nodes {
            period /= count;
            node.write(index / period % count, parts);
        }
    }
}

type Group<'s, 'a> = (Vec<&'s [Atom<'a>]>, &'s [Atom<'a>]);

/// Splits what follows a `{` at its commas, up to its `}`, and gives also what comes after.
fn split_group<'s, 'a>(atoms: &'s [Atom<'a>], outer_depth: u32) -> Run<Option<Group<'s, 'a>>> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, atom) in atoms.iter().enumerate() {
        match atom.character() {
            Some('{') if outer_depth + depth >= limits::NESTING => {
                return Err(Unwind::Excess(format!(
                    "braces nested more than {} deep",
                    limits::NESTING
                )));
            }
            Some('{') => depth += 1,
            Some('}') if depth > 0 => depth -= 1,
            Some(end @ (',' | '}')) if depth == 0 => {
                pieces.push(&atoms[start..at]);
                start = at + 1;
                if end == '}' {
                    return Ok(Some((pieces, &atoms[start..])));
                }
            }
            _ => {}
        }
    }
    Ok(None)
}

impl<'a> Node<'a> {
    fn group(pieces: &[&[Atom<'a>]], depth: u32) -> Run<Option<(Self, u64)>> {
        if let [only] = pieces {
            let text: Option<String> = only.iter().map(Atom::character).collect();
            let sequence = text.and_then(|text| Sequence::read(&text));
            return Ok(sequence.map(|(sequence, count)| (Self::Sequence(sequence), count)));
        }
        let choices =
            pieces.iter().map(|it| Product::read(it, depth + 1)).collect::<Run<Vec<_>>>()?;
        let count = choices.iter().fold(0_u64, |sum, choice| sum.saturating_add(choice.count));
        Ok(Some((Self::Choice(choices), count)))
    }

    fn write(&self, mut index: u64, parts: &mut Vec<Part>) {
        match self {
            Self::Atom(Atom::Character(character)) => push_character(*character, parts),
            Self::Atom(Atom::Other(part)) => parts.push((*part).clone()),
            Self::Sequence(sequence) => {
                sequence.nth(index).chars().for_each(|it| push_character(it, parts))
            }
            Self::Choice(choices) => {
                for choice in choices {
                    if index < choice.count {
                        return choice.write(index, parts);
                    }
                    index -= choice.count;
                }
            }
        }
    }
}

/// Braces are expanded before variables are, so `$a{1,2}` means `$a1 $a2`.
fn push_character(character: char, parts: &mut Vec<Part>) {
    let is_in_name = character.is_ascii_alphanumeric() || character == '_';
    match parts.last_mut() {
        Some(Part::Bare(text)) => text.push(character),
        Some(Part::Parameter(it))
            if it.is_bare && is_in_name && crate::syntax::is_name(&it.name) =>
        {
            let name = format!("{}{character}", it.name);
            *it = Rc::new(Parameter { name, subscript: None, operation: Operation::Value, ..**it });
        }
        _ => parts.push(Part::Bare(character.into())),
    }
}

impl Sequence {
    /// Reads `1..10`, `01..10..2` or `a..e`, and gives the number of values.
    fn read(text: &str) -> Option<(Self, u64)> {
        let (from, to, step) = match text.split("..").collect::<Vec<_>>()[..] {
            [from, to] => (from, to, 1),
            [from, to, step] => (from, to, step.parse::<i64>().ok()?.checked_abs()?.max(1)),
            _ => return None,
        };
        let is_padded = |it: &str| it.len() > 1 && it.trim_start_matches('-').starts_with('0');
        let (first, last, width) = match (from.as_bytes(), to.as_bytes()) {
            (&[first], &[last]) if first.is_ascii_alphabetic() && last.is_ascii_alphabetic() => {
                (i64::from(first), i64::from(last), None)
            }
            _ => {
                let width = if is_padded(from) || is_padded(to) {
                    from.len().max(to.len()).min(64)
                } else {
                    0
                };
                (from.parse().ok()?, to.parse().ok()?, Some(width))
            }
        };
        let count = (first.abs_diff(last) / step.unsigned_abs()).saturating_add(1);
        Some((Self { first, step: if last < first { -step } else { step }, width }, count))
    }

    fn nth(&self, index: u64) -> String {
        let value = self.first.wrapping_add(self.step.wrapping_mul(index as i64));
        match self.width {
            Some(width) => format!("{value:0width$}"),
            None => char::from(value as u8).into(),
        }
    }
}
