//! The syntax of argparse4j, which the newer tools use: prefixes work, and the last value wins.

use super::argparse_help::{self as help, Usage};
use super::{Args, Arity, Need, Opt};
use crate::Reading;
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::joined;
use crate::kafka::jvm::Jvm;
use crate::kafka::{Tool, divergences};

pub(super) const HELP: &Opt = &Opt::flag("help", "show this help message and exit").short('h');

pub(crate) struct Subcommand {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
    pub(crate) options: &'static [&'static Opt],
}

/// The parser of a tool, or of one of its subcommands.
pub(crate) struct Parser<'a> {
    jvm: &'a Jvm,
    usage: Usage,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(jvm: &'a Jvm, purpose: &'static str) -> Self {
        let Tool { name: program, options, subcommands, .. } = *jvm.tool;
        Self { jvm, usage: Usage { program, subcommand: None, purpose, options, subcommands } }
    }

    /// Reads a command line that starts with a subcommand.
    pub(crate) fn parse_subcommand(&self) -> Outcome<(&'static str, Args)> {
        let (word, rest) =
            self.jvm.words().split_first().ok_or_else(|| self.refuse("too few arguments"))?;
        if is_option(word) {
            self.option(word)?;
            return Err(self.help());
        }
        let subcommands = self.usage.subcommands;
        let names = || subcommands.iter().map(|subcommand| subcommand.name);
        let matching: Vec<_> = subcommands.iter().filter(|it| it.name.starts_with(word)).collect();
        let subcommand = match matching[..] {
            [subcommand] => subcommand,
            [] => {
                let choices = joined(names().map(|name| format!("'{name}'")), ", ");
                let failure =
                    self.refuse(&format!("invalid choice: '{word}' (choose from {choices})"));
                self.jvm.eprint(help::suggestions(word, names(), ""));
                return Err(failure);
            }
            _ => return Err(self.ambiguous("command", word, names().map(String::from).collect())),
        };
        let Subcommand { name, options, .. } = *subcommand;
        self.jvm.has_read(|| Reading::Subcommand(name));
        let usage =
            Usage { subcommand: Some(name), purpose: "", options, subcommands: &[], ..self.usage };
        Ok((name, Self { jvm: self.jvm, usage }.parse(rest, self.jvm.assumed_servers())?))
    }

    /// Reads `words`. If they name nothing to connect to, `servers` stands in.
    pub(crate) fn parse(&self, words: &[String], servers: Option<String>) -> Outcome<Args> {
        let mut args = Args { known: self.usage.options.to_vec(), given: Vec::new() };
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next_if(|word| is_option(word)).filter(|word| *word != "--") {
            let (option, attached) = self.option(word)?;
            let wrong =
                |problem: &str| self.refuse(&format!("argument {}: {problem}", title(option)));
            let excludes = |other: &Opt| other.need == Need::OneOf && other != option;
            let rival = args.given.iter().find(|(other, _)| excludes(other));
            if let (Need::OneOf, Some((rival, _))) = (option.need, rival) {
                return Err(wrong(&format!("not allowed with argument {}", title(rival))));
            }
            let following = std::iter::from_fn(|| words.next_if(|word| !is_option(word)));
            let values: Vec<&str> = match (option.arity, attached) {
                (Arity::Flag, Some(value)) => {
                    return Err(wrong(&format!("ignore implicit argument '{value}'")));
                }
                (Arity::Flag, None) if option == HELP => return Err(self.help()),
                (Arity::Flag, None) => vec![""],
                (_, Some(value)) => vec![value],
                (Arity::AtLeastOne, None) => following.collect(),
                (_, None) => following.take(1).collect(),
            };
            if values.is_empty() {
                let many = option.arity == Arity::AtLeastOne;
                return Err(wrong(if many {
                    "expected 1 argument(s)"
                } else {
                    "expected one argument"
                }));
            }
            args.given.retain(|(earlier, _)| *earlier != option);
            for value in values {
                option.value_type.check(value).map_err(|cause| {
                    let (value_type, why) = (option.value_type, cause.message());
                    wrong(&format!("could not convert '{value}' to {value_type:?} ({why})"))
                })?;
                args.given.push((option, Some(value.to_owned())));
            }
        }
        if words.peek().is_some() {
            return Err(self.refuse(&format!("unrecognized arguments: '{}'", joined(words, " "))));
        }
        args.report_as_read(self.jvm);
        args.assume_servers(servers);
        self.check_needs(&args)?;
        Ok(args)
    }

    /// Prints the usage and the error.
    pub(crate) fn refuse(&self, message: &str) -> Failure {
        self.jvm.eprint(self.usage.error(message));
        Failure::Exit(1)
    }

    pub(crate) fn help(&self) -> Failure {
        self.jvm.print(format_args!(
            "{}{}",
            self.usage.help(),
            divergences::help(self.usage.program)
        ));
        Failure::Exit(1)
    }

    fn check_needs(&self, args: &Args) -> Outcome {
        let needing =
            |need| self.usage.options.iter().copied().filter(move |option| option.need == need);
        if let Some(missing) = needing(Need::Required).rfind(|option| !args.has(option)) {
            return Err(self.refuse(&format!("argument {} is required", title(missing))));
        }
        let choices = joined(needing(Need::OneOf).map(title), " ");
        if !choices.is_empty() && !needing(Need::OneOf).any(|option| args.has(option)) {
            return Err(self.refuse(&format!("one of the arguments {choices} is required")));
        }
        Ok(())
    }

    /// The option that `word` names, and the value attached to it.
    fn option<'w>(&self, word: &'w str) -> Outcome<(&'static Opt, Option<&'w str>)> {
        let options = || self.usage.options.iter().chain([&HELP]);
        let (flag, attached) = word.split_once('=').map_or((word, None), |(f, v)| (f, Some(v)));
        if let Some(prefix) = flag.strip_prefix("--") {
            let matching: Vec<_> = options().filter(|it| it.name.starts_with(prefix)).collect();
            match (matching.iter().find(|it| it.name == prefix), &matching[..]) {
                (Some(option), _) | (None, [option]) => return Ok((option, attached)),
                (None, []) => {}
                (None, _) => {
                    let flags = matching.iter().map(|option| format!("--{}", option.name));
                    return Err(self.ambiguous("option", flag, flags.collect()));
                }
            }
        }
        let short = options().find_map(|it| Some((it, word[1..].strip_prefix(it.short?)?)));
        if let Some((option, rest)) = short {
            let value = rest.strip_prefix('=').unwrap_or(rest);
            return Ok((option, (!rest.is_empty()).then_some(value)));
        }
        let failure = self.refuse(&format!("unrecognized arguments: '{word}'"));
        let body = word.trim_start_matches('-');
        if body.len() >= 2 {
            self.jvm.eprint(help::suggestions(body, options().map(|option| option.name), "--"));
        }
        Err(failure)
    }

    fn ambiguous(&self, what: &str, word: &str, mut matches: Vec<String>) -> Failure {
        matches.sort();
        self.refuse(&format!("ambiguous {what}: {word} could match {}", matches.join(", ")))
    }
}

/// A negative whole number is a value.
fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|rest| !rest.bytes().all(|byte| byte.is_ascii_digit()))
}

fn title(option: &Opt) -> String {
    let short = option.short.map(|letter| format!("/-{letter}"));
    format!("--{}{}", option.name, short.unwrap_or_default())
}
