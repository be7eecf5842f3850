//! What reaches a terminal may come from a stranger's link or file. It may set colours and move the
//! cursor, but it gets no control string through: those write the clipboard, make links and set titles.

use std::io::{self, Write};

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;
/// In UTF-8, the first byte of the C1 controls, which are one-character forms of escape sequences.
const C1_LEAD: u8 = 0xc2;

/// Passes bytes on to a terminal, without its control strings (OSC, DCS, SOS, PM and APC).
#[derive(Default)]
pub struct TerminalGuard<W> {
    pub(crate) terminal: W,
    state: State,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    /// The byte is held back until the next shows what it begins.
    Escape,
    C1Lead,
    ControlString,
}

impl<W> TerminalGuard<W> {
    pub fn new(terminal: W) -> Self {
        Self { terminal, state: State::Text }
    }
}

impl TerminalGuard<Vec<u8>> {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.state.filter(bytes, &mut self.terminal);
    }
}

impl<W: Write> Write for TerminalGuard<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = Vec::new();
        self.state.filter(bytes, &mut kept);
        self.terminal.write_all(&kept).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.terminal.flush()
    }
}

impl State {
    fn filter(&mut self, bytes: &[u8], kept: &mut Vec<u8>) {
        for &byte in bytes {
            let (passed, next): (&[u8], _) = match (*self, byte) {
                (_, ESCAPE) => (&[], Self::Escape),
                (Self::ControlString, BELL) => (&[], Self::Text),
                // A string that is never closed costs the rest of its line, and no more.
                (Self::ControlString, b'\r' | b'\n') => (&[byte], Self::Text),
                (Self::ControlString, _) => (&[], Self::ControlString),
                (_, C1_LEAD) => (&[], Self::C1Lead),
                (Self::Escape, b']' | b'P' | b'X' | b'^' | b'_') => (&[], Self::ControlString),
                (Self::Escape, b'\\') | (Self::C1Lead, 0x80..=0x9f) => (&[], Self::Text),
                (Self::Escape, b' '..=b'~') => (&[ESCAPE, byte], Self::Text),
                (Self::C1Lead, 0xa0..=0xbf) => (&[C1_LEAD, byte], Self::Text),
                _ => (&[byte], Self::Text),
            };
            kept.extend_from_slice(passed);
            *self = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A byte at a time, since a sequence may be cut anywhere.
    fn guarded(bytes: &[u8]) -> Vec<u8> {
        let mut guard = TerminalGuard::new(Vec::new());
        bytes.chunks(1).for_each(|byte| guard.write_all(byte).unwrap());
        guard.terminal
    }

    #[test]
    fn colours_and_text_pass() {
        let text = "\x1b[1;31m5 µs ] P\x1b[0m\x1bc\r\n".as_bytes();
        assert_eq!(guarded(text), text);
    }

    #[test]
    fn clipboard_writes_links_and_unclosed_strings_do_not() {
        let text = b"a\x1b]52;c;aGk=\x07b\x1b]8;;javascript:x\x1b\\c\x1bP$qm\nd";
        assert_eq!(guarded(text), b"abc\nd");
    }

    proptest! {
        #[test]
        fn nothing_that_begins_a_control_string_is_left(
            bytes in prop::collection::vec(prop::sample::select(b"\x1b\xc2\x9d\x90]P\\\0\x7f\x07\n["), 0..12),
        ) {
            for pair in guarded(&bytes).windows(2) {
                prop_assert!(pair[0] != ESCAPE || pair[1] == b'[');
                prop_assert!(pair[0] != C1_LEAD);
            }
        }
    }
}
