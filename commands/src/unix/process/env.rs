//! `env` and `printenv`.

use std::collections::BTreeMap;

use crate::tool::{Call, Order, Outcome, Tool, opt};

pub(super) const ENV: Tool = Tool::new("env", "Run a program in a changed environment", |call| {
    Box::pin(env(call))
})
.usage("[OPTION]... [NAME=VALUE]... [COMMAND [ARGUMENT]...]")
.options("i|ignore-environment u|unset= C|chdir=")
.order(Order::OptionsFirst)
.error_status(125)
.lacks(
    "0 null S split-string block-signal default-signal ignore-signal list-signal-handling v \
         debug version",
);

pub(super) const PRINTENV: Tool =
    Tool::new("printenv", "Print environment variables", |call| Box::pin(printenv(call)))
        .usage("[NAME]...")
        .error_status(2)
        .lacks("0 null version");

async fn env(call: &Call) -> Outcome {
    let mut variables =
        if call.has(opt!("i" in ENV)) { BTreeMap::new() } else { call.env().clone() };
    variables.retain(|name, _| !call.values(opt!("u" in ENV)).any(|unset| unset == name));
    let mut words = call.operands();
    while let Some((name, value)) = words.first().and_then(|word| word.split_once('=')) {
        variables.insert(name.to_owned(), value.to_owned());
        words = &words[1..];
    }
    let Some(program) = words.first() else {
        call.print(listing(&variables)).await;
        return Ok(());
    };
    let directory = call.value(opt!("C" in ENV)).unwrap_or(".");
    (call.files().list(directory))
        .map_err(|error| format!("cannot change directory to '{directory}': {error}"))?;
    let launch = call.command(words).cwd(directory).env_clear();
    let launch = variables.iter().fold(launch, |launch, (name, value)| launch.env(name, value));
    call.hand_over(program, launch).await
}

async fn printenv(call: &Call) -> Outcome {
    if call.operands().is_empty() {
        call.print(listing(call.env())).await;
    }
    for name in call.operands() {
        match call.env().get(name) {
            Some(value) => call.println(value).await,
            None => call.answer(false),
        }
    }
    Ok(())
}

fn listing(variables: &BTreeMap<String, String>) -> String {
    variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect()
}
