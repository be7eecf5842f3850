//! What must hold of each parser, whatever the text. The property tests and `fuzz/` share this.

// These are public in the fuzzers' library.
#![allow(unreachable_pub)]

pub mod awk;
mod fixtures;
pub mod import;
pub mod link;
pub mod options;
pub mod plan;
pub mod scenario;
pub mod sed;
pub mod shell;
mod trial;

/// What tends to break any parser.
const AWKWARD: &str = r#"0 1 -1 2147483647 2147483648 9223372036854775807 -9223372036854775808
    18446744073709551615 1e308 é 𝄞 " ' \ , . : = - ( ) [ ] { }"#;

pub struct Target {
    /// Panics if a property does not hold of the text.
    pub check: fn(&str),
    /// Real inputs.
    pub samples: fn() -> Vec<String>,
    /// The language's tokens, with white space between them.
    vocabulary: &'static str,
}

impl Target {
    pub fn tokens(&self) -> Vec<&'static str> {
        self.vocabulary.split_whitespace().chain(AWKWARD.split_whitespace()).collect()
    }
}
