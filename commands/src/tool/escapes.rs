//! Backslash escapes in arguments.

use kdrill_shell::format::control_escape;

/// Takes one byte, or one escape such as `\n` or `\012`, off the front of `rest`.
pub(crate) fn escaped_byte(rest: &mut &[u8]) -> Option<u8> {
    let first = *rest.split_off_first()?;
    if first != b'\\' || rest.is_empty() {
        return Some(first);
    }
    let count = rest.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    if count > 0 {
        let digits = rest.split_off(..count)?;
        return Some(digits.iter().fold(0, |code, digit| code << 3 | (digit - b'0')));
    }
    let letter = *rest.split_off_first()?;
    Some(control_escape(letter.into()).map_or(letter, |control| control as u8))
}

pub(crate) fn unescape(text: &str) -> String {
    let mut rest = text.as_bytes();
    let bytes: Vec<_> = std::iter::from_fn(|| escaped_byte(&mut rest)).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
