//! A thin `docker`, for which each host is a container of the same name.

use kdrill_sim::Process;

use super::machine::Change;
use super::service::{Service, container, exec};
use super::ssh::Remote;
use super::{container_names, copy};
use crate::tool::{Call, Grammar, Order, Outcome, Tool, fail, opt};

pub(super) const TOOL: Tool =
    Tool::new("docker", "Treat the hosts as containers", |call| Box::pin(run(call)))
        .usage("[compose] VERB [OPTION]... CONTAINER ...")
        .options(COMPOSE_OPTIONS)
        .order(Order::OptionsFirst)
        .verbs(VERBS);

const COMPOSE_OPTIONS: &str = "f|file= p|project-name=";
const COMPOSE: Grammar = Grammar::new(COMPOSE_OPTIONS, Order::OptionsFirst);
const EXEC: Grammar =
    Grammar::new("i|interactive t|tty T|no-TTY u|user= e|env= w|workdir=", Order::OptionsFirst);
const COPY: Grammar = Grammar::new("q|quiet", Order::Anywhere);
const LIST: Grammar = Grammar::new("a|all q|quiet format=", Order::Anywhere);
pub(super) const LOGS: Grammar = Grammar::new("f|follow tail|n= since=", Order::Anywhere);
/// For the verbs that start, stop or pause a container.
const CHANGE: Grammar = Grammar::new("t|time= s|signal= d|detach", Order::Anywhere);

const VERBS: &str = "exec cp ps logs start stop restart kill pause unpause";

async fn run(call: &Call) -> Outcome {
    let group = call.required_operands()?[0].as_str();
    let is_compose = group == "compose" || call.name() == "docker-compose";
    let inner;
    let line = if matches!(group, "compose" | "container") {
        inner = call.subcommand(&COMPOSE)?;
        &inner
    } else {
        call
    };
    match line.required_operands()?[0].as_str() {
        "exec" => run_in(call, &line.subcommand(&EXEC)?, is_compose).await,
        "cp" => copy::between(call, line.subcommand(&COPY)?.operands(), |it| find(call, it)).await,
        "ps" | "ls" => list(&line.subcommand(&LIST)?).await,
        "logs" => {
            let logs = line.subcommand(&LOGS)?;
            broker(&logs, &logs.required_operands()?[0])?.show_container_log().await
        }
        verb => {
            let order = || line.subcommand(&CHANGE);
            let changes = match verb {
                "start" | "up" => &[Change::Start],
                "stop" => &[Change::Stop],
                "restart" => &[Change::Stop, Change::Start][..],
                "kill" => {
                    &[Change::of_signal(order()?.value(opt!("s" in CHANGE)).unwrap_or("KILL"))?]
                }
                "pause" => &[Change::Pause],
                "unpause" => &[Change::Resume],
                _ => {
                    return Err(format!("'{verb}' is not supported; the verbs are: {VERBS}").into());
                }
            };
            for name in order()?.required_operands()? {
                broker(call, name)?.order(changes).await?;
                if !is_compose {
                    call.println(name).await;
                }
            }
            Ok(())
        }
    }
}

fn no_such_container(name: &str) -> String {
    format!("Error response from daemon: No such container: {name}")
}

fn find(call: &Call, name: &str) -> Outcome<Remote> {
    Ok(container(call, name).ok_or_else(|| no_such_container(name))?)
}

fn broker<'a>(call: &'a Call, name: &'a str) -> Outcome<Service<'a>> {
    Ok(Service::on(call, name).ok_or_else(|| no_such_container(name))?)
}

/// Compose passes input on unasked.
async fn run_in(call: &Call, line: &Call, is_compose: bool) -> Outcome {
    let Some((name, words @ [program, ..])) = line.operands().split_first() else {
        return Err(call.misuse("exec takes a container and a command"));
    };
    let container = find(call, name)?;
    match Service::on(call, name).map(|service| service.state().0) {
        Some(Process::Paused) => {
            let advice = "unpause the container before exec";
            return Err(format!(
                "Error response from daemon: Container {name} is paused, {advice}"
            )
            .into());
        }
        Some(process) if process.is_down() => {
            return Err(
                format!("Error response from daemon: container {name} is not running").into()
            );
        }
        _ => {}
    }
    let mut launch = exec(call, &container, words, is_compose || line.has(opt!("i" in EXEC)));
    for (option, value) in line.options() {
        launch = match value.split_once('=') {
            _ if option == opt!("w" in EXEC) => launch.cwd(value),
            _ if option == opt!("u" in EXEC) => launch.env("USER", value),
            Some((name, value)) if option == opt!("e" in EXEC) => launch.env(name, value),
            None if option == opt!("e" in EXEC) => {
                launch.env(value, call.env().get(value).map_or("", String::as_str))
            }
            _ => launch,
        };
    }
    let failure =
        |error| fail(126, format!("OCI runtime exec failed: exec: \"{program}\": {error}"));
    launch.run().await.map(|status| call.exit_with(status)).map_err(failure)
}

async fn list(call: &Call) -> Outcome {
    let names = container_names(&call.cluster());
    let width = names.iter().map(String::len).max().unwrap_or(0) + 3;
    let format =
        call.value(opt!("format" in LIST)).or(call.has(opt!("q" in LIST)).then_some("{{.Names}}"));
    if format.is_none() {
        call.println(format!("{:width$}STATUS", "NAMES")).await;
    }
    for name in &names {
        let status = match Service::on(call, name).map(|service| (service.state().0, service.age()))
        {
            Some((process, _)) if process.is_down() && !call.has(opt!("a" in LIST)) => continue,
            Some((Process::Stopped, age)) => format!("Exited (143) {age} seconds ago"),
            Some((Process::Crashed, age))
                if Service::on(call, name).is_some_and(Service::has_exited_by_itself) =>
            {
                format!("Exited (1) {age} seconds ago")
            }
            Some((Process::Crashed, age)) => format!("Exited (137) {age} seconds ago"),
            Some((Process::Paused, age)) => format!("Up {age} seconds (Paused)"),
            Some((_, age)) => format!("Up {age} seconds"),
            None => "Up".to_owned(),
        };
        let line = format.map_or_else(
            || format!("{name:width$}{status}"),
            |it| {
                it.replace("{{.Names}}", name).replace("{{.Status}}", &status).replace("\\t", "\t")
            },
        );
        if line.contains("{{") {
            return Err("only {{.Names}} and {{.Status}} are supported in --format".into());
        }
        call.println(line).await;
    }
    Ok(())
}
