//! Bringing back earlier commands: the arrows, Alt-. and Ctrl-R.

use std::rc::Rc;

use super::{Assist, Buffer, Key, Line, LineEditor, Previous};

#[derive(Clone, Debug, Default)]
pub(super) struct Recall {
    /// How many commands back the line comes from.
    age: usize,
    /// What had been typed before going back.
    draft: Buffer,
}

#[derive(Clone, Debug)]
pub(super) struct Search {
    query: String,
    has_failed: bool,
    /// The line to return to if the search is given up.
    original: Buffer,
}

impl Search {
    pub(super) fn new(original: &Buffer) -> Self {
        Self { query: String::new(), has_failed: false, original: original.clone() }
    }

    pub(super) fn prompt(&self) -> String {
        format!(
            "({}reverse-i-search)`{}': ",
            if self.has_failed { "failed " } else { "" },
            self.query
        )
    }
}

/// The command that is `age` back; the last one is 1.
fn aged(history: &[Rc<str>], age: usize) -> Option<&str> {
    history.get(history.len().checked_sub(age)?).map(|entry| &**entry)
}

impl Line {
    fn go_to(&mut self, history: &[Rc<str>], age: usize) {
        if self.recall.age == 0 {
            self.recall.draft = self.buffer.clone();
        }
        self.buffer = aged(history, age).map_or_else(|| self.recall.draft.clone(), Buffer::of);
        self.recall.age = age;
    }

    pub(super) fn go_up(&mut self, history: &[Rc<str>]) {
        if self.recall.age < history.len() {
            self.go_to(history, self.recall.age + 1);
        }
    }

    pub(super) fn go_down(&mut self, history: &[Rc<str>]) {
        self.go_to(history, self.recall.age.saturating_sub(1));
    }

    /// Pressed again, it takes the word from the command before.
    pub(super) fn insert_last_word(&mut self, history: &[Rc<str>], previous: Previous) {
        let (length, age) = match previous {
            Previous::LastWord { length, age } => (length, age + 1),
            _ => (0, 1),
        };
        let word =
            aged(history, age).and_then(|it| it.split_whitespace().next_back()).unwrap_or_default();
        self.buffer.cut_to(self.buffer.cursor() - length);
        self.buffer.insert(word);
        self.previous = Previous::LastWord { length: word.len(), age };
    }
}

impl LineEditor {
    /// Takes a key during a search. One that ends the search is given back, to act as usual.
    pub(super) fn search(&mut self, key: Key, assist: &dyn Assist) -> Option<Key> {
        let line = &mut self.line;
        let Some(mut search) = line.search.take() else { return Some(key) };
        let mut youngest = line.recall.age.max(1);
        match key {
            Key::Char(character) => search.query.push(character),
            Key::Paste(text) => search.query.extend(text.chars().filter(|it| !it.is_control())),
            Key::Backspace => {
                search.query.pop();
                youngest = 1;
            }
            Key::Control('r') => youngest = line.recall.age + 1,
            Key::Control('g') => {
                (line.buffer, line.recall) = (search.original, Recall::default());
                return None;
            }
            Key::Escape | Key::Tab => return None,
            key => return Some(key),
        }
        let history = assist.history();
        let found = (youngest..=history.len())
            .find_map(|age| Some((age, aged(&history, age)?.rfind(&search.query)?)));
        search.has_failed = found.is_none();
        if let Some((age, place)) = found {
            line.go_to(&history, age);
            line.buffer.move_to(place);
        }
        line.search = Some(search);
        None
    }
}
