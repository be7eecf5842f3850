//! Splitting at the characters of `IFS`.

use super::{Piece, Run, Size};

/// What must be escaped to stand for itself in a pattern.
pub(super) const PATTERN_SIGNS: &str = r"\*?[]()|!^-@+";

pub(super) struct Field {
    pub(super) text: String,
    /// The field as a pattern, if it has an unquoted wildcard.
    pub(super) pattern: Option<String>,
}

#[derive(Default)]
struct Splitter {
    fields: Vec<Field>,
    size: Size,
    text: String,
    pattern: String,
    has_wildcard: bool,
    /// Whether a field has begun, which an empty quote is enough for.
    is_open: bool,
    /// Whether blanks ended the last field, so that a separator next to them ends no other.
    follows_blank: bool,
}

impl Splitter {
    fn push(&mut self, character: char, is_quoted: bool) {
        if is_quoted && PATTERN_SIGNS.contains(character) {
            self.pattern.push('\\');
        }
        self.has_wildcard |= !is_quoted && matches!(character, '*' | '?' | '[' | '(');
        self.text.push(character);
        self.pattern.push(character);
        (self.is_open, self.follows_blank) = (true, false);
    }

    fn close(&mut self) -> Run<()> {
        if std::mem::take(&mut self.is_open) {
            let pattern = std::mem::take(&mut self.pattern);
            let pattern = std::mem::take(&mut self.has_wildcard).then_some(pattern);
            self.fields.push(Field { text: std::mem::take(&mut self.text), pattern });
            self.size.add(1, 0)?;
        }
        Ok(())
    }

    fn separate(&mut self, separator: char) -> Run<()> {
        if separator.is_ascii_whitespace() {
            self.follows_blank |= self.is_open;
        } else {
            self.is_open = !std::mem::take(&mut self.follows_blank);
        }
        self.close()
    }
}

pub(super) fn split(pieces: &[Piece], separators: &str) -> Run<Vec<Field>> {
    let mut splitter = Splitter::default();
    for piece in pieces {
        match piece {
            Piece::Gap => splitter.close()?,
            Piece::Bare(text) => text.chars().for_each(|character| splitter.push(character, false)),
            Piece::Quoted(text) => {
                (splitter.is_open, splitter.follows_blank) = (true, false);
                text.chars().for_each(|character| splitter.push(character, true));
            }
            Piece::Loose(text) => {
                for character in text.chars() {
                    if separators.contains(character) {
                        splitter.separate(character)?;
                    } else {
                        splitter.push(character, false);
                    }
                }
            }
        }
    }
    splitter.close()?;
    Ok(splitter.fields)
}
