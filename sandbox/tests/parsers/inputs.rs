//! Texts that are near enough to right to get deep into a parser.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::targets::Target;

#[derive(Clone, Debug)]
enum Edit {
    Insert(&'static str),
    Replace(&'static str),
    /// Most other edits end at the syntax; this one reaches what checks the values.
    ReplaceNumber(&'static str),
    Remove,
    Repeat,
    CutOff,
}

/// Real samples with a few edits, and soups of the language's tokens.
pub(crate) fn texts(target: &Target) -> impl Strategy<Value = String> + use<> {
    let token = select(target.tokens());
    let numbers: Vec<_> =
        target.tokens().into_iter().filter(|it| it.parse::<f64>().is_ok()).collect();
    let edit = prop_oneof![
        2 => token.clone().prop_map(Edit::Insert),
        2 => token.clone().prop_map(Edit::Replace),
        4 => select(numbers).prop_map(Edit::ReplaceNumber),
        1 => Just(Edit::Remove),
        1 => Just(Edit::Repeat),
        1 => Just(Edit::CutOff),
    ];
    let edited = (select((target.samples)()), vec((edit, any::<Index>()), 1..4))
        .prop_map(|(sample, edits)| edits.into_iter().fold(sample, apply));
    let soup = vec((token, select(&["", "", " ", " ", "\n"][..])), 1..12)
        .prop_map(|pieces| pieces.into_iter().flat_map(<[_; 2]>::from).collect());
    prop_oneof![3 => edited, 1 => soup]
}

fn apply(text: String, (edit, place): (Edit, Index)) -> String {
    let characters: Vec<_> = text.chars().collect();
    let words = characters.chunk_by(|one, next| one.is_alphanumeric() && next.is_alphanumeric());
    let mut pieces: Vec<String> = words.map(String::from_iter).collect();
    let fits =
        |at: &usize| !matches!(edit, Edit::ReplaceNumber(_)) || pieces[*at].parse::<u64>().is_ok();
    let places: Vec<_> = (0..pieces.len()).filter(fits).collect();
    if places.is_empty() {
        return text;
    }
    let at = *place.get(&places);
    match edit {
        Edit::Insert(token) => pieces[at].push_str(token),
        Edit::Replace(token) | Edit::ReplaceNumber(token) => pieces[at] = token.to_owned(),
        Edit::Remove => pieces[at].clear(),
        Edit::Repeat => pieces[at] = pieces[at].repeat(2),
        Edit::CutOff => pieces.truncate(at),
    }
    pieces.concat()
}
