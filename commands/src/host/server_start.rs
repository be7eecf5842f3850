//! `kafka-server-start`.

use kdrill_shell::{Signal, Status};
use kdrill_sim::{NodeConfig, Process, ServerError, Timestamp, parse_properties};

use super::disk::server_log::Line;
use super::machine::Change;
use super::service::{POLL, Service, Tail};
use crate::KAFKA_RELEASE;
use crate::tool::{Call, Order, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("kafka-server-start", "start this host's broker or controller", |call| {
        Box::pin(run(call))
    })
    .usage(USAGE)
    .order(Order::NoOptions);

const USAGE: &str = "[-daemon] server.properties [--override property=value]*";

const OPTIONS: &str = "\
Option               Description
------               -----------
--override <String>  A key=value that counts instead of the file's line.
--version            Show the version of Kafka.
";

async fn run(call: &Call) -> Outcome {
    let words: Vec<&str> = call.operands().iter().map(String::as_str).collect();
    let is_daemon = words.first() == Some(&"-daemon");
    let Some((file, options)) = words[usize::from(is_daemon)..].split_first() else {
        call.println(format!("USAGE: {} {USAGE}", call.name())).await;
        call.answer(false);
        return Ok(());
    };
    if words.contains(&"--version") {
        call.println(KAFKA_RELEASE).await;
        return Ok(());
    }
    let service = Service::on(call, call.host()).ok_or(
        "no broker or controller is installed on this host; `lab ps` lists those that have one",
    )?;
    let config = match overrides(options) {
        Ok((_, strays)) if !strays.is_empty() => {
            call.eprint(format!("Found non argument parameters: {}\n{OPTIONS}", strays.join(",")))
                .await;
            call.answer(false);
            return Ok(());
        }
        Ok((overrides, _)) => read_config(call, file, &overrides).await,
        Err(error) => Err(error),
    };
    if !service.is_down() {
        return refuse_second_process(call, config, is_daemon).await;
    }
    let (tail, _) = Tail::of(service);
    let id = call.cluster().machine_at(call.host()).map(|node| node.id()).unwrap_or_default();
    call.cluster_mut().launch_with(id, config).map_err(|error| error.to_string())?;
    if is_daemon { Ok(()) } else { attend(call, service, tail).await }
}

/// The values of `--override`, and the words that are no options (`Kafka.getPropsFromArgs`).
fn overrides<'a>(words: &[&'a str]) -> Result<(Vec<&'a str>, Vec<&'a str>), ServerError> {
    let (mut values, mut strays, mut words) = (Vec::new(), Vec::new(), words.iter().copied());
    while let Some(word) = words.next() {
        let Some(option) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
            strays.push(word);
            continue;
        };
        let (name, attached) =
            option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        if name != "override" {
            let message = format!("{name} is not a recognized option");
            return Err(ServerError::new("joptsimple.UnrecognizedOptionException", message));
        }
        values.push(attached.or_else(|| words.next()).ok_or_else(|| {
            let class = "joptsimple.OptionMissingRequiredArgumentException";
            ServerError::new(class, "Option override requires an argument")
        })?);
    }
    Ok((values, strays))
}

async fn read_config(
    call: &Call,
    path: &str,
    overrides: &[&str],
) -> Result<NodeConfig, ServerError> {
    let file = call.open_for_kafka(path);
    let file = file.map_err(|_| ServerError::new("java.nio.file.NoSuchFileException", path))?;
    let mut lines = parse_properties(&file.read_to_end().await)?;
    for (name, value) in overrides.iter().map(|it| it.split_once('=').unwrap_or((it, ""))) {
        lines.insert(name.to_owned(), value.to_owned());
    }
    NodeConfig::read(lines)
}

/// The process that runs holds a lock on each of its dirs (`KafkaRaftManager.lockDataDir`).
async fn refuse_second_process(
    call: &Call,
    config: Result<NodeConfig, ServerError>,
    is_daemon: bool,
) -> Outcome {
    let running = call.cluster().machine_at(call.host()).map(|node| node.config().clone());
    let cause = match config {
        Err(error) => error,
        Ok(config) => {
            let is_locked =
                |dir: &&str| running.as_ref().is_some_and(|it| it.directories().contains(dir));
            let dir = config.directories().into_iter().find(is_locked);
            let dir = dir.ok_or("a second Kafka process on one host is not simulated; `lab add` brings another host")?;
            let message = format!(
                "Failed to acquire lock on file .lock in {dir}. A Kafka instance in another process or thread is using this directory."
            );
            ServerError::new("org.apache.kafka.common.KafkaException", message)
        }
    };
    call.note(format!(
        "Kafka is already running on {}, so the second process has exited.",
        call.host()
    ));
    if !is_daemon {
        call.println(Line::of_failure(Timestamp(call.now().0), &cause).to_string()).await;
        call.answer(false);
    }
    Ok(())
}

/// Prints the log for as long as the process lives, and passes signals on to it.
async fn attend(call: &Call, service: Service<'_>, mut tail: Tail<'_>) -> Outcome {
    let mut tether = Tether(Some(call));
    let holds_terminal = !call.is_in_background();
    let gives_way = holds_terminal && !call.is_strict();
    let mut signal = None;
    loop {
        call.print(tail.fresh_lines().iter().map(|line| format!("{line}\n")).collect::<String>())
            .await;
        match service.state().0 {
            process if process.is_down() => break,
            Process::Running if gives_way => {
                tether.0 = None;
                call.note(
                    "Real Kafka would keep this terminal, and you would open another. Here it goes \
                     on in the background; `kafka-server-stop.sh` ends it.",
                );
                return Ok(());
            }
            _ => {}
        }
        let _following = (holds_terminal && !gives_way).then(|| call.follow());
        if let Err(caught) = call.interruptible(call.sleep(POLL)).await {
            signal = Some(caught);
            signal_server(call, Change::Stop);
        }
    }
    tether.0 = None;
    call.exit_with(match service.state().0 {
        Process::Stopped => signal.unwrap_or(Signal::Terminate).status(),
        _ if service.has_exited_by_itself() => Status::FAILURE,
        _ => Signal::Kill.status(),
    });
    Ok(())
}

/// A process that has ended meanwhile needs no signal.
fn signal_server(call: &Call, change: Change) {
    let mut cluster = call.cluster_mut();
    if let Some(id) = cluster.machine_at(call.host()).map(|node| node.id()) {
        _ = if change == Change::Kill { cluster.kill(id) } else { cluster.stop(id) };
    }
}

/// The command is the JVM, so a signal that it cannot catch crashes the server.
struct Tether<'a>(Option<&'a Call>);

impl Drop for Tether<'_> {
    fn drop(&mut self) {
        // The cluster is in use only if the whole sandbox is being replaced.
        if let Some(call) = self.0.filter(|call| call.world.cluster().try_borrow_mut().is_ok()) {
            signal_server(call, Change::Kill);
        }
    }
}
