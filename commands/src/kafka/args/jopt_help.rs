//! The two-column table in which jopt-simple lists options.

use super::{Arity, Opt};
use crate::kafka::java::line_pieces;

const COLUMN_WIDTH: usize = 39;

pub(super) fn table(mut options: Vec<&Opt>) -> String {
    options.sort_by_key(|option| option.name);
    let headings = [("Option", "Description"), ("------", "-----------")];
    let mut rows = Vec::from(headings.map(|(left, right)| (left.to_owned(), right.to_owned())));
    for option in options {
        let (mut left, mut right) = (wrap(&synopsis(option)), wrap(&option.description()));
        let height = left.len().max(right.len());
        left.resize(height, String::new());
        right.resize(height, String::new());
        rows.extend(left.into_iter().zip(right));
    }
    let left_width = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    let right_width = rows.iter().map(|row| row.1.len()).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("{left:left_width$}  {right:right_width$}\n")).collect()
}

fn synopsis(Opt { name, arity, value_type, label, .. }: &Opt) -> String {
    match arity {
        Arity::Flag => format!("--{name}"),
        Arity::AtMostOne => format!("--{name} [{value_type:?}: {label}]"),
        Arity::One | Arity::AtLeastOne => format!("--{name} <{value_type:?}: {label}>"),
    }
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for piece in line_pieces(text) {
        if line.len() + piece.len() > COLUMN_WIDTH {
            lines.push(line.trim_end().to_owned());
            line = "  ".to_owned();
        }
        line.push_str(piece);
    }
    lines.push(line);
    lines
}
