//! Drawing a prompt and a line that may wrap, and finding the cursor in it.

use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 8;

/// A cell, counted from where the prompt starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    row: usize,
    column: usize,
}

/// What is on the terminal.
#[derive(Clone, Debug, Default)]
pub(super) struct Screen {
    columns: usize,
    prompt: String,
    /// The text as it was drawn, and where in that the cursor stands.
    shown: String,
    cursor: usize,
    /// Set when a resize has cut or moved the drawn line: the cursor is at least this many rows
    /// below the line's start.
    rows_after_resize: Option<usize>,
}

/// `text` with control characters as `^C`, so that none acts on the terminal.
pub(super) fn visible(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '\n' => shown.push('\n'),
            '\t' => {
                let column = width(shown.rsplit('\n').next().unwrap_or_default());
                shown += &" ".repeat(TAB_STOP - column % TAB_STOP);
            }
            '\0'..='\x1f' | '\x7f' => shown.extend(['^', char::from(character as u8 ^ 0x40)]),
            _ if character.is_control() => shown.push(char::REPLACEMENT_CHARACTER),
            _ => shown.push(character),
        }
    }
    shown
}

pub(super) fn width(text: &str) -> usize {
    text.chars().filter_map(UnicodeWidthChar::width).sum()
}

/// A prompt without its colours.
fn uncoloured(prompt: &str) -> impl Iterator<Item = char> {
    let mut pieces = prompt.split('\x1b');
    let first = pieces.next();
    let rest =
        pieces.filter_map(|piece| Some(piece.split_once(|it: char| it.is_ascii_alphabetic())?.1));
    first.into_iter().chain(rest).flat_map(str::chars)
}

impl Screen {
    pub(super) fn new(columns: u16) -> Self {
        Self { columns: columns.into(), ..Self::default() }
    }

    /// Some terminals wrap the cursor's line anew. Others, xterm.js among them, keep its rows and
    /// cut them short. So the line is drawn again from the lower of the two rows where it may start:
    /// that can leave a piece of it behind, but never erases the output above it.
    pub(super) fn resize(&mut self, columns: u16) {
        let places = |it: &Self| [it.cursor_cell(it.cursor), it.cursor_cell(it.shown.len())];
        let before = places(self);
        self.columns = columns.into();
        let after = places(self);
        if before != after || self.rows_after_resize.is_some() {
            let rows = self.rows_after_resize.unwrap_or(before[0].row);
            self.rows_after_resize = Some(rows.min(after[0].row));
        }
    }

    pub(super) fn columns(&self) -> usize {
        self.columns.max(2)
    }

    /// Where the terminal's cursor is after the prompt and `length` bytes of the text. At the
    /// right edge it has not wrapped yet.
    fn cell_after(&self, length: usize) -> Cell {
        let place = |Cell { row, column }, character: char| match character.width().unwrap_or(0) {
            _ if character == '\n' => Cell { row: row + 1, column: 0 },
            width if column + width > self.columns() => Cell { row: row + 1, column: width },
            width => Cell { row, column: column + width },
        };
        uncoloured(&self.prompt).chain(self.shown[..length].chars()).fold(Cell::default(), place)
    }

    fn cursor_cell(&self, offset: usize) -> Cell {
        let cell = self.cell_after(offset);
        let next = self.shown[offset..].chars().next();
        match next.map_or(1, |it| it.width().unwrap_or(0)) {
            width if cell.column + width > self.columns() => Cell { row: cell.row + 1, column: 0 },
            _ => cell,
        }
    }

    /// Moves are relative, since a program's own prompt may stand before a line that it reads.
    fn travel(from: Cell, to: Cell, out: &mut String) {
        let steps = [
            (from.row.saturating_sub(to.row), 'A'),
            (to.row.saturating_sub(from.row), 'B'),
            (to.column.saturating_sub(from.column), 'C'),
            (from.column.saturating_sub(to.column), 'D'),
        ];
        for (count, direction) in steps.into_iter().filter(|step| step.0 > 0) {
            *out += &format!("\x1b[{count}{direction}");
        }
    }

    /// Brings the terminal up to date. Typing at the end sends just the new characters.
    pub(super) fn draw(&mut self, prompt: &str, text: &str, cursor: usize, out: &mut String) {
        if self.rows_after_resize.is_some() {
            self.wipe(out);
        }
        let (shown, cursor) = (visible(text), visible(&text[..cursor]).len());
        let is_at_end =
            self.cursor == self.shown.len() && self.cell_after(self.cursor).column < self.columns();
        let is_same = prompt == self.prompt && shown == self.shown;
        let from = if is_same {
            self.cursor
        } else {
            let added = match shown
                .strip_prefix(&self.shown)
                .filter(|_| is_at_end && prompt == self.prompt)
            {
                Some(added) => added.to_owned(),
                None => {
                    self.wipe(out);
                    format!("{prompt}{shown}")
                }
            };
            *out += &added.replace('\n', "\r\n");
            (self.prompt, self.shown) = (prompt.to_owned(), shown);
            if self.cell_after(self.shown.len()).column == self.columns() {
                // This makes the terminal wrap, so that the cursor has a row to stand in.
                *out += " \r";
            }
            self.shown.len()
        };
        Self::travel(self.cursor_cell(from), self.cursor_cell(cursor), out);
        self.cursor = cursor;
    }

    pub(super) fn wipe(&mut self, out: &mut String) {
        if let Some(row) = self.rows_after_resize {
            Self::travel(Cell { row, column: 0 }, Cell::default(), out);
            *out += "\r\x1b[J";
        } else if !self.prompt.is_empty() || !self.shown.is_empty() {
            Self::travel(self.cursor_cell(self.cursor), Cell::default(), out);
            *out += "\x1b[J";
        }
        self.forget();
    }

    /// Leaves the line as it stands, with the cursor at its end, and starts a new row.
    pub(super) fn finish(&mut self, mark: &str, out: &mut String) {
        let has_wrapped = self.cell_after(self.cursor).column == self.columns();
        if !has_wrapped || !mark.is_empty() {
            out.extend([mark, "\r\n"]);
        }
        self.forget();
    }

    pub(super) fn clear(&mut self, out: &mut String) {
        *out += "\x1b[H\x1b[2J";
        self.forget();
    }

    /// Takes the cursor to be where nothing has been drawn.
    pub(super) fn forget(&mut self) {
        *self = Self { columns: self.columns, ..Self::default() };
    }
}
