//! A sed script, as a flat list of instructions.

use std::rc::Rc;

use kdrill_shell::regex::Regex;

pub(super) struct Instruction {
    pub(super) from: Option<Address>,
    pub(super) to: Option<Address>,
    pub(super) negated: bool,
    pub(super) action: Action,
}

/// `None` is the empty pattern, which stands for the last one used.
pub(super) type Pattern = Option<Rc<Regex>>;

pub(super) enum Address {
    Line(u64),
    Last,
    Matching(Pattern),
    /// `first~step`.
    Every(u64, u64),
    /// `+count`, which only ends a range.
    After(u64),
}

pub(super) enum Action {
    /// `{`, with the index of its `}`.
    Block(usize),
    Label(String),
    /// `b`, or `t` and `T`, which depend on whether `s` has replaced something.
    Branch {
        label: String,
        if_replaced: Option<bool>,
    },
    Substitute(Substitution),
    Transliterate(Vec<(char, char)>),
    Append(String),
    Insert(String),
    Change(String),
    ReadFile(String),
    WriteFile(String),
    Quit {
        code: u8,
        print: bool,
    },
    /// A command that is one letter and no more.
    Simple(char),
}

pub(super) struct Substitution {
    pub(super) pattern: Pattern,
    pub(super) replacement: Vec<Piece>,
    /// The first match to replace, from 1.
    pub(super) occurrence: usize,
    pub(super) global: bool,
    pub(super) print: bool,
    pub(super) file: Option<String>,
}

pub(super) enum Piece {
    Char(char),
    Group(usize),
    /// The letter of `\U`, `\L`, `\E`, `\u` or `\l`.
    Case(char),
}
