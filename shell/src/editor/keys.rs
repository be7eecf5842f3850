//! Turning a terminal's bytes into keys.

use std::collections::VecDeque;

const ESCAPE: u8 = 0x1b;
const PASTE_END: &[u8] = b"\x1b[201~";

/// One key press, or one paste.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// Ctrl with a lower-case letter or a sign such as `_`.
    Control(char),
    /// Alt with a character; Backspace is `'\x7f'`.
    Alt(char),
    Enter,
    Tab,
    Backspace,
    Delete,
    Escape,
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    Home,
    End,
    PageUp,
    PageDown,
    Paste(String),
    /// An escape sequence that means nothing here.
    Unknown,
}

impl Key {
    /// Takes the first key off `input`, if all of its bytes have come.
    pub(crate) fn take_from(input: &mut VecDeque<u8>) -> Option<Self> {
        let (key, length) = decode(input.make_contiguous())?;
        input.drain(..length);
        Some(key)
    }
}

/// The first key, and the number of its bytes.
pub(super) fn decode(bytes: &[u8]) -> Option<(Key, usize)> {
    Some(match bytes {
        [] => return None,
        [b'\r', b'\n', ..] => (Key::Enter, 2),
        [b'\r' | b'\n', ..] => (Key::Enter, 1),
        [b'\t', ..] => (Key::Tab, 1),
        [0x7f | 0x08, ..] => (Key::Backspace, 1),
        [ESCAPE, b'[' | b'O', rest @ ..] => {
            let (key, length) = decode_sequence(rest)?;
            (key, 2 + length)
        }
        [ESCAPE, next @ 0x20..=0x7f, ..] => (Key::Alt(char::from(*next)), 2),
        [ESCAPE, ..] => (Key::Escape, 1),
        [control @ 0..0x20, ..] => {
            (Key::Control(char::from(control + 0x40).to_ascii_lowercase()), 1)
        }
        _ => return decode_character(bytes),
    })
}

fn decode_character(bytes: &[u8]) -> Option<(Key, usize)> {
    let start = &bytes[..bytes.len().min(4)];
    match start.utf8_chunks().next()?.valid().chars().next() {
        Some(character) => Some((Key::Char(character), character.len_utf8())),
        None => Some((Key::Unknown, str::from_utf8(start).err()?.error_len()?)),
    }
}

/// Reads what follows `ESC [` or `ESC O`.
fn decode_sequence(bytes: &[u8]) -> Option<(Key, usize)> {
    let last = bytes.iter().position(|byte| !(0x20..0x40).contains(byte))?;
    let (sequence, rest) = bytes.split_at(last + 1);
    let key = match sequence {
        b"200~" => {
            let end = rest.windows(PASTE_END.len()).position(|window| window == PASTE_END)?;
            let text = String::from_utf8_lossy(&rest[..end]).replace("\r\n", "\n");
            return Some((Key::Paste(text.replace('\r', "\n")), last + 1 + end + PASTE_END.len()));
        }
        b"A" => Key::Up,
        b"B" => Key::Down,
        b"C" => Key::Right,
        b"D" => Key::Left,
        b"1;5C" | b"1;3C" => Key::WordRight,
        b"1;5D" | b"1;3D" => Key::WordLeft,
        b"H" | b"1~" | b"7~" => Key::Home,
        b"F" | b"4~" | b"8~" => Key::End,
        b"3~" => Key::Delete,
        b"5~" => Key::PageUp,
        b"6~" => Key::PageDown,
        _ => Key::Unknown,
    };
    Some((key, sequence.len()))
}
