//! The line editor: terminal bytes in, bytes to draw and finished lines out.

mod keys;

use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

pub use keys::Key;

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

/// Edits one line at a time. What it draws goes to a terminal in raw mode, so it has `\r\n`.
#[derive(Clone, Debug, Default)]
pub struct LineEditor {
    columns: u16,
    typed: VecDeque<u8>,
    line: String,
}

impl LineEditor {
    pub fn new(columns: u16) -> Self {
        Self { columns, ..Self::default() }
    }

    pub fn resize(&mut self, columns: u16) {
        self.columns = columns;
    }

    /// Queues bytes from the terminal. They wait there while no line is being edited.
    pub fn push(&mut self, bytes: &[u8]) {
        self.typed.extend(bytes);
    }

    /// Takes the queued bytes away: to give them to a program that reads keys, or after Ctrl-C.
    pub fn take_typed(&mut self) -> Vec<u8> {
        mem::take(&mut self.typed).into()
    }

    /// Starts on a command and draws `prompt`. The cursor must be in the first column.
    pub fn begin_command(&mut self, prompt: &str, screen: &mut String) {
        screen.push_str(prompt);
    }

    /// Starts on a line for a program to read: no prompt, history or completion.
    pub fn begin_data(&mut self) {}

    /// Wipes the prompt and line, so that other output can take their place.
    pub fn hide(&mut self, _screen: &mut String) {}

    /// Draws the prompt and line again after [`Self::hide`].
    pub fn show(&mut self, _screen: &mut String) {}

    /// Replaces the line being edited, as a chip does.
    pub fn set_line(&mut self, text: &str, screen: &mut String) {
        self.line = text.to_owned();
        screen.push_str(text);
    }

    /// Works through the queued bytes until they run out or the line ends. After an end, begin
    /// another line before polling again.
    pub fn poll(&mut self, _assist: &dyn Assist, screen: &mut String) -> Option<Edited> {
        loop {
            match Key::take_from(&mut self.typed)? {
                Key::Char(character) => {
                    self.line.push(character);
                    screen.push(character);
                }
                Key::Enter => {
                    screen.push_str("\r\n");
                    return Some(Edited::Line(mem::take(&mut self.line)));
                }
                Key::Control('c') => return Some(Edited::Interrupt),
                Key::Control('d') => return Some(Edited::EndOfInput),
                _ => {}
            }
        }
    }
}
