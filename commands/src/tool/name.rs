//! The names by which a tool asks about its options. A mistyped one does not compile.

use std::fmt;

/// The first name of a declared option. [`opt!`] makes one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Name(pub(super) &'static str);

impl Name {
    pub(crate) fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

/// `opt!("f")` is the [`Name`] of an option that the `TOOL` in scope declares. Code that serves
/// other tools or subcommands says which, as in `opt!("n" in head::TOOL, tail::TOOL)`, and each of
/// them must declare it.
macro_rules! opt {
    ($name:literal) => { $crate::tool::opt!($name in TOOL) };
    ($name:literal in $($tool:expr),+) => {{
        // `cargo check` evaluates a constant item, but may pass over a `const` block.
        const NAME: $crate::tool::Name = { $($tool.option($name));+ };
        NAME
    }};
}

/// An array of [`opt!`]s of the `TOOL` in scope.
macro_rules! opts {
    ($($name:literal),+ $(,)?) => { [$($crate::tool::opt!($name)),+] };
}

pub(crate) use {opt, opts};
