//! Choosing topics by pattern.

use kdrill_shell::regex::{Regex, Syntax};

use super::java::{Exception, class};

/// A regular expression for whole topic names, in which a comma means "or".
pub(super) struct TopicFilter(Regex);

impl TopicFilter {
    pub(super) fn new(pattern: &str) -> Result<Self, Exception> {
        let pattern = pattern.trim().replace(',', "|").replace(' ', "");
        let pattern = pattern.trim_matches(['"', '\'']);
        let invalid = |_| Exception::new(class::RUNTIME, format!("{pattern} is an invalid regex."));
        Regex::new(pattern, Syntax::Perl).map(Self).map_err(invalid)
    }

    pub(super) fn allows(&self, topic: &str) -> bool {
        self.0.matches_whole(topic)
    }
}
