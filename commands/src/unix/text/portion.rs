//! What `head` and `tail` share: counts of lines or bytes, and headers between files.

use std::collections::VecDeque;

use kdrill_shell::Stream;

use super::{head, tail};
use crate::tool::numbers::parse_size;
use crate::tool::{Call, Name, Outcome, opt, within_limit};

const LINES: Name = opt!("n" in head::TOOL, tail::TOOL);
const BYTES: Name = opt!("c" in head::TOOL, tail::TOOL);
const NUMBER: Name = opt!("#" in head::TOOL, tail::TOOL);
const QUIET: Name = opt!("q" in head::TOOL, tail::TOOL);
const VERBOSE: Name = opt!("v" in head::TOOL, tail::TOOL);

/// The value of `-n` or `-c`.
#[derive(Clone, Copy)]
pub(super) struct Portion {
    pub(super) count: u64,
    pub(super) sign: Option<char>,
    bytes: bool,
}

impl Portion {
    pub(super) fn of(call: &Call) -> Outcome<Self> {
        let option = call.last_of(&[LINES, BYTES, NUMBER]);
        let text = option.and_then(|name| call.value(name)).unwrap_or("10");
        let bytes = option == Some(BYTES);
        let unit = if bytes { "bytes" } else { "lines" };
        let count = parse_size(text.strip_prefix(['+', '-']).unwrap_or(text).trim_start())
            .ok_or(format!("invalid number of {unit}: ‘{text}’"))?;
        Ok(Self { count, sign: text.chars().next().filter(|c| "+-".contains(*c)), bytes })
    }

    /// Reads one line, or up to `most` bytes, and gives how many units that was.
    async fn read(self, input: &Stream, most: u64) -> Option<(Vec<u8>, u64)> {
        if self.bytes {
            let piece = input.read_at_most(most.min(1 << 16) as usize).await?;
            let count = piece.len() as u64;
            Some((piece, count))
        } else {
            Some((input.read_until(b'\n').await?, 1))
        }
    }

    /// Takes the first units off `input`, and passes them to `out` if there is one.
    pub(super) async fn take_first(self, input: &Stream, out: Option<&Stream>) {
        let mut left = self.count;
        while left > 0
            && let Some((piece, count)) = self.read(input, left).await
        {
            left -= count;
            if let Some(out) = out {
                out.write(piece).await;
            }
        }
    }

    /// Gives the last units of `input`, and passes what comes before to `out` if there is one.
    pub(super) async fn keep_last(
        self,
        call: &Call,
        input: &Stream,
        out: Option<&Stream>,
    ) -> Outcome<Vec<u8>> {
        let (mut kept, mut units) = (VecDeque::new(), 0);
        while let Some((piece, count)) = self.read(input, u64::MAX).await {
            kept.extend(piece);
            let excess = (units + count).saturating_sub(self.count);
            units = units + count - excess;
            let length = match self.bytes || excess == 0 {
                true => excess as usize,
                false => kept.iter().position(|b| *b == b'\n').map_or(kept.len(), |end| end + 1),
            };
            let passed: Vec<_> = kept.drain(..length).collect();
            if let Some(out) = out {
                out.write(passed).await;
            }
            within_limit(kept.len())?;
            call.hold(2 * kept.len() as u64).await;
        }
        Ok(kept.into())
    }
}

/// Prints `==> name <==` when the output changes to another of several files.
pub(super) struct Headers<'a> {
    call: &'a Call,
    wanted: bool,
    shown: Option<&'a str>,
}

impl<'a> Headers<'a> {
    pub(super) fn new(call: &'a Call, files: usize) -> Self {
        let wanted = call.last_of(&[QUIET, VERBOSE]).map_or(files > 1, |option| option == VERBOSE);
        Self { call, wanted, shown: None }
    }

    pub(super) async fn open(&mut self, name: &'a str) -> Option<Stream> {
        let what = format!("cannot open '{name}' for reading");
        let input = self.call.check(what, self.call.input(name)).await?;
        self.show(name).await;
        Some(input)
    }

    pub(super) async fn show(&mut self, name: &'a str) {
        if self.wanted && self.shown != Some(name) {
            let gap = if self.shown.replace(name).is_some() { "\n" } else { "" };
            let name = if name == "-" { "standard input" } else { name };
            self.call.println(format!("{gap}==> {name} <==")).await;
        }
    }
}
