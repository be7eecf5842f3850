//! What Tab does with the candidates that it is offered.

use super::screen::{visible, width};
use super::{Assist, Completion, LineEditor, Previous};

/// More than this are counted but not listed.
const MOST_LISTED: usize = 200;

impl LineEditor {
    /// Puts in what all candidates share. If that adds nothing, it lists them.
    pub(super) fn complete(
        &mut self,
        assist: &dyn Assist,
        previous: Previous,
        screen: &mut String,
    ) {
        let Completion { start, candidates } = assist.complete(self.line.buffer.before());
        let Some(first) = candidates.first() else { return };
        let shared = candidates.iter().fold(&**first, |shared, other| common_prefix(shared, other));
        let is_whole = candidates.len() == 1;
        if is_whole || shared.len() > self.line.buffer.cursor() - start {
            self.line.undo.push(self.line.buffer.clone());
            self.line.buffer.cut_to(start);
            self.line.buffer.insert(shared);
            if is_whole && !shared.trim_end_matches('\'').ends_with(['/', '=']) {
                self.line.buffer.insert(" ");
            }
        } else if previous != Previous::Listed {
            self.leave("", screen);
            *screen += &listing(&candidates, self.screen.columns());
            self.line.previous = Previous::Listed;
        } else {
            self.line.previous = previous;
        }
    }
}

fn common_prefix<'a>(first: &'a str, second: &str) -> &'a str {
    let shared = first.chars().zip(second.chars()).take_while(|(a, b)| a == b);
    &first[..shared.map(|(character, _)| character.len_utf8()).sum()]
}

/// In columns, as `ls` has them, and without their directories.
fn listing(candidates: &[String], columns: usize) -> String {
    let name =
        |it: &String| visible(&it[it.trim_end_matches('/').rfind('/').map_or(0, |at| at + 1)..]);
    let names: Vec<_> = candidates.iter().take(MOST_LISTED).map(name).collect();
    let cell = names.iter().map(|name| width(name)).max().unwrap_or(0) + 2;
    let rows = names.len().div_ceil((columns / cell).max(1));
    let mut listing = String::new();
    for row in 0..rows {
        let cells = names.iter().skip(row).step_by(rows);
        let line: String =
            cells.map(|name| format!("{name}{}", " ".repeat(cell - width(name)))).collect();
        listing.extend([line.trim_end(), "\r\n"]);
    }
    if candidates.len() > MOST_LISTED {
        listing += &format!("and {} more\r\n", candidates.len() - MOST_LISTED);
    }
    listing
}
