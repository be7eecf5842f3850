//! Finds the simple commands in shell text and where their words lie.
//!
//! The shell's parser gives meaning and forgets spelling. An export has to change a few words and
//! keep all else as it was typed, so it needs places.

use std::ops::Range;

/// Words that come before a command's name without being part of the command.
const KEYWORDS: [&str; 10] =
    ["if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"];
const MAX_NESTING: usize = 64;

/// The places of a simple command's words, redirections among them.
pub(super) type Words = Vec<Range<usize>>;

/// Every simple command of `text`, those inside substitutions too.
pub(super) fn commands(text: &str) -> Vec<Words> {
    let mut scanner = Scanner { text, at: 0, depth: 0, heredocs: Vec::new(), found: Vec::new() };
    scanner.list(None);
    scanner.found.sort_by_key(|words| words[0].start);
    scanner.found
}

/// A word without its quotes, as far as that can be known before it is expanded.
pub(super) fn unquote(word: &str) -> String {
    shell_words::split(word).map_or_else(|_| word.to_owned(), |parts| parts.join(" "))
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// The delimiters of the here-documents that begin on the next line.
    heredocs: Vec<String>,
    found: Vec<Words>,
}

impl Scanner<'_> {
    fn rest(&self) -> &[u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip(&mut self, bytes: usize) {
        self.at = (self.at + bytes).min(self.text.len());
    }

    fn skip_to(&mut self, end: u8) {
        self.skip(self.rest().iter().take_while(|&&byte| byte != end).count());
    }

    /// Reads commands up to and including `closer`.
    fn list(&mut self, closer: Option<u8>) {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.at = self.text.len();
        }
        let mut words = Words::new();
        while let Some(&byte) = self.rest().first() {
            match self.rest() {
                _ if Some(byte) == closer => break,
                [b' ' | b'\t', ..] => self.skip(1),
                [b'\\', b'\n', ..] => self.skip(2),
                [b'#', ..] => self.skip_to(b'\n'),
                [b'\n' | b';' | b'|' | b'&' | b'(' | b')', ..]
                    if !self.rest().starts_with(b"&>") =>
                {
                    self.end_command(&mut words);
                    self.skip(1);
                    match byte {
                        b'\n' => self.skip_heredocs(),
                        b'(' => self.list(Some(b')')),
                        _ => {}
                    }
                }
                _ => {
                    let word = self.word(closer);
                    if !words.is_empty() || !KEYWORDS.contains(&&self.text[word.clone()]) {
                        words.push(word);
                    }
                }
            }
        }
        self.end_command(&mut words);
        self.skip(1);
        self.depth -= 1;
    }

    fn end_command(&mut self, words: &mut Words) {
        if !words.is_empty() {
            self.found.push(std::mem::take(words));
        }
    }

    fn skip_heredocs(&mut self) {
        for delimiter in std::mem::take(&mut self.heredocs) {
            for line in self.text[self.at..].split_inclusive('\n') {
                self.at += line.len();
                if line.trim_matches(['\t', '\n']) == delimiter {
                    break;
                }
            }
        }
    }

    fn word(&mut self, closer: Option<u8>) -> Range<usize> {
        let start = self.at;
        let mut in_quotes = false;
        let mut delimiter_start = None;
        while let Some(&byte) = self.rest().first() {
            match self.rest() {
                [b'\\', ..] => self.skip(2),
                [b'"', ..] => {
                    in_quotes = !in_quotes;
                    self.skip(1);
                }
                [b'`', ..] if closer != Some(b'`') => self.substitution(1, b'`'),
                [b'$', b'(', ..] => self.substitution(2, b')'),
                _ if in_quotes => self.skip(1),
                [b'<' | b'>', b'(', ..] => self.substitution(2, b')'),
                [b'\'', ..] => {
                    self.skip(1);
                    self.skip_to(b'\'');
                    self.skip(1);
                }
                [b'<', b'<', b'<', ..] => self.skip(3),
                [b'<', b'<', rest @ ..] => {
                    self.skip(2 + rest.iter().take_while(|byte| b"- ".contains(byte)).count());
                    delimiter_start = Some(self.at);
                }
                [b'>' | b'<', b'&', ..] | [b'&', b'>', ..] => self.skip(2),
                _ if b" \t\n;|&()`".contains(&byte) => break,
                _ => self.skip(1),
            }
        }
        self.heredocs.extend(delimiter_start.map(|start| unquote(&self.text[start..self.at])));
        start..self.at
    }

    fn substitution(&mut self, opener_length: usize, closer: u8) {
        self.skip(opener_length);
        self.list(Some(closer));
    }
}
