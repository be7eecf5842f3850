//! The text being edited, and its cursor.

use unicode_width::UnicodeWidthChar;

use super::Key;

#[derive(Clone, Debug, Default)]
pub(super) struct Buffer {
    text: String,
    /// A byte offset.
    cursor: usize,
}

/// An accent and the like, which the cursor never parts from its letter.
fn is_combining(character: char) -> bool {
    character.width() == Some(0)
}

impl Buffer {
    /// With the cursor at the end.
    pub(super) fn of(text: &str) -> Self {
        Self { text: text.to_owned(), cursor: text.len() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn cursor(&self) -> usize {
        self.cursor
    }

    pub(super) fn before(&self) -> &str {
        &self.text[..self.cursor]
    }

    fn after(&self) -> &str {
        &self.text[self.cursor..]
    }

    pub(super) fn move_to(&mut self, place: usize) {
        self.cursor = place;
    }

    pub(super) fn insert(&mut self, text: &str) {
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    /// Takes out what lies between the cursor and `place`.
    pub(super) fn cut_to(&mut self, place: usize) -> String {
        let range = self.cursor.min(place)..self.cursor.max(place);
        self.cursor = range.start;
        self.text.drain(range).collect()
    }

    fn previous_character(&self) -> usize {
        self.before().rfind(|character| !is_combining(character)).unwrap_or(0)
    }

    fn next_character(&self) -> usize {
        let mut rest = self.after().chars();
        rest.next();
        self.text.len() - rest.as_str().trim_start_matches(is_combining).len()
    }

    fn word_start(&self, is_in_word: fn(char) -> bool) -> usize {
        self.before().trim_end_matches(|it| !is_in_word(it)).trim_end_matches(is_in_word).len()
    }

    fn word_end(&self) -> usize {
        let rest = self.after().trim_start_matches(|it: char| !it.is_alphanumeric());
        self.text.len() - rest.trim_start_matches(char::is_alphanumeric).len()
    }

    /// Where a key moves the cursor.
    pub(super) fn motion(&self, key: &Key) -> Option<usize> {
        Some(match key {
            Key::Left | Key::Control('b') => self.previous_character(),
            Key::Right | Key::Control('f') => self.next_character(),
            Key::WordLeft | Key::Alt('b') => self.word_start(char::is_alphanumeric),
            Key::WordRight | Key::Alt('f') => self.word_end(),
            Key::Home | Key::Control('a') => 0,
            Key::End | Key::Control('e') => self.text.len(),
            _ => return None,
        })
    }

    /// How far a key cuts out text that Ctrl-Y can put back.
    pub(super) fn kill_reach(&self, key: &Key) -> Option<usize> {
        Some(match key {
            Key::Control('k') => self.text.len(),
            Key::Control('u') => 0,
            Key::Control('w') => self.word_start(|character| !character.is_whitespace()),
            Key::Alt('\x7f') => self.word_start(char::is_alphanumeric),
            Key::Alt('d') => self.word_end(),
            _ => return None,
        })
    }

    /// Carries out any other key that changes the text.
    pub(super) fn change(&mut self, key: &Key) {
        match key {
            Key::Char(character) => self.insert(character.encode_utf8(&mut [0; 4])),
            Key::Tab => self.insert("\t"),
            Key::Paste(text) => {
                self.insert(text.trim_start_matches('\u{feff}').trim_end_matches('\n'))
            }
            Key::Backspace => drop(self.cut_to(self.previous_character())),
            Key::Delete | Key::Control('d') => drop(self.cut_to(self.next_character())),
            Key::Control('t') => self.transpose(),
            Key::Alt('u') => self.change_word(str::to_uppercase),
            Key::Alt('l') => self.change_word(str::to_lowercase),
            _ => {}
        }
    }

    fn transpose(&mut self) {
        if self.after().is_empty() {
            self.cursor = self.previous_character();
        }
        let moved = self.cut_to(self.previous_character());
        self.cursor = self.next_character();
        self.insert(&moved);
    }

    fn change_word(&mut self, change: fn(&str) -> String) {
        let word = self.cut_to(self.word_end());
        self.insert(&change(&word));
    }
}
