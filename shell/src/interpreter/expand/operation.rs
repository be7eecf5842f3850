//! What `${...}` can do to a value: trim, replace, slice, and change its case.

use std::rc::Rc;

use super::parameter::Selection;
use super::{Interpreter, Run, Size, Unwind};
use crate::Pattern;
use crate::interpreter::variables::Key;
use crate::syntax::ast::{Operation, Parameter, Scope, Side};
use crate::syntax::escape::{Dialect, always_quoted, unescape_text};

impl Selection {
    fn texts_mut(&mut self) -> Vec<&mut Rc<str>> {
        match self {
            Self::One(text) => text.iter_mut().collect(),
            Self::Many { items, .. } => items.iter_mut().map(|(_, text)| text).collect(),
        }
    }

    fn map(mut self, change: impl Fn(&str) -> String) -> Self {
        self.texts_mut().into_iter().for_each(|text| *text = change(text).into());
        self
    }
}

impl Interpreter {
    pub(super) async fn operate(
        &mut self,
        parameter: &Parameter,
        mut selection: Selection,
    ) -> Run<Selection> {
        Ok(match &parameter.operation {
            Operation::Length => {
                let length = match &selection {
                    Selection::One(text) => text.as_ref().map_or(0, |text| text.chars().count()),
                    Selection::Many { items, .. } => items.len(),
                };
                Selection::One(Some(length.to_string().into()))
            }
            Operation::Trim { side, is_greedy, pattern } => {
                let pattern = Pattern::new(&self.expand_pattern(pattern).await?);
                selection.map(|text| {
                    without(&pattern, text, *side, *is_greedy).unwrap_or(text).to_owned()
                })
            }
            Operation::Replace { scope, pattern, replacement } => {
                let pattern = Pattern::new(&self.expand_pattern(pattern).await?);
                let (template, mut size) =
                    (self.expand_escaping(replacement, r"\&").await?, Size::default());
                for text in selection.texts_mut() {
                    *text =
                        self.replace(text, &pattern, *scope, &template, &mut size).await?.into();
                }
                selection
            }
            Operation::Slice { offset, length } => {
                let offset = self.expand_number(offset).await?;
                let length = match length {
                    Some(length) => Some(self.expand_number(length).await?),
                    None => None,
                };
                if let (Selection::Many { items, .. }, "@" | "*") =
                    (&mut selection, &*parameter.name)
                {
                    let texts = [self.session.name.clone()]
                        .into_iter()
                        .chain(items.drain(..).map(|it| it.1));
                    *items = (0..).map(Key::Index).zip(texts).collect();
                }
                slice(selection, offset, length)?
            }
            Operation::ChangeCase { to_upper, only_first, pattern } => {
                let pattern = self.expand_pattern(pattern).await?;
                let pattern = Pattern::new(if pattern.is_empty() { "?" } else { &pattern });
                let change = |(index, character): (usize, char)| match character.to_string() {
                    kept if (*only_first && index > 0) || !pattern.matches(&kept) => kept,
                    changed if *to_upper => changed.to_uppercase(),
                    changed => changed.to_lowercase(),
                };
                selection.map(|text| text.char_indices().map(change).collect())
            }
            Operation::Quote => selection.map(always_quoted),
            Operation::Unescape => selection.map(|text| unescape_text(text, Dialect::Quotes)),
            _ => selection,
        })
    }

    async fn replace(
        &self,
        text: &str,
        pattern: &Pattern,
        scope: Scope,
        template: &str,
        size: &mut Size,
    ) -> Run<String> {
        if let Scope::At(side) = scope {
            return Ok(match (without(pattern, text, side, true), side) {
                (None, _) => text.to_owned(),
                (Some(rest), Side::Start) => {
                    fill(template, &text[..text.len() - rest.len()], size)? + rest
                }
                (Some(rest), Side::End) => {
                    rest.to_owned() + &fill(template, &text[rest.len()..], size)?
                }
            });
        }
        let (mut replaced, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let lengths = pattern.prefix_lengths(rest);
            self.kernel.work(1).await;
            let length = lengths.last().copied().filter(|&length| length > 0);
            match length {
                Some(length) => replaced += &fill(template, &rest[..length], size)?,
                None => replaced.push(next),
            }
            rest = &rest[length.unwrap_or(next.len_utf8())..];
            if length.is_some() && scope == Scope::First {
                break;
            }
        }
        Ok(replaced + rest)
    }
}

/// `text` without the end that matches, if one does.
fn without<'t>(pattern: &Pattern, text: &'t str, side: Side, is_greedy: bool) -> Option<&'t str> {
    let pick =
        |lengths: Vec<usize>| if is_greedy { lengths.last() } else { lengths.first() }.copied();
    match side {
        Side::Start => pick(pattern.prefix_lengths(text)).map(|length| &text[length..]),
        Side::End => pick(pattern.suffix_lengths(text)).map(|length| &text[..text.len() - length]),
    }
}

/// The replacement, in which an unescaped `&` stands for what `matched`.
fn fill(template: &str, matched: &str, size: &mut Size) -> Run<String> {
    let (mut filled, mut characters) = (String::new(), template.chars().peekable());
    while let Some(character) = characters.next() {
        let before = filled.len();
        match character {
            '&' => filled += matched,
            '\\' => filled.push(characters.next_if(|it| matches!(it, '&' | '\\')).unwrap_or('\\')),
            _ => filled.push(character),
        }
        size.add(0, filled.len() - before)?;
    }
    Ok(filled)
}

/// A negative offset counts from the end, and so does a negative length in a text.
fn slice(selection: Selection, offset: i64, length: Option<i64>) -> Run<Selection> {
    let negative = || Unwind::Error(format!("{}: substring expression < 0", length.unwrap_or(0)));
    let start_within = |end: i64| {
        Some(if offset < 0 { offset + end } else { offset }).filter(|it| (0..=end).contains(it))
    };
    let count = |length: i64| {
        Ok(usize::try_from(u64::try_from(length).map_err(|_| negative())?).unwrap_or(usize::MAX))
    };
    Ok(match selection {
        Selection::One(text) => {
            let text = text.unwrap_or_default();
            let end = text.chars().count() as i64;
            let Some(start) = start_within(end) else { return Ok(Selection::One(None)) };
            let length = length.map_or(end, |it| {
                if it < 0 { end.saturating_add(it).saturating_sub(start) } else { it }
            });
            Selection::One(Some(
                text.chars().skip(start as usize).take(count(length)?).collect::<String>().into(),
            ))
        }
        Selection::Many { items, joined } => {
            let index = |position: usize, key: &Key| {
                if let Key::Index(index) = key { *index } else { position as i64 }
            };
            let end =
                items.last().map_or(0, |(key, _)| index(items.len() - 1, key).saturating_add(1));
            let start = start_within(end).unwrap_or(end);
            let kept = items
                .into_iter()
                .enumerate()
                .filter(|(position, it)| index(*position, &it.0) >= start);
            let items =
                kept.map(|(_, item)| item).take(count(length.unwrap_or(i64::MAX))?).collect();
            Selection::Many { items, joined }
        }
    })
}
