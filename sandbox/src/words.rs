//! Numbers, times and lists as people read them.

use std::fmt::Display;
use std::time::Duration;

use kdrill_shell::Process;
pub use kdrill_sim::broker_list as ids;
use kdrill_sim::{NodeView, Timestamp};

/// How many items a sentence names before it counts the rest.
const NAMED: usize = 3;
const LINE_WIDTH: usize = 100;

/// The time of day in UTC, which is what `date` and the brokers' logs show.
pub fn clock(at: Timestamp) -> String {
    let seconds = at.0 / 1000;
    let days = (seconds / 86_400).saturating_sub(Timestamp::START.0 / 86_400_000);
    let day = if days > 0 { format!("+{days}d ") } else { String::new() };
    format!("{day}{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60)
}

pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// How far `part` reaches into `whole`, from 0 to `scale`.
pub fn share(part: u64, whole: u64, scale: u64) -> u64 {
    (u128::from(part.min(whole)) * u128::from(scale) / u128::from(whole.max(1))) as u64
}

/// `1 broker`, `6 brokers`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let ending = match count.as_str() {
        "1" => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// `a, b and c`, or `a, b, c and 7 more`. Nothing, if there are no items.
pub(crate) fn listed(items: impl IntoIterator<Item: Display>) -> Option<String> {
    let mut items = items.into_iter().fuse();
    let mut names: Vec<_> = items.by_ref().take(NAMED + 1).map(|it| it.to_string()).collect();
    if let more @ 1.. = items.count() {
        names[NAMED] = format!("{} more", more + 1);
    }
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}

/// `broker 3`, or `brokers 1, 2 and 3`. Nothing, if there are none.
pub(crate) fn brokers_named(ids: impl IntoIterator<Item: Display>) -> Option<String> {
    let ids: Vec<_> = ids.into_iter().collect();
    Some(format!("broker{} {}", if ids.len() > 1 { "s" } else { "" }, listed(ids)?))
}

/// `Broker 3` or `Controller 9001`, to begin a sentence with. A node that is both is a broker.
pub(crate) fn node_named(node: NodeView<'_>) -> String {
    format!("{} {}", if node.roles().has_broker() { "Broker" } else { "Controller" }, node.id())
}

/// The width to wrap a command's prose to. A pipe gets whole lines, which are easier to search.
pub(crate) fn columns(process: &Process) -> usize {
    let terminal = process.terminal();
    let is_shown = terminal.stdout && process.stdout().is_terminal();
    if is_shown { usize::from(terminal.columns).min(LINE_WIDTH) } else { usize::MAX }
}

/// A paragraph that begins with `lead` and is indented to match. Text in backticks stays on one
/// line, so that a command can be copied.
pub(crate) fn wrapped(lead: &str, text: &str, columns: usize) -> String {
    let indent = lead.chars().count();
    let (mut lines, mut used, mut in_code) = (lead.to_owned(), indent, false);
    let is_break = |c: char| {
        in_code ^= c == '`';
        c.is_whitespace() && !in_code
    };
    for word in text.split(is_break).filter(|word| !word.is_empty()) {
        let length = word.chars().count();
        if used > indent && used + 1 + length >= columns {
            lines += &format!("\n{:indent$}", "");
            used = indent;
        } else if used > indent {
            lines.push(' ');
            used += 1;
        }
        lines += word;
        used += length;
    }
    lines + "\n"
}

#[cfg(test)]
mod tests {
    use super::{listed, wrapped};

    #[test]
    fn a_long_list_is_cut_short_but_never_by_one() {
        assert_eq!(listed(1..1), None);
        assert_eq!(listed(1..=1).unwrap(), "1");
        assert_eq!(listed(1..=4).unwrap(), "1, 2, 3 and 4");
        assert_eq!(listed(1..=5).unwrap(), "1, 2, 3 and 2 more");
    }

    #[test]
    fn wrapping_never_breaks_a_command() {
        let text = wrapped("- ", "Run `lab start broker-1`, and\nthen wait.", 16);
        assert_eq!(text, "- Run\n  `lab start broker-1`,\n  and then\n  wait.\n");
    }
}
