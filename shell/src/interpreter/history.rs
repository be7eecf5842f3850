//! The history, and `!!` with its relatives.

use std::rc::Rc;

use crate::os::Kernel;
use crate::{Channel, limits};

/// Expands references to the history in a typed line, and adds it. `None` if one leads nowhere.
pub(super) fn record(kernel: &Kernel, typed: String) -> Option<String> {
    let history = &mut kernel.machine.borrow_mut().history;
    // Several lines are a paste, in which a `!` is never meant for the history.
    let expanded = if typed.contains('\n') { Ok(typed.clone()) } else { expand(&typed, history) };
    let report = |message: String| kernel.console.write(Channel::Stderr, message.as_bytes());
    let text =
        expanded.map_err(|event| report(format!("bash: !{event}: event not found\n"))).ok()?;
    if text != typed {
        report(format!("{text}\n"));
    }
    let entry = text.trim_end();
    if !entry.is_empty() && history.last().is_none_or(|last| **last != *entry) {
        let history = Rc::make_mut(history);
        history.push(entry.into());
        history.drain(..history.len().saturating_sub(limits::HISTORY));
    }
    Some(text)
}

/// A reference must start a word, so `"Done!!"` and `${!name}` are left alone.
fn expand<'a>(line: &'a str, history: &[Rc<str>]) -> Result<String, &'a str> {
    let (mut expanded, mut rest, mut quote) = (String::new(), line, None);
    let mut is_in_arithmetic = false;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        if expanded.ends_with("((") || expanded.ends_with("))") {
            is_in_arithmetic = expanded.ends_with('(');
        }
        let starts_word = expanded.is_empty() || expanded.ends_with([' ', '(']);
        if character == '!' && quote.is_none() && starts_word && !is_in_arithmetic {
            let is_in_event = |c: char| c.is_alphanumeric() || "-_./".contains(c);
            let length = match rest.starts_with(['!', '$']) {
                true => 1,
                false => rest.find(|c| !is_in_event(c)).unwrap_or(rest.len()),
            };
            let event;
            (event, rest) = rest.split_at(length);
            let found = if event.is_empty() { Some("!") } else { find(event, history) };
            expanded += found.filter(|_| expanded.len() < limits::VALUE_SIZE).ok_or(event)?;
            continue;
        }
        quote = match quote {
            None => Some(character).filter(|it| matches!(it, '\'' | '"' | '#')),
            Some(open) => Some(open).filter(|_| character != open),
        };
        expanded.push(character);
    }
    Ok(expanded)
}

fn find<'h>(event: &str, history: &'h [Rc<str>]) -> Option<&'h str> {
    let entry = match (event, event.parse::<isize>()) {
        ("!", _) => history.last(),
        ("$", _) => return history.last()?.split_whitespace().next_back(),
        (_, Ok(back @ ..0)) => history.get(history.len().checked_add_signed(back)?),
        (_, Ok(number)) => history.get(number.unsigned_abs().checked_sub(1)?),
        _ => history.iter().rfind(|entry| entry.starts_with(event)),
    };
    entry.map(|entry| &**entry)
}
