//! Where the words of commands lie in a text, for changing some and keeping all else as typed.

use std::cell::RefCell;
use std::ops::Range;

use super::Script;

/// The places of each simple command's assignments and arguments, without its redirections.
pub(super) type Places = Vec<Vec<Range<usize>>>;

/// The words of every simple command up to any syntax error, in order, those in substitutions too.
/// Commands in backticks with a backslash, or in a here-document that loses tabs, are left out.
pub fn command_words(text: &str) -> Vec<Vec<Range<usize>>> {
    let mut script = Script::new(text, 1);
    script.grammar.places = Some(RefCell::default());
    script.by_ref().for_each(drop);
    let mut places = script.grammar.places.map(RefCell::into_inner).unwrap_or_default();
    places.retain(|words| !words.is_empty());
    // The grammar reads some text twice.
    places.sort_by_key(|words| words[0].start);
    places.dedup();
    places
}

/// Moves the places in an excerpt to where it stands in the source, if it stands there unchanged.
/// `opening` is the source from the excerpt's opening mark, which is at `offset`.
pub(super) fn in_source(places: &mut Places, excerpt: &str, opening: &str, offset: usize) {
    let stands_at = |mark: &usize| opening.get(*mark..).is_some_and(|it| it.starts_with(excerpt));
    let Some(mark) = (0..="$((".len()).find(stands_at) else { return places.clear() };
    for word in places.iter_mut().flatten() {
        *word = word.start + offset + mark..word.end + offset + mark;
    }
}
