//! `$name` and `${...}`: which values are meant, and what becomes of missing ones.

use std::rc::Rc;

use super::{Flag, Interpreter, Piece, Run, Tilde, Unwind};
use crate::interpreter::assign::split_subscript;
use crate::interpreter::variables::Key;
use crate::syntax::ast::{Missing, Operation, Parameter, Subscript, Word};
use crate::syntax::is_name;

/// What a parameter stands for.
pub(super) enum Selection {
    One(Option<Rc<str>>),
    /// `$@` or `${array[@]}`; with `*` they are `joined`.
    Many {
        items: Vec<(Key, Rc<str>)>,
        joined: bool,
    },
}

impl Selection {
    fn list(texts: impl Iterator<Item = String>, joined: bool) -> Self {
        Self::Many { items: (0..).map(Key::Index).zip(texts.map(Rc::from)).collect(), joined }
    }

    fn is_missing(&self, or_empty: bool) -> bool {
        match self {
            Self::One(value) => value.as_ref().is_none_or(|text| or_empty && text.is_empty()),
            Self::Many { items, .. } => match &items[..] {
                [(_, only)] => or_empty && only.is_empty(),
                items => items.is_empty(),
            },
        }
    }
}

impl Interpreter {
    pub(super) async fn add_parameter(
        &mut self,
        parameter: &Parameter,
        is_quoted: bool,
        pieces: &mut Vec<Piece>,
    ) -> Run<()> {
        let mut target = match &parameter.subscript {
            None => parameter.name.clone(),
            Some(Subscript::All { joined }) => {
                format!("{}[{}]", parameter.name, if *joined { '*' } else { '@' })
            }
            Some(Subscript::One(word)) => {
                format!("{}[{}]", parameter.name, self.expand_text(word).await?)
            }
        };
        if let Some(answer) = self.describe(parameter) {
            self.add_selection(answer, is_quoted, pieces);
            return Ok(());
        }
        if parameter.is_indirect {
            let Selection::One(Some(name)) = self.select(&target)? else {
                return Err(Unwind::Error(format!("{target}: invalid indirect expansion")));
            };
            target = name.to_string();
        }
        let mut selection = self.select(&target)?;
        if let Operation::IfMissing { action, or_empty, word } = &parameter.operation {
            match (action, selection.is_missing(*or_empty)) {
                (Missing::Default, true) | (Missing::Alternative, false) => {
                    return self.add_fallback(word, is_quoted, pieces).await;
                }
                (Missing::Assign, true) => selection = self.assign_default(&target, word).await?,
                (Missing::Fail, true) => {
                    return Err(self.missing_error(&target, *or_empty, word).await?);
                }
                _ => {}
            }
        } else if matches!(selection, Selection::One(None)) && self.is_on(Flag::NoUnset) {
            let sign = if is_name(split_subscript(&target).0) { "" } else { "$" };
            return Err(Unwind::Fatal(format!("{sign}{target}: unbound variable")));
        }
        if !matches!(parameter.operation, Operation::Value) {
            selection = Box::pin(self.operate(parameter, selection)).await?;
        }
        self.add_selection(selection, is_quoted, pieces);
        Ok(())
    }

    /// The forms that tell about variables and do not read their values.
    fn describe(&self, parameter: &Parameter) -> Option<Selection> {
        let Parameter { name, subscript, operation, is_indirect, .. } = parameter;
        let variables = &self.session.variables;
        Some(match (operation, subscript) {
            (Operation::Names { joined }, _) => {
                let names = variables.visible().into_keys().filter(|it| it.starts_with(name));
                Selection::list(names.map(String::from), *joined)
            }
            (Operation::Keys, Some(Subscript::All { joined })) => {
                let array = self.lookup(name).into_array();
                Selection::list(array.elements().keys().map(Key::to_string), *joined)
            }
            (Operation::Length, Some(Subscript::All { .. })) => Selection::One(Some(
                self.lookup(name).into_array().elements().len().to_string().into(),
            )),
            (Operation::Value, None) if *is_indirect && variables.resolve(name) != name => {
                Selection::One(Some(variables.resolve(name).into()))
            }
            _ => return None,
        })
    }

    fn select(&mut self, target: &str) -> Run<Selection> {
        Ok(match split_subscript(target) {
            (name @ ("@" | "*"), None) | (name, Some("@" | "*")) => {
                let array = self.lookup(name).into_array();
                let items =
                    array.elements().iter().map(|(key, it)| (key.clone(), it.clone())).collect();
                Selection::Many { items, joined: target.ends_with('*') || target.ends_with("[*]") }
            }
            (name, Some(subscript)) => match self.key(name, subscript) {
                // Reading before the start of an array gives nothing.
                Err(_) if subscript.trim().parse::<i64>().is_ok_and(i64::is_negative) => {
                    Selection::One(None)
                }
                key => Selection::One(self.lookup(name).get(Some(&key?))),
            },
            (name, None) => Selection::One(self.lookup(name).get(None)),
        })
    }

    fn add_selection(&self, selection: Selection, is_quoted: bool, pieces: &mut Vec<Piece>) {
        match selection {
            Selection::One(text) => {
                pieces.push(Piece::expanded(text.unwrap_or_default(), is_quoted))
            }
            Selection::Many { items, joined: true } if is_quoted => {
                let separator: String = self.separators().chars().take(1).collect();
                let texts: Vec<_> = items.iter().map(|(_, text)| &**text).collect();
                pieces.push(Piece::Quoted(texts.join(&separator).into()));
            }
            Selection::Many { items, .. } => {
                let items = items.into_iter().map(|(_, text)| Piece::expanded(text, is_quoted));
                pieces.extend(items.flat_map(|piece| [Piece::Gap, piece]).skip(1));
            }
        }
    }

    /// The word in `${name:-word}`, whose plain text is split like any expansion.
    async fn add_fallback(
        &mut self,
        word: &Word,
        is_quoted: bool,
        pieces: &mut Vec<Piece>,
    ) -> Run<()> {
        let mut added = Vec::new();
        self.add_parts(&word.parts, is_quoted, Tilde::AtStart, &mut added).await?;
        pieces.extend(is_quoted.then(|| Piece::Quoted("".into())));
        pieces.extend(added.into_iter().map(|piece| match piece {
            Piece::Bare(text) => Piece::Loose(text),
            other => other,
        }));
        Ok(())
    }

    async fn assign_default(&mut self, target: &str, word: &Word) -> Run<Selection> {
        if !is_name(split_subscript(target).0) {
            return Err(Unwind::Error(format!("${target}: cannot assign in this way")));
        }
        let (text, place) = (self.expand_text(word).await?, self.place(target)?);
        self.store(&place, &text, false)?;
        Ok(Selection::One(self.fetch(&place)))
    }

    async fn missing_error(&mut self, target: &str, or_empty: bool, word: &Word) -> Run<Unwind> {
        let reason = match self.expand_text(word).await? {
            given if !given.is_empty() => given,
            _ => format!("parameter {}not set", if or_empty { "null or " } else { "" }),
        };
        Ok(Unwind::Fatal(format!("{target}: {reason}")))
    }
}
