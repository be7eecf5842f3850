//! sed's input and output, which keep a missing last newline missing.

use std::collections::VecDeque;

use kdrill_shell::{Status, Stream};

use super::TOOL;
use crate::tool::{Call, opt};

/// The lines of some files. It reads ahead only when asked for the last line, so that sed streams.
pub(super) struct Input<'a> {
    call: &'a Call,
    names: VecDeque<&'a str>,
    stream: Option<Stream>,
    ahead: Option<Vec<u8>>,
    pub(super) end: char,
    pub(super) number: u64,
    /// Whether the present line had its newline.
    pub(super) terminated: bool,
}

impl<'a> Input<'a> {
    pub(super) fn new(call: &'a Call, names: &[&'a str]) -> Self {
        let (names, end) =
            (names.iter().copied().collect(), if call.has(opt!("z")) { '\0' } else { '\n' });
        Self { call, names, stream: None, ahead: None, end, number: 0, terminated: true }
    }

    pub(super) async fn is_at_end(&mut self) -> bool {
        while self.ahead.is_none() {
            if let Some(stream) = &self.stream {
                self.ahead = stream.read_until(self.end as u8).await;
            }
            if self.ahead.is_none() {
                let Some(name) = self.names.pop_front() else { return true };
                let opened = self.call.input(name);
                self.stream = self.call.check(format!("can't read {name}"), opened).await;
                if self.stream.is_none() {
                    self.call.exit_with(Status(2));
                }
            }
        }
        false
    }

    pub(super) async fn next(&mut self) -> Option<String> {
        self.is_at_end().await;
        let mut line = self.ahead.take()?;
        self.terminated = line.pop_if(|last| *last == self.end as u8).is_some();
        self.number += 1;
        Some(String::from_utf8_lossy(&line).into_owned())
    }
}

pub(super) struct Output {
    /// `None` collects the text, for `-i`.
    pub(super) stream: Option<Stream>,
    pub(super) collected: String,
    owed: Option<char>,
}

impl Output {
    pub(super) fn new(stream: Option<Stream>) -> Self {
        Self { stream, collected: String::new(), owed: None }
    }

    pub(super) async fn write(&mut self, text: &str) {
        let text = String::from_iter(self.owed.take()) + text;
        match &self.stream {
            Some(stream) => stream.write(text).await,
            None => self.collected += &text,
        }
    }

    pub(super) async fn write_line(&mut self, line: &str, input: &Input<'_>) {
        if input.terminated {
            self.write(&format!("{line}{}", input.end)).await;
        } else {
            self.write(line).await;
            self.owed = Some(input.end);
        }
    }
}
