//! Expansion. A word becomes [`Piece`]s, which remember what was quoted, and these become fields,
//! one text, or a pattern.

mod braces;
mod fields;
mod glob;
mod operation;
mod parameter;

use std::rc::Rc;

use super::options::Flag;
use super::{Interpreter, Run, Unwind};
use crate::fs::{HOME, USER};
use crate::os::{End, Placement};
use crate::syntax::ast::{CommandKind, List, Operator, Part, RedirectKind, Word};
use crate::syntax::escape::escaped;
use crate::{LocalFuture, Status, limits};

/// The descriptors from which `<(...)` takes the highest that is free.
const SUBSTITUTION_DESCRIPTORS: std::ops::RangeInclusive<u32> = 10..=63;

#[derive(Clone, Debug)]
enum Piece {
    /// Written without quotes: it may glob, but is not split.
    Bare(Rc<str>),
    Quoted(Rc<str>),
    /// From an unquoted expansion: it is split, and may glob.
    Loose(Rc<str>),
    /// Between two elements of `$@` or of an array.
    Gap,
}

impl Piece {
    fn expanded(text: impl Into<Rc<str>>, is_quoted: bool) -> Self {
        if is_quoted { Self::Quoted(text.into()) } else { Self::Loose(text.into()) }
    }

    fn text(&self) -> &str {
        match self {
            Self::Bare(text) | Self::Quoted(text) | Self::Loose(text) => text,
            Self::Gap => " ",
        }
    }
}

/// How much has been expanded so far.
#[derive(Default)]
pub(super) struct Size {
    words: usize,
    bytes: usize,
}

impl Size {
    pub(super) fn add(&mut self, words: usize, bytes: usize) -> Run<()> {
        self.words = self.words.saturating_add(words);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.words > limits::WORDS || self.bytes > limits::VALUE_SIZE {
            let (words, mebibytes) = (limits::WORDS, limits::VALUE_SIZE >> 20);
            let message =
                format!("expansion is larger than the limit of {words} words or {mebibytes} MiB");
            return Err(Unwind::Excess(message));
        }
        Ok(())
    }
}

/// Where `~` stands for the home directory.
#[derive(Clone, Copy, PartialEq)]
enum Tilde {
    AtStart,
    /// As in `PATH=~/bin:~/tools`.
    AfterColons,
}

impl Interpreter {
    /// All expansions, splitting and globbing included.
    pub(super) async fn expand_words(
        &mut self,
        words: impl IntoIterator<Item = &Word>,
    ) -> Run<Vec<String>> {
        let (mut expanded, mut size) = (Vec::new(), Size::default());
        for word in words {
            expanded.extend(self.expand_word(word, &mut size).await?);
        }
        Ok(expanded)
    }

    pub(super) async fn expand_word(&mut self, word: &Word, size: &mut Size) -> Run<Vec<String>> {
        if let Some(text) =
            word.plain().filter(|text| !text.contains(['{', '~', '*', '?', '[', '(']))
        {
            return Ok(vec![text.to_owned()]);
        }
        let mut words = Vec::new();
        for parts in braces::expand(&word.parts)?.iter() {
            let pieces = self.pieces(&parts, Tilde::AtStart).await?;
            for field in fields::split(&pieces, &self.separators())? {
                let paths = match field.pattern.filter(|_| !self.is_on(Flag::NoGlob)) {
                    Some(pattern) => self.glob(&pattern).await?,
                    None => None,
                };
                for word in paths.unwrap_or_else(|| vec![field.text]) {
                    size.add(1, word.len())?;
                    words.push(word);
                }
            }
            self.kernel.work(1).await;
        }
        Ok(words)
    }

    /// Without splitting or globbing.
    pub(super) async fn expand_text(&mut self, word: &Word) -> Run<String> {
        Ok(self.pieces(&word.parts, Tilde::AtStart).await?.iter().map(Piece::text).collect())
    }

    /// The right side of an assignment.
    pub(super) async fn expand_value(&mut self, word: &Word) -> Run<String> {
        Ok(self.pieces(&word.parts, Tilde::AfterColons).await?.iter().map(Piece::text).collect())
    }

    pub(super) async fn expand_pattern(&mut self, word: &Word) -> Run<String> {
        self.expand_escaping(word, fields::PATTERN_SIGNS).await
    }

    pub(super) async fn expand_regex(&mut self, word: &Word) -> Run<String> {
        self.expand_escaping(word, r"\.[]()*+?{}|^$").await
    }

    /// As text in which the quoted ones among `signs` have a backslash.
    async fn expand_escaping(&mut self, word: &Word, signs: &str) -> Run<String> {
        let escape = |piece: &Piece| match piece {
            Piece::Quoted(text) => escaped(text, |character| signs.contains(character)),
            other => other.text().to_owned(),
        };
        Ok(self.pieces(&word.parts, Tilde::AtStart).await?.iter().map(escape).collect())
    }

    async fn pieces(&mut self, parts: &[Part], tilde: Tilde) -> Run<Vec<Piece>> {
        let mut pieces = Vec::new();
        self.add_parts(parts, false, tilde, &mut pieces).await?;
        Ok(pieces)
    }

    fn add_parts<'a>(
        &'a mut self,
        parts: &'a [Part],
        is_quoted: bool,
        tilde: Tilde,
        pieces: &'a mut Vec<Piece>,
    ) -> LocalFuture<'a, Run<()>> {
        Box::pin(async move {
            let mut size = Size::default();
            for (index, part) in parts.iter().enumerate() {
                let before = pieces.len();
                match part {
                    Part::Bare(text) => {
                        self.add_bare(text, index == 0, index + 1 == parts.len(), tilde, pieces)
                    }
                    Part::Quoted(text) => pieces.push(Piece::Quoted(text.as_str().into())),
                    Part::DoubleQuoted(inner) if inner.is_empty() => {
                        pieces.push(Piece::Quoted("".into()))
                    }
                    Part::DoubleQuoted(inner) => self.add_parts(inner, true, tilde, pieces).await?,
                    Part::Parameter(it) => {
                        Box::pin(self.add_parameter(it, is_quoted, pieces)).await?
                    }
                    Part::Command(list) => {
                        pieces.push(Piece::expanded(
                            Box::pin(self.substitute(list)).await,
                            is_quoted,
                        ));
                    }
                    Part::Arithmetic(expression) => {
                        let value = self.expand_number(expression).await?;
                        pieces.push(Piece::expanded(value.to_string(), is_quoted));
                    }
                    Part::Process { reads, body } => {
                        pieces.push(Piece::Quoted(self.substitute_process(*reads, body)?.into()));
                    }
                    Part::Bad(text) => {
                        return Err(Unwind::Error(format!("{text}: bad substitution")));
                    }
                }
                let added = &pieces[before..];
                size.add(added.len() / 2, added.iter().map(|piece| piece.text().len()).sum())?;
            }
            self.kernel.charge((size.words + size.bytes / 64) as u64);
            Ok(())
        })
    }

    async fn expand_number(&mut self, expression: &Word) -> Run<i64> {
        let text = self.expand_text(expression).await?;
        self.evaluate(&text)
    }

    fn add_bare(
        &self,
        text: &str,
        is_first: bool,
        is_last: bool,
        tilde: Tilde,
        pieces: &mut Vec<Piece>,
    ) {
        let is_separator = |character| character == ':' && tilde == Tilde::AfterColons;
        for (index, segment) in text.split_inclusive(is_separator).enumerate() {
            let end =
                segment.find(|c| c == '/' || is_separator(c)).or(is_last.then_some(segment.len()));
            let home =
                end.filter(|_| is_first || index > 0).and_then(|end| self.home(&segment[..end]));
            let rest = &segment[end.filter(|_| home.is_some()).unwrap_or(0)..];
            pieces.extend(home.map(Piece::Quoted));
            pieces.push(Piece::Bare(rest.into()));
        }
    }

    fn home(&self, prefix: &str) -> Option<Rc<str>> {
        match prefix.strip_prefix('~')? {
            "" => self.session.text_of("HOME").or_else(|| Some(HOME.into())),
            "+" => self.session.text_of("PWD"),
            "-" => self.session.text_of("OLDPWD"),
            user => (user == USER).then(|| HOME.into()),
        }
    }

    /// `$(...)`
    async fn substitute(&mut self, list: &List) -> String {
        let (reader, writer) = End::pipe();
        let mut subshell = self.subshell();
        subshell.session.descriptors.insert(1, writer);
        subshell.at.substitutions += 1;
        if !self.is_on(Flag::InheritErrExit) {
            subshell.session.options.set(Flag::ErrExit, false);
        }
        let list = list.clone();
        let child = subshell.spawn(Placement::Foreground, false, |shell| {
            Box::pin(async move { shell.run_substituted(&list).await })
        });
        let mut text = self.kernel.stream(reader).read_to_string().await;
        self.session.status = *self.substituted.insert(child.wait().await);
        text.retain(|character| character != '\0');
        text.truncate(text.trim_end_matches('\n').len());
        text
    }

    /// Runs a list, of which `< file` alone stands for the file's contents.
    async fn run_substituted(&mut self, list: &List) -> Run {
        if let [statement] = &list[..]
            && let ([command], []) = (&statement.first.commands[..], &statement.rest[..])
            && let (CommandKind::Simple(simple), [redirect]) =
                (&command.kind, &command.redirects[..])
            && simple.arguments.is_empty()
            && matches!(redirect.kind, RedirectKind::To(Operator::Read, _))
        {
            let opened = self.redirect(&command.redirects).await.map(Status::success_if);
            if matches!(opened, Ok(Status::SUCCESS)) {
                self.print(self.stream(0).read_to_end().await).await;
            }
            return self.report(opened).await;
        }
        self.run_list(list).await
    }

    /// `<(...)` or `>(...)`: starts the list, and gives the path of its pipe.
    fn substitute_process(&mut self, reads: bool, body: &List) -> Run<String> {
        let number = (SUBSTITUTION_DESCRIPTORS.rev())
            .find(|number| !self.session.descriptors.contains_key(number))
            .ok_or_else(|| Unwind::Error("too many process substitutions".to_owned()))?;
        let (reader, writer) = End::pipe();
        let (theirs, ours) = if reads { ((0, reader), writer) } else { ((1, writer), reader) };
        let mut subshell = self.subshell();
        subshell.session.descriptors.extend([theirs]);
        subshell.at.substitutions += 1;
        // A reader may outlive the command, as after `exec > >(tee log)`, and ends with its input.
        let placement = if reads { Placement::Background } else { Placement::Foreground };
        self.session.jobs.remember(&subshell.spawn_list(body, placement));
        self.displace(number, Some(ours));
        Ok(format!("/dev/fd/{number}"))
    }
}
