//! The line editor: terminal bytes in, bytes to draw and finished lines out.

mod ahead;
mod buffer;
mod completion;
mod keys;
mod recall;
mod screen;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use buffer::Buffer;
pub use keys::Key;
use recall::{Recall, Search};
use screen::Screen;

/// What the editor asks of the shell. [`crate::Shell`] implements it.
pub trait Assist {
    /// Earlier commands, oldest first.
    fn history(&self) -> Rc<Vec<Rc<str>>>;

    /// What Tab offers at the end of `line`.
    fn complete(&self, line: &str) -> Completion;

    /// Whether Enter should run `text`, or start another line of it.
    fn is_complete(&self, text: &str) -> bool;
}

/// The words that could replace the end of a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// Where in the line the replaced part starts.
    pub start: usize,
    /// Sorted, and quoted as they are to be inserted.
    pub candidates: Vec<String>,
}

/// How the editing of a line ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edited {
    /// Enter. There is no final newline, but a command may span several lines.
    Line(String),
    /// Ctrl-C.
    Interrupt,
    /// Ctrl-D on an empty line.
    EndOfInput,
}

/// The prompt for the further lines of an unfinished command.
const CONTINUATION: &str = "> ";

/// What the key before this one did, where that changes what this one does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Previous {
    #[default]
    Other,
    Typed,
    Killed,
    /// Tab listed the candidates.
    Listed,
    /// Alt-. put in this many bytes, from so many commands back.
    LastWord {
        length: usize,
        age: usize,
    },
}

/// Edits one line at a time. What it draws goes to a terminal in raw mode, so it has `\r\n`.
#[derive(Clone, Debug, Default)]
pub struct LineEditor {
    screen: Screen,
    typed: VecDeque<u8>,
    killed: String,
    line: Line,
}

/// All that is forgotten when a line ends.
#[derive(Clone, Debug, Default)]
struct Line {
    /// `None` for a line that a program reads.
    prompt: Option<String>,
    /// The lines of an unfinished command that have been entered, each with its newline.
    entered: String,
    buffer: Buffer,
    undo: Vec<Buffer>,
    recall: Recall,
    search: Option<Search>,
    previous: Previous,
}

impl LineEditor {
    pub fn new(columns: u16) -> Self {
        Self { screen: Screen::new(columns), ..Self::default() }
    }

    pub fn resize(&mut self, columns: u16) {
        self.screen.resize(columns);
    }

    /// Queues bytes from the terminal. They wait there while no line is being edited.
    pub fn push(&mut self, bytes: &[u8]) {
        self.typed.extend(bytes);
    }

    /// Takes the queued bytes away.
    pub fn take_typed(&mut self) -> Vec<u8> {
        mem::take(&mut self.typed).into()
    }

    /// Takes the bytes of the next whole key, and leaves the rest for whoever reads after that.
    pub fn take_key(&mut self) -> Option<Vec<u8>> {
        let length = keys::decode(self.typed.make_contiguous())?.1;
        Some(self.typed.drain(..length).collect())
    }

    /// Starts on a command and draws `prompt`. The cursor must be in the first column.
    pub fn begin_command(&mut self, prompt: &str, screen: &mut String) {
        self.line = Line { prompt: Some(prompt.to_owned()), ..Line::default() };
        self.screen.forget();
        self.show(screen);
    }

    /// Starts on a line for a program to read: no prompt, history or completion.
    pub fn begin_data(&mut self) {
        self.line = Line::default();
        self.screen.forget();
    }

    /// Wipes the prompt and line, so that other output can take their place.
    pub fn hide(&mut self, screen: &mut String) {
        self.screen.wipe(screen);
    }

    /// Draws the prompt and line again after [`Self::hide`].
    pub fn show(&mut self, screen: &mut String) {
        let Line { prompt, entered, buffer, search, .. } = &self.line;
        let prompt = match (search, prompt) {
            (Some(search), _) => &search.prompt(),
            (None, Some(_)) if !entered.is_empty() => CONTINUATION,
            (None, prompt) => prompt.as_deref().unwrap_or_default(),
        };
        self.screen.draw(prompt, buffer.text(), buffer.cursor(), screen);
    }

    /// Replaces the line being edited, as a chip does.
    pub fn set_line(&mut self, text: &str, screen: &mut String) {
        let prompt = self.line.prompt.take();
        self.line = Line { prompt, buffer: Buffer::of(text), ..Line::default() };
        self.show(screen);
    }

    /// Works through the queued bytes until they run out or the line ends. After an end, begin
    /// another line before polling again.
    pub fn poll(&mut self, assist: &dyn Assist, screen: &mut String) -> Option<Edited> {
        let mut has_changed = false;
        while let Some(key) = Key::take_from(&mut self.typed) {
            has_changed = true;
            if let Some(key) = self.search(key, assist)
                && let Some(end) = self.press(key, assist, screen)
            {
                self.line = Line::default();
                return Some(end);
            }
        }
        if has_changed {
            self.show(screen);
        }
        None
    }

    fn press(&mut self, key: Key, assist: &dyn Assist, screen: &mut String) -> Option<Edited> {
        let previous = mem::take(&mut self.line.previous);
        let is_command = self.line.prompt.is_some();
        // A tab among other waiting bytes, at the start of a line, is pasted indentation.
        let completes = is_command && !self.line.buffer.before().trim().is_empty()
            || is_command && self.typed.is_empty() && self.line.entered.is_empty();
        match key {
            Key::Enter => return self.enter(assist, screen),
            Key::Paste(text) if !is_command => {
                // The program is to get it a line at a time.
                let bytes =
                    text.bytes().filter(|&byte| byte >= b' ' || matches!(byte, b'\t' | b'\n'));
                self.typed = bytes.chain(self.typed.drain(..)).collect();
            }
            Key::Control('c') => {
                self.leave("^C", screen);
                return Some(Edited::Interrupt);
            }
            Key::Control('d') if self.line.buffer.text().is_empty() => {
                return Some(self.end_input(screen));
            }
            Key::Control('l') => self.screen.clear(screen),
            Key::Control('_') => {
                self.line.buffer = self.line.undo.pop().unwrap_or_else(|| self.line.buffer.clone());
            }
            Key::Control('r') if is_command => {
                self.line.search = Some(Search::new(&self.line.buffer))
            }
            Key::Up | Key::Control('p') if is_command => self.line.go_up(&assist.history()),
            Key::Down | Key::Control('n') if is_command => self.line.go_down(&assist.history()),
            Key::Alt('.' | '_') if is_command => {
                self.line.insert_last_word(&assist.history(), previous)
            }
            Key::Tab if completes => self.complete(assist, previous, screen),
            key => self.edit(&key, previous),
        }
        None
    }

    /// The keys that only move the cursor or change the text.
    fn edit(&mut self, key: &Key, previous: Previous) {
        let Line { buffer, undo, previous: this, .. } = &mut self.line;
        let continues_typing = previous == Previous::Typed && matches!(key, Key::Char(_));
        let before = (!continues_typing).then(|| buffer.clone());
        if let Some(place) = buffer.motion(key) {
            buffer.move_to(place);
        } else if let Some(place) = buffer.kill_reach(key) {
            let is_backwards = place < buffer.cursor();
            let cut = buffer.cut_to(place);
            self.killed = match (previous, is_backwards) {
                (Previous::Killed, true) => cut + &self.killed,
                (Previous::Killed, false) => mem::take(&mut self.killed) + &cut,
                _ if cut.is_empty() => mem::take(&mut self.killed),
                _ => cut,
            };
            *this = Previous::Killed;
        } else if *key == Key::Control('y') {
            buffer.insert(&self.killed);
        } else {
            buffer.change(key);
            *this = if matches!(key, Key::Char(_)) { Previous::Typed } else { Previous::Other };
        }
        undo.extend(before.filter(|before| before.text() != buffer.text()));
    }

    /// Draws the line for the last time, with `mark` after it, and goes to the next row.
    fn leave(&mut self, mark: &str, screen: &mut String) {
        let cursor = self.line.buffer.cursor();
        self.line.buffer.move_to(self.line.buffer.text().len());
        self.show(screen);
        self.line.buffer.move_to(cursor);
        self.screen.finish(mark, screen);
    }

    fn enter(&mut self, assist: &dyn Assist, screen: &mut String) -> Option<Edited> {
        self.leave("", screen);
        let Line { prompt, entered, buffer, .. } = mem::take(&mut self.line);
        let text = entered + buffer.text();
        if prompt.is_none() || assist.is_complete(&text) {
            return Some(Edited::Line(text));
        }
        self.line = Line { prompt, entered: text + "\n", ..Line::default() };
        None
    }

    /// An unfinished command is handed over as it is, for the shell to say what it lacks.
    fn end_input(&mut self, screen: &mut String) -> Edited {
        if self.line.prompt.is_some() {
            self.leave("", screen);
        }
        match self.line.entered.strip_suffix('\n') {
            Some(text) => Edited::Line(text.to_owned()),
            None => Edited::EndOfInput,
        }
    }
}
