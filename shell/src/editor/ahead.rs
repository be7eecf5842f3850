//! The keys that were typed while no line was being edited.

use std::iter;

use super::LineEditor;
use super::keys::{Key, decode};

/// Each whole key in `bytes`, with the offset at which it ends.
fn keys(bytes: &[u8]) -> impl Iterator<Item = (Key, usize)> {
    let mut end = 0;
    iter::from_fn(move || {
        let (key, length) = decode(&bytes[end..])?;
        end += length;
        Some((key, end))
    })
}

impl LineEditor {
    /// Drops the queued bytes up to the first Ctrl-C that is no part of a paste, if there is one.
    pub fn take_interrupt(&mut self) -> bool {
        let found = keys(self.typed.make_contiguous()).find(|(key, _)| *key == Key::Control('c'));
        found.map(|(_, end)| drop(self.typed.drain(..end))).is_some()
    }

    /// The bytes that wait for a line to be edited.
    pub fn queued(&self) -> Vec<u8> {
        self.typed.iter().copied().collect()
    }

    /// Roughly the lines that `bytes` will make: keys that move the cursor are left out. There is
    /// one more line than there are Enters.
    pub fn preview(bytes: &[u8]) -> Vec<String> {
        let (mut lines, mut line) = (Vec::new(), String::new());
        for (key, _) in keys(bytes) {
            match key {
                Key::Enter => lines.push(std::mem::take(&mut line)),
                Key::Char(character) => line.push(character),
                Key::Paste(text) => line += text.trim_end_matches('\n'),
                Key::Backspace => drop(line.pop()),
                Key::Control('u') => line.clear(),
                _ => {}
            }
        }
        lines.push(line);
        lines
    }

    /// What has been typed of the command or line that is being edited.
    pub fn unfinished(&self) -> String {
        format!("{}{}", self.line.entered, self.line.buffer.text())
    }
}
