//! The shell's options, arguments and history.

use std::rc::Rc;

use super::control::number;
use super::declare::array_literal;
use super::flags::Flags;
use super::{Interpreter, Run, Unwind, error};
use crate::Status;
use crate::interpreter::options::{SET_OPTIONS, SHOPT_OPTIONS};
use crate::interpreter::variables::Value;
use crate::os::weight_of_words;
use crate::syntax::escape::quoted_if_needed;

fn option_line(name: &str, is_on: bool) -> String {
    format!("{name:<15}\t{}\n", if is_on { "on" } else { "off" })
}

pub(super) async fn set(shell: &mut Interpreter, args: &[String]) -> Run {
    if args.is_empty() {
        shell.print(variable_listing(shell)).await;
    }
    let (mut args, mut replaces_args) = (args.iter(), false);
    while let Some(word) = args.as_slice().first().filter(|it| it.starts_with(['-', '+'])) {
        args.next();
        if word == "--" {
            replaces_args = true;
            break;
        } else if shell.session.options.apply(word, &mut args).map_err(Unwind::Usage)? {
            shell.print(option_listing(shell, word.starts_with('+'))).await;
        }
    }
    if replaces_args || args.len() > 0 {
        shell.session.args = args.as_slice().into();
        if let Some(frame) = shell.at.frames.last_mut() {
            frame.args_claim = Some(Rc::new(shell.kernel.claim(weight_of_words(args))));
        }
    }
    Ok(Status::SUCCESS)
}

fn variable_listing(shell: &Interpreter) -> String {
    let variables = shell.session.variables.visible().into_iter();
    let lines = variables.filter_map(|(name, variable)| match &variable.value {
        Value::Unset => None,
        Value::Scalar(text) => Some(format!("{name}={}\n", quoted_if_needed(text))),
        Value::Array(array) => Some(format!("{name}={}\n", array_literal(array))),
    });
    lines.collect()
}

fn option_listing(shell: &Interpreter, as_commands: bool) -> String {
    let lines = SET_OPTIONS.map(|(name, _, flag)| match (as_commands, shell.is_on(flag)) {
        (true, is_on) => format!("set {}o {name}\n", if is_on { '-' } else { '+' }),
        (false, is_on) => option_line(name, is_on),
    });
    lines.concat()
}

pub(super) async fn shopt(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "opqsu")?;
    let known = if flags.has('o') { SET_OPTIONS.map(|it| (it.0, it.2)) } else { SHOPT_OPTIONS };
    if let Some(name) = flags.operands.iter().find(|&name| known.iter().all(|it| it.0 != name)) {
        return error(format!("{name}: invalid shell option name, or not supported by this shell"));
    }
    let is_named = !flags.operands.is_empty();
    let mut status = Status::SUCCESS;
    for (name, flag) in
        known.into_iter().filter(|it| !is_named || flags.operands.iter().any(|name| name == it.0))
    {
        let is_on = shell.is_on(flag);
        if is_named && (flags.has('s') || flags.has('u')) {
            shell.session.options.set(flag, flags.has('s'));
            continue;
        } else if flags.has('p') {
            shell.print(format!("shopt -{} {name}\n", if is_on { 's' } else { 'u' })).await;
        } else if !flags.has('q') {
            shell.print(option_line(name, is_on)).await;
        }
        status = status.max(Status::success_if(is_on || !is_named));
    }
    Ok(status)
}

pub(super) async fn shift(shell: &mut Interpreter, args: &[String]) -> Run {
    let count = args.first().map_or(Ok(1), |text| number(text))?;
    if count < 0 {
        return error(format!("{count}: shift count out of range"));
    }
    let Some(rest) = usize::try_from(count).ok().and_then(|count| shell.session.args.get(count..))
    else {
        return Ok(Status::FAILURE);
    };
    shell.kernel.charge(rest.len() as u64);
    shell.session.args = rest.into();
    Ok(Status::SUCCESS)
}

pub(super) async fn history(shell: &mut Interpreter, args: &[String]) -> Run {
    let flags = Flags::parse(args, "c")?;
    if flags.has('c') {
        shell.kernel.machine.borrow_mut().history = Rc::default();
    }
    let history = shell.kernel.machine.borrow().history.clone();
    let shown = flags.operands.first().map_or(Ok(i64::MAX), |text| number(text))?;
    let skipped = history.len().saturating_sub(usize::try_from(shown).unwrap_or(usize::MAX));
    let lines =
        (1..).zip(history.iter()).skip(skipped).map(|(number, it)| format!("{number:5}  {it}\n"));
    shell.print(lines.collect::<String>()).await;
    Ok(Status::SUCCESS)
}
