//! The terminal's second screen, on which `watch` and `less` draw.

use crate::tool::Call;

pub(super) struct Screen<'a>(&'a Call);

impl<'a> Screen<'a> {
    /// Switches to it, if the output is a terminal.
    pub(super) async fn open(call: &'a Call) -> Option<Self> {
        call.stdout().is_terminal().then_some(())?;
        call.print("\x1b[?1049h").await;
        Some(Self(call))
    }

    /// Shows as many of the rows as fit.
    pub(super) async fn draw(&self, rows: &[String]) {
        let shown = &rows[..rows.len().min(self.0.terminal().rows.into())];
        self.0.print(format!("\x1b[H\x1b[J{}", shown.join("\n"))).await;
    }

    pub(super) async fn close(self) {
        self.0.print("\x1b[?1049l").await;
    }
}

/// Cuts text into rows of at most `width` characters, without tabs or control characters.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in text.lines() {
        let mut cells = Vec::new();
        for c in line.chars() {
            match c {
                '\t' => cells.resize((cells.len() / 8 + 1) * 8, ' '),
                _ if c.is_ascii_control() => cells.extend(['^', char::from(c as u8 ^ 0x40)]),
                _ => cells.push(c),
            }
        }
        rows.extend(cells.chunks(width.max(1)).map(String::from_iter));
        rows.extend(cells.is_empty().then(String::new));
    }
    rows
}
