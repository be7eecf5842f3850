//! What the terminal has shown, so that it can be shown again after a jump in time.

use std::collections::VecDeque;
use std::rc::Rc;

const PAGE_BYTES: usize = 8192;
const PAGES_KEPT: usize = 128;

/// About the last megabyte, in pages that snapshots share. Lines end in a bare `\n`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Transcript {
    pages: VecDeque<Rc<Vec<u8>>>,
    length: u64,
    is_mid_line: bool,
}

impl Transcript {
    /// How many bytes have been written, forgotten ones included.
    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        // Pages break between lines, so that forgetting one cuts no character or colour in two.
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            match self.pages.back_mut() {
                Some(page)
                    if page.len() < PAGE_BYTES
                        || !page.ends_with(b"\n") && page.len() < 8 * PAGE_BYTES =>
                {
                    Rc::make_mut(page).extend(line);
                }
                _ => self.pages.push_back(Rc::new(line.to_vec())),
            }
        }
        self.pages.drain(..self.pages.len().saturating_sub(PAGES_KEPT));
        self.length += bytes.len() as u64;
        self.is_mid_line = ends_mid_line(bytes).unwrap_or(self.is_mid_line);
    }

    pub(crate) fn write_line(&mut self, line: &str) {
        self.write(format!("{line}\n").as_bytes());
    }

    /// Moves to the first column, as the prompt needs.
    pub(crate) fn end_line(&mut self) {
        if self.is_mid_line {
            self.write(b"\n");
        }
    }

    /// What is left of all that was written after the first `length` bytes.
    pub(crate) fn since(&self, length: u64) -> Vec<u8> {
        let newest_first = self.pages.iter().rev().flat_map(|page| page.iter().rev());
        let mut bytes: Vec<u8> = newest_first.zip(length..self.length).map(|it| *it.0).collect();
        bytes.reverse();
        bytes
    }
}

/// `None` if the bytes leave the cursor where it was.
fn ends_mid_line(mut bytes: &[u8]) -> Option<bool> {
    while let Some(escape) = bytes.iter().rposition(|&byte| byte == 0x1b) {
        match &bytes[escape + 1..] {
            [b'[', parameters @ .., command]
                if parameters.iter().all(|it| b"0123456789;?".contains(it)) =>
            {
                // Going home, or back from a full-screen program.
                if *command == b'H' || parameters == b"?1049" {
                    return Some(false);
                }
                bytes = &bytes[..escape];
            }
            _ => break,
        }
    }
    bytes.last().map(|&byte| byte != b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_ended_only_if_it_shows_something() {
        let cases =
            [("a", 1), ("a\n", 0), ("a\x1b[0m", 1), ("a\n\x1b[0m", 0), ("a\x1b[H\x1b[2J", 0)];
        for (text, added) in cases {
            let mut transcript = Transcript::default();
            transcript.write(text.as_bytes());
            transcript.end_line();
            assert_eq!(transcript.since(text.len() as u64).len(), added, "{text:?}");
        }
    }

    #[test]
    fn old_output_is_forgotten_in_whole_lines() {
        let mut transcript = Transcript::default();
        transcript.write("seven b\n".repeat(500_000).as_bytes());
        let kept = transcript.since(0);
        assert!(kept.len() <= PAGE_BYTES * PAGES_KEPT && kept.starts_with(b"seven b\n"));
    }
}
