//! The patterns of `grep`, taken together.

use std::ops::Range;

use kdrill_shell::regex::{Bounds, Flags, Regex, Syntax};

use crate::tool::{Call, Outcome, gather};

pub(super) struct Matcher(Vec<Regex>);

impl Matcher {
    pub(super) fn new(call: &Call, patterns: &[String]) -> Outcome<Self> {
        let syntax = match call.last_of(&["E", "F", "G", "P"]).unwrap_or(call.name()) {
            "E" | "egrep" => Syntax::Extended,
            "F" | "fgrep" => Syntax::Literal,
            "P" => Syntax::Perl,
            _ => Syntax::Basic,
        };
        let bounds = match (call.has("x"), call.has("w")) {
            (true, _) => Bounds::Whole,
            (_, true) => Bounds::Word,
            _ => Bounds::Anywhere,
        };
        let flags = Flags { ignore_case: call.has("i"), bounds, ..Flags::default() };
        let compiled = patterns.iter().map(|pattern| Regex::with_flags(pattern, syntax, flags));
        Ok(Self(compiled.collect::<Result<_, _>>()?))
    }

    pub(super) fn is_match(&self, line: &str) -> bool {
        self.0.iter().any(|regex| regex.is_match(line))
    }

    /// The parts of the line that match, leftmost and longest first, none empty or overlapping.
    pub(super) fn spans(&self, line: &str) -> Outcome<Vec<Range<usize>>> {
        let all = self.0.iter().flat_map(|regex| regex.captures_iter(line));
        let mut spans = gather(all.map(|found| found.span()).filter(|it| !it.is_empty()))?;
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|later, earlier| later.start < earlier.end);
        Ok(spans)
    }
}
