//! What a command's name stands for: `alias`, `type`, `command` and `hash`.

use std::rc::Rc;

use super::flags::Flags;
use super::{Interpreter, Run, error, find};
use crate::Status;
use crate::interpreter::memory::check_definitions;
use crate::os::find_in_path;
use crate::syntax::KEYWORDS;
use crate::syntax::escape::single_quoted;

enum Meaning {
    Alias(String),
    Keyword,
    Function(String),
    Builtin,
    File(String),
}

impl Meaning {
    /// All that `name` could mean, the one that counts first.
    fn all(shell: &Interpreter, name: &str) -> Vec<Self> {
        let inner = [
            shell.session.aliases.get(name).cloned().map(Self::Alias),
            KEYWORDS.contains(&name).then_some(Self::Keyword),
            shell.function_definition(name).map(Self::Function),
            find(name).map(|_| Self::Builtin),
        ];
        let (files, path) = (shell.files(), shell.session.text_of("PATH"));
        let mut paths: Vec<_> = find_in_path(&files, path.as_deref(), name).collect();
        if name.contains('/') {
            let is_program = files.metadata(name).map_or_else(
                |_| shell.kernel.system.program_for_missing_path(name).is_some(),
                |file| file.is_file() && file.is_executable(),
            );
            paths = is_program.then(|| name.to_owned()).into_iter().collect();
        }
        inner.into_iter().flatten().chain(paths.into_iter().map(Self::File)).collect()
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Alias(_) => "alias",
            Self::Keyword => "keyword",
            Self::Function(_) => "function",
            Self::Builtin => "builtin",
            Self::File(_) => "file",
        }
    }

    fn sentence(&self, name: &str) -> String {
        match self {
            Self::Alias(value) => format!("{name} is aliased to `{value}'\n"),
            Self::Keyword | Self::Builtin => format!("{name} is a shell {}\n", self.kind()),
            Self::Function(definition) => format!("{name} is a function\n{definition}"),
            Self::File(path) => format!("{name} is {path}\n"),
        }
    }
}

fn alias_definition(name: &str, value: &str) -> String {
    format!("alias {name}={}\n", single_quoted(value))
}

async fn not_found(shell: &Interpreter, builtin: &str, name: &str) -> Run {
    shell.conclude_builtin(builtin, error(format!("{name}: not found"))).await
}

/// `type`
pub(super) async fn describe(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "apPt")?;
    let wants_path = flags.has('p') || flags.has('P');
    let mut status = Status::SUCCESS;
    for name in flags.operands {
        let mut meanings = Meaning::all(shell, name);
        meanings.retain(|meaning| !flags.has('P') || matches!(meaning, Meaning::File(_)));
        if meanings.is_empty() {
            let is_quiet = wants_path || flags.has('t');
            status =
                if is_quiet { Status::FAILURE } else { not_found(shell, "type", name).await? };
        }
        for meaning in meanings.iter().take(if flags.has('a') { usize::MAX } else { 1 }) {
            match meaning {
                _ if flags.has('t') => shell.print(format!("{}\n", meaning.kind())).await,
                Meaning::File(path) if wants_path => shell.print(format!("{path}\n")).await,
                _ if wants_path => {}
                _ => shell.print(meaning.sentence(name)).await,
            }
        }
    }
    Ok(status)
}

pub(super) async fn command(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "pvV")?;
    let mut words = flags.operands;
    if flags.has('V') {
        return describe(shell, words).await;
    } else if !flags.has('v') {
        while words.first().is_some_and(|word| word == "command") {
            words = &words[1..];
        }
        return run_nested(shell, words).await;
    }
    let mut is_any_found = words.is_empty();
    for name in words {
        let line = match Meaning::all(shell, name).first() {
            None => continue,
            Some(Meaning::Alias(value)) => alias_definition(name, value),
            Some(Meaning::File(path)) => format!("{path}\n"),
            Some(_) => format!("{name}\n"),
        };
        is_any_found = true;
        shell.print(line).await;
    }
    Ok(Status::success_if(is_any_found))
}

pub(super) async fn builtin(shell: &mut Interpreter, args: &[String]) -> Run {
    match args.first() {
        Some(name) if find(name).is_none() => error(format!("{name}: not a shell builtin")),
        _ => run_nested(shell, args).await,
    }
}

async fn run_nested(shell: &mut Interpreter, words: &[String]) -> Run {
    if words.is_empty() {
        return Ok(Status::SUCCESS);
    }
    let words = words.to_vec();
    shell.at.nesting += 1;
    let outcome = shell.call(|shell| Box::pin(shell.run_builtin_or_program(words))).await;
    shell.at.nesting -= 1;
    outcome
}

/// Nothing is cached, but scripts use this to test for a command.
pub(super) async fn hash(shell: &mut Interpreter, args: &[String]) -> Run {
    let mut status = Status::SUCCESS;
    for name in Flags::parse(args, "r")?.operands {
        if Meaning::all(shell, name).is_empty() {
            status = not_found(shell, "hash", name).await?;
        }
    }
    Ok(status)
}

pub(super) async fn alias(shell: &mut Interpreter, args: &[String]) -> Run {
    let words = Flags::parse(args, "p")?.operands;
    if words.is_empty() {
        let all = shell.session.aliases.iter().map(|(name, value)| alias_definition(name, value));
        shell.print(all.collect::<String>()).await;
    }
    let mut status = Status::SUCCESS;
    for word in words {
        if let Some((name, value)) = word.split_once('=') {
            let aliases = shell.session.aliases.iter().map(|(name, text)| (&**name, &**text));
            check_definitions("aliases", aliases.filter(|it| it.0 != name).chain([(name, value)]))?;
            Rc::make_mut(&mut shell.session.aliases).insert(name.to_owned(), value.to_owned());
        } else if let Some(value) = shell.session.aliases.get(word) {
            shell.print(alias_definition(word, value)).await;
        } else {
            status = not_found(shell, "alias", word).await?;
        }
    }
    Ok(status)
}

pub(super) async fn unalias(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "a")?;
    if flags.has('a') {
        shell.session.aliases = Rc::default();
    }
    let mut status = Status::SUCCESS;
    for name in flags.operands {
        if Rc::make_mut(&mut shell.session.aliases).remove(name).is_none() {
            status = not_found(shell, "unalias", name).await?;
        }
    }
    Ok(status)
}
