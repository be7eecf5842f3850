//! Tab completion: commands, variables and files here, and arguments from the system.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Interpreter, Session, builtins};
use crate::Completion;
use crate::fs::Entry;
use crate::os::Kernel;
use crate::syntax::is_name;

/// Words after which a command's name comes.
const PREFIXES: [&str; 22] = [
    "!", "{", "command", "do", "elif", "else", "env", "exec", "help", "if", "man", "nohup", "sudo",
    "then", "time", "type", "until", "watch", "which", "while", "xargs", "builtin",
];

/// The last command of a line that is being typed.
#[derive(Default)]
struct Unfinished {
    words: Vec<String>,
    /// The word at the cursor, without its quotes.
    partial: String,
    start: usize,
    follows_redirection: bool,
}

impl Unfinished {
    /// Quotes left open are no error here. An open quote before a blank is taken for the start of
    /// a command, as in `watch "ls --al`.
    fn read(line: &str) -> Self {
        let (mut command, mut quote) = (Self::default(), None);
        let mut characters = line.char_indices();
        while let Some((at, character)) = characters.next() {
            match (quote, character) {
                (Some((open, _)), _) if character == open => quote = None,
                (None | Some(('"', _)), '\\') => {
                    command.partial.extend(characters.next().map(|it| it.1))
                }
                (None, '\'' | '"') => quote = Some((character, at + 1)),
                (None, ' ' | '\t' | '<' | '>') => {
                    let word = std::mem::take(&mut command.partial);
                    command.follows_redirection &= word.is_empty();
                    command.follows_redirection |= matches!(character, '<' | '>');
                    command.words.extend((!word.is_empty()).then_some(word));
                    command.start = at + 1;
                }
                (None, '\n' | ';' | '|' | '&' | '(' | '`') => {
                    command = Self { start: at + 1, ..Self::default() }
                }
                _ => command.partial.push(character),
            }
        }
        match quote {
            Some((_, inside))
                if line[inside..].contains(' ') && !line[inside..].contains(['\'', '"']) =>
            {
                let inner = Self::read(&line[inside..]);
                Self { start: inside + inner.start, ..inner }
            }
            _ => command,
        }
    }
}

pub(crate) fn complete(kernel: &Rc<Kernel>, line: &str) -> Completion {
    let shell = Interpreter::new(kernel.clone(), Session::with_current(kernel, |it| it.clone()));
    if let Some(completion) = shell.complete_variable(line) {
        return completion;
    }
    let Unfinished { words, partial, mut start, follows_redirection } = Unfinished::read(line);
    let is_prefix = |word: &&String| {
        PREFIXES.contains(&&***word) || word.split_once('=').is_some_and(|it| is_name(it.0))
    };
    let words = shell.unalias(&words[words.iter().take_while(is_prefix).count()..]);
    let mut typed = &*partial;
    let candidates: BTreeSet<String> = if follows_redirection {
        shell.paths(typed, |_| true)
    } else if words.is_empty() && !typed.contains('/') {
        // A tool and its `.sh` twin are one choice until the dot is typed.
        let names = shell.command_names();
        let is_twin = |name: &str| {
            name.strip_suffix(".sh").is_some_and(|it| names.contains(it) && typed.len() <= it.len())
        };
        names.iter().filter(|name| !is_twin(name)).cloned().collect()
    } else if words.is_empty() {
        shell.paths(typed, |entry| entry.metadata.is_executable())
    } else {
        // In `--topic=or` and `1,2,` only the end is completed.
        let cut = typed.rfind(['=', ',']).filter(|_| line.ends_with(typed)).map_or(0, |at| at + 1);
        let option = typed[..cut].split_once('=').map(|it| it.0).filter(|it| it.starts_with('-'));
        let words: Vec<_> = words.iter().cloned().chain(option.map(String::from)).collect();
        if cut > 0 {
            typed = &typed[cut..];
            start = line.len() - typed.len();
        }
        match kernel.system.complete(&words, typed) {
            Some(found) => found.into_iter().collect(),
            None => shell
                .paths(typed, |it| it.metadata.is_dir() || !matches!(&*words[0], "cd" | "pushd")),
        }
    };
    let fitting = candidates.iter().filter(|candidate| candidate.starts_with(typed));
    Completion { start, candidates: fitting.map(|candidate| quote(candidate)).collect() }
}

/// Quotes only what needs it, and leaves a leading `~/` or `$NAME/` to be expanded.
fn quote(word: &str) -> String {
    let expanded = word.find('/').filter(|_| word.starts_with(['~', '$'])).map_or(0, |at| at + 1);
    match word.split_at(expanded) {
        (_, rest) if rest.chars().all(|c| c.is_alphanumeric() || "-_./:=@+%,".contains(c)) => {
            word.to_owned()
        }
        (lead, rest) => format!("{lead}{}", shell_words::quote(rest)),
    }
}

impl Interpreter {
    /// Every name that would run something.
    pub(super) fn command_names(&self) -> BTreeSet<String> {
        let (files, path) = (self.files(), self.session.text_of("PATH").unwrap_or_default());
        let entries =
            path.split(':').flat_map(|directory| files.list(directory).unwrap_or_default());
        let programs = entries.filter(|it| it.metadata.is_file() && it.metadata.is_executable());
        let defined = self.session.functions.keys().chain(self.session.aliases.keys()).cloned();
        programs
            .map(|entry| entry.name)
            .chain(defined)
            .chain(builtins::names().map(String::from))
            .collect()
    }

    fn unalias(&self, words: &[String]) -> Vec<String> {
        let value = words.first().and_then(|first| self.session.aliases.get(first));
        match value.and_then(|value| shell_words::split(value).ok()) {
            Some(expanded) => [&expanded, &words[1..]].concat(),
            None => words.to_vec(),
        }
    }

    fn complete_variable(&self, line: &str) -> Option<Completion> {
        let lead = line.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let close = if lead.ends_with("${") { "}" } else { lead.strip_suffix('$').map(|_| "")? };
        let names = self.session.variables.visible().into_keys();
        let fitting = names.filter(|name| name.starts_with(&line[lead.len()..]));
        Some(Completion {
            start: lead.len(),
            candidates: fitting.map(|name| format!("{name}{close}")).collect(),
        })
    }

    /// The wanted entries of the directory that `typed` leads into. Directories end in a slash.
    fn paths(&self, typed: &str, wanted: impl Fn(&Entry) -> bool) -> BTreeSet<String> {
        let (directory, name) = typed.split_at(typed.rfind('/').map_or(0, |at| at + 1));
        let (first, rest) = directory.split_at(directory.find('/').unwrap_or(0));
        let variable = if first == "~" { Some("HOME") } else { first.strip_prefix('$') };
        let lead =
            variable.and_then(|name| self.session.text_of(name)).unwrap_or_else(|| first.into());
        let entries = self.files().list(&format!("{lead}{rest}.")).unwrap_or_default().into_iter();
        entries
            .filter(|entry| {
                wanted(entry) && (name.starts_with('.') || !entry.name.starts_with('.'))
            })
            .map(|it| {
                format!("{directory}{}{}", it.name, if it.metadata.is_dir() { "/" } else { "" })
            })
            .collect()
    }
}
