//! The shell's options, arguments and history.

use std::rc::Rc;

use super::control::number;
use super::declare::array_literal;
use super::flags::Flags;
use super::{Interpreter, Run, Unwind, error};
use crate::Status;
use crate::interpreter::options::{SET_OPTIONS, SHOPT_OPTIONS};
use crate::interpreter::variables::Value;
use crate::syntax::escape::quoted_if_needed;

fn option_line(name: &str, is_on: bool) -> String {
    format!("{name:<15}\t{}\n", if is_on { "on" } else { "off" })
}

pub(super) async fn set(shell: &mut Interpreter, args: &[String]) -> Run {
    let options = SET_OPTIONS.iter().map(|&(name, _, flag)| (name, shell.is_on(flag)));
    let listing: String = match args {
        [] => (shell.session.variables.visible().into_iter())
            .filter_map(|(name, variable)| match &variable.value {
                Value::Unset => None,
                Value::Scalar(text) => Some(format!("{name}={}\n", quoted_if_needed(text))),
                Value::Array(array) => Some(format!("{name}={}\n", array_literal(array))),
            })
            .collect(),
        [only] if only == "-o" => options.map(|(name, is_on)| option_line(name, is_on)).collect(),
        [only] if only == "+o" => options
            .map(|(name, is_on)| format!("set {}o {name}\n", if is_on { '-' } else { '+' }))
            .collect(),
        _ => return change(shell, args),
    };
    shell.print(listing).await;
    Ok(Status::SUCCESS)
}

fn change(shell: &mut Interpreter, args: &[String]) -> Run {
    let (mut args, mut replaces_args) = (args.iter(), false);
    while !replaces_args
        && let Some(word) = args.as_slice().first().filter(|it| it.starts_with(['-', '+']))
    {
        args.next();
        replaces_args = word == "--";
        if !replaces_args {
            shell.session.options.apply(word, &mut args).map_err(Unwind::Usage)?;
        }
    }
    if replaces_args || args.len() > 0 {
        shell.session.args = args.as_slice().into();
    }
    Ok(Status::SUCCESS)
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
