//! Turns one command as kdrill accepts it into one that real Kafka accepts.
//!
//! The shell's own parser finds the words. Inside the quotes of a command for another shell, text is
//! only added or plain words taken away, so that the quotes stay as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::quoting;
use crate::tool_name;

/// Programs that run the command in their arguments.
const RUNNERS: [&str; 12] = [
    "sudo", "ssh", "env", "nohup", "timeout", "watch", "xargs", "docker", "kubectl", "bash", "sh",
    "eval",
];
/// Programs that exist only in kdrill, or whose effect the runbook has in another form.
const DROPPED: [&str; 9] = ["clear", "help", "why", "undo", "redo", "vi", "vim", "nano", "edit"];
/// Dropped only in a drill: elsewhere such a name is one of the user's own functions.
const DRILL_COMMANDS: [&str; 4] = ["briefing", "check", "hint", "solution"];
const INLINE_PLAN: &str = "--reassignment-json";

/// The quotes that a command stands in, as the one in `watch "kafka-topics --list"` does.
#[derive(Clone, Copy, PartialEq)]
enum Quotes {
    None,
    Single,
    Double,
}

#[derive(Default)]
pub(super) struct Rewriter {
    in_drill: bool,
    /// What variables and aliases were last set to: one may hold a tool or its bootstrap server.
    values: BTreeMap<String, String>,
    /// The plans that have been written to files, in order.
    plans: Vec<String>,
    /// The lines that must come before the present command.
    before: String,
    edits: Vec<(Range<usize>, String)>,
    /// Where the commands start that have been found: one in `"$(...)"` is found from both sides.
    found: BTreeSet<usize>,
}

impl Rewriter {
    pub(super) fn new(in_drill: bool) -> Self {
        Self { in_drill, ..Self::default() }
    }

    /// Whole lines; none if nothing is left of the command.
    pub(super) fn rewrite(&mut self, text: &str) -> String {
        self.found.clear();
        self.commands(text, 0..text.len(), Quotes::None);
        self.edits.sort_by_key(|(place, _)| place.start);
        let mut rewritten = String::new();
        let mut copied = 0;
        for (place, replacement) in self.edits.drain(..) {
            // An edit inside a part that has been replaced has nothing left to change.
            if let Some(kept) = text.get(copied..place.start) {
                rewritten.extend([kept, &replacement]);
                copied = place.end;
            }
        }
        rewritten.push_str(&text[copied..]);
        let mut lines = std::mem::take(&mut self.before);
        if rewritten.trim() != ":" {
            lines += &quoting::commands(&rewritten);
        }
        lines
    }

    fn commands(&mut self, text: &str, within: Range<usize>, quotes: Quotes) {
        let mut commands = kdrill_shell::command_words(&text[within.clone()]);
        for word in commands.iter_mut().flatten() {
            *word = word.start + within.start..word.end + within.start;
        }
        commands.retain(|words| self.found.insert(words[0].start));
        commands.iter().for_each(|words| self.command(text, words, quotes));
    }

    fn command(&mut self, text: &str, mut words: &[Range<usize>], quotes: Quotes) {
        while let [first, rest @ ..] = words {
            let word = unquote(&text[first.clone()]);
            match word.split_once('=') {
                Some((name, value)) => drop(self.values.insert(name.to_owned(), value.to_owned())),
                None if ["export", "alias", "local", "readonly"].contains(&word.as_str()) => {}
                None => break,
            }
            words = rest;
        }
        let ([first, arguments @ ..], Some(last)) = (words, words.last()) else { return };
        let whole = first.start..last.end;
        match (self.program(&text[first.clone()]).as_str(), arguments) {
            ("lab", [verb, tool, ..]) if &text[verb.clone()] == "cli" => {
                let is_one_piece = text[first.end..tool.start].trim_matches([' ', '\t']) == "cli";
                match is_one_piece && is_plain(&text[first.clone()]) {
                    true => self.edits.push((first.start..tool.start, String::new())),
                    false => self.replace(text, &words[..2], "command", quotes),
                }
                self.command(text, &arguments[1..], quotes);
            }
            ("lab" | "rehearse", _) => {
                self.before += &quoting::comment(&text[whole]);
                self.replace(text, words, ":", quotes);
            }
            (name, _)
                if DROPPED.contains(&name) || self.in_drill && DRILL_COMMANDS.contains(&name) =>
            {
                self.replace(text, words, ":", quotes)
            }
            (name, _) if name.starts_with("kafka-") => self.tool(text, words, quotes),
            (name, _) if RUNNERS.contains(&name) => self.runner(text, arguments, quotes),
            _ => {}
        }
    }

    /// Puts one word in the place of these, and keeps any redirections between them.
    fn replace(&mut self, text: &str, words: &[Range<usize>], new: &str, quotes: Quotes) {
        let mut end = words[0].start;
        if quotes != Quotes::None && !words.iter().all(|word| is_plain(&text[word.clone()])) {
            return self.insert(end, ": ");
        }
        self.insert(end, new);
        for word in words {
            let follows_last = text[end..word.start].trim_matches([' ', '\t']).is_empty();
            self.edits.push((if follows_last { end } else { word.start }..word.end, String::new()));
            end = word.end;
        }
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.edits.push((at..at, text.to_owned()));
    }

    fn runner(&mut self, text: &str, arguments: &[Range<usize>], quotes: Quotes) {
        for (index, place) in arguments.iter().enumerate() {
            let word = &text[place.clone()];
            let inner = match word.as_bytes() {
                [b'\'', .., b'\''] if word.matches('\'').count() == 2 => Quotes::Single,
                [b'"', .., b'"'] => Quotes::Double,
                _ => Quotes::None,
            };
            if inner != Quotes::None && quotes == Quotes::None && word.contains(' ') {
                self.commands(text, place.start + 1..place.end - 1, inner);
            } else if is_tool(&self.program(word)) {
                return self.tool(text, &arguments[index..], quotes);
            }
        }
    }

    fn tool(&mut self, text: &str, words: &[Range<usize>], quotes: Quotes) {
        let name = &text[words[0].clone()];
        if is_tool(tool_name(name)) && !name.ends_with(".sh") {
            self.insert(words[0].end, ".sh");
        }
        let has_server = words.iter().any(|word| {
            let word = self.value(&text[word.clone()]);
            ["--bootstrap-", "bootstrap.servers="].iter().any(|option| word.contains(option))
                || ["-b", "-C"].contains(&word.as_str())
        });
        if !has_server && !tool_name(name).starts_with("kafka-server-") {
            // This tool's options belong to its subcommand.
            let after = usize::from(self.program(name) == "kafka-cluster").min(words.len() - 1);
            let server = match quotes {
                Quotes::None => "\"$BOOTSTRAP\"",
                Quotes::Single => "'\"$BOOTSTRAP\"'",
                Quotes::Double => "$BOOTSTRAP",
            };
            self.insert(words[after].end, &format!(" --bootstrap-server {server}"));
        }
        for (index, option) in words.iter().enumerate() {
            let plan = match (text[option.clone()].strip_prefix(INLINE_PLAN), words.get(index + 1))
            {
                (Some(""), Some(next)) => next.clone(),
                (Some(rest), _) if rest.starts_with('=') => option.end - rest.len() + 1..option.end,
                _ => continue,
            };
            let name_end = option.start + INLINE_PLAN.len();
            let equals_sign = name_end..option.end.min(plan.start);
            self.edits.push((
                equals_sign.clone(),
                if equals_sign.is_empty() { "-file" } else { "-file " }.to_owned(),
            ));
            // A plan with variables or commands in it can only be written where it is used.
            if quotes != Quotes::None || text[plan.clone()].contains(['$', '`', '(']) {
                self.insert(plan.start, "<(printf %s ");
                self.insert(plan.end, ")");
            } else {
                let file = self.plan_file(&text[plan.clone()]);
                self.edits.push((plan, file));
            }
        }
    }

    fn plan_file(&mut self, plan: &str) -> String {
        let known = self.plans.iter().position(|known| known == plan);
        let file = format!("/tmp/kdrill-plan-{}.json", known.unwrap_or(self.plans.len()) + 1);
        if known.is_none() {
            self.plans.push(plan.to_owned());
            self.before += &format!("printf '%s\\n' {} > {file}\n", quoting::word(&unquote(plan)));
        }
        file
    }

    /// Forgets the plans written so far, which another host does not have.
    pub(super) fn change_host(&mut self) {
        self.plans.clear();
    }

    /// What `word` stands for, if it is just a variable or an alias.
    fn value(&self, word: &str) -> String {
        let word = unquote(word);
        self.values.get(word.trim_matches(['$', '{', '}'])).cloned().unwrap_or(word)
    }

    fn program(&self, word: &str) -> String {
        tool_name(self.value(word).split(' ').next().unwrap_or_default()).to_owned()
    }
}

/// A word without its quotes, as far as that can be known before it is expanded.
fn unquote(word: &str) -> String {
    shell_words::split(word).map_or_else(|_| word.to_owned(), |parts| parts.join(" "))
}

fn is_plain(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:,".contains(c))
}

/// A pod or a container may be called `kafka-0`.
fn is_tool(name: &str) -> bool {
    name.strip_prefix("kafka-")
        .is_some_and(|rest| rest.chars().all(|c| c.is_ascii_lowercase() || c == '-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_rewritten_for_real_kafka() {
        let cases = [
            ("kafka-topics --list", "kafka-topics.sh @ --list"),
            (
                "bin/kafka-topics.sh --bootstrap-server=a:1 --list",
                "bin/kafka-topics.sh --bootstrap-server=a:1 --list",
            ),
            ("kafka-cluster unregister --id 4", "kafka-cluster.sh unregister @ --id 4"),
            ("echo kafka-topics # kafka-topics", "echo kafka-topics # kafka-topics"),
            (
                "n=\"$(kafka-topics --list 2>&1 | wc -l)\"",
                "n=\"$(kafka-topics.sh @ --list 2>&1 | wc -l)\"",
            ),
            (
                "until ! kafka-topics; do kafka-configs; done",
                "until ! kafka-topics.sh @; do kafka-configs.sh @; done",
            ),
            ("cat <<'E' >f\nlab ps\nE\nkafka-topics", "cat <<'E' >f\nlab ps\nE\nkafka-topics.sh @"),
            ("T=kafka-topics; $T --list", "T=kafka-topics; $T @ --list"),
            (
                "B='--bootstrap-server a:1'; kafka-topics $B",
                "B='--bootstrap-server a:1'; kafka-topics.sh $B",
            ),
            (
                "watch \"kafka-topics --list\"",
                "watch \"kafka-topics.sh --bootstrap-server $BOOTSTRAP --list\"",
            ),
            (
                "ssh b 'kafka-topics --list'",
                "ssh b 'kafka-topics.sh --bootstrap-server '\"$BOOTSTRAP\"' --list'",
            ),
            ("kubectl exec kafka-0 -- kafka-topics", "kubectl exec kafka-0 -- kafka-topics.sh @"),
            ("./lab.sh cli kafka-topics.sh --list", "kafka-topics.sh @ --list"),
            ("lab stop 'a\nreboot'", "# lab stop 'a\n# reboot'"),
            ("lab ps <<E\nreboot\nE", "# lab ps\n: <<E\nreboot\nE"),
            ("echo $'\\'; lab ps; \\''", "echo $'\\'; lab ps; \\''"),
            ("case a in lab) vi;; esac", "case a in lab) :;; esac"),
            ("ssh b \"echo `kafka-topics`\"", "ssh b \"echo `kafka-topics.sh @`\""),
            (
                "ssh b \"lab stop \\\"b\\\"\"",
                "# lab stop \\\"b\\\"\nssh b \": lab stop \\\"b\\\"\"",
            ),
            ("lab kill b && sleep 9", "# lab kill b\n: && sleep 9"),
            (
                "kafka-reassign-partitions --reassignment-json '{}' --verify",
                "printf '%s\\n' '{}' > /tmp/kdrill-plan-1.json\n\
                 kafka-reassign-partitions.sh @ --reassignment-json-file /tmp/kdrill-plan-1.json --verify",
            ),
            (
                "kafka-reassign-partitions --reassignment-json=\"$PLAN\"",
                "kafka-reassign-partitions.sh @ --reassignment-json-file <(printf %s \"$PLAN\")",
            ),
        ];
        for (typed, exported) in cases {
            let exported = exported.replace('@', "--bootstrap-server \"$BOOTSTRAP\"") + "\n";
            assert_eq!(Rewriter::default().rewrite(typed), exported);
        }
    }

    proptest::proptest! {
        #[test]
        fn a_whole_command_stays_whole(
            text in "(kafka-topics |lab |cli |ssh |--reassignment-json|<<|\\$\\(|[ \n'\"`\\\\()&é=#;]){0,9}"
        ) {
            let script = Rewriter::default().rewrite(&text) + "next";
            let last = kdrill_shell::command_words(&script).pop().unwrap_or_default();
            let goes_on = matches!(&last[..], [word] if word.end == script.len() && word.len() == 4);
            proptest::prop_assert!(goes_on, "{script}");
        }
    }
}
