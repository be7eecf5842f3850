//! The patterns of `grep`, taken together.

use std::ops::Range;

use kdrill_shell::regex::{Bounds, Flags, Regex, Syntax};

use super::TOOL;
use crate::tool::{Call, Outcome, gather, opt, opts};

pub(super) struct Matcher(Vec<Regex>);

impl Matcher {
    pub(super) fn new(call: &Call, patterns: &[String]) -> Outcome<Self> {
        let syntax = match call.last_of(&opts!["E", "F", "G", "P"]) {
            Some(it) if it == opt!("E") => Syntax::Extended,
            Some(it) if it == opt!("F") => Syntax::Literal,
            Some(it) if it == opt!("P") => Syntax::Perl,
            None if call.name() == "egrep" => Syntax::Extended,
            None if call.name() == "fgrep" => Syntax::Literal,
            _ => Syntax::Basic,
        };
        let bounds = match (call.has(opt!("x")), call.has(opt!("w"))) {
            (true, _) => Bounds::Whole,
            (_, true) => Bounds::Word,
            _ => Bounds::Anywhere,
        };
        let flags = Flags { ignore_case: call.has(opt!("i")), bounds, ..Flags::default() };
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
