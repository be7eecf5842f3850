//! `systemctl` and `service`, for the one unit that there is.

use kdrill_shell::{Status, Time};
use kdrill_sim::Process;

use super::journalctl::journal_line;
use super::machine::Change;
use super::service::{Service, is_kafka};
use crate::tool::dates::date_of;
use crate::tool::{Call, Outcome, Tool, fail, opt};

pub(super) const TOOL: Tool =
    Tool::new("systemctl", "Start, stop or look at Kafka", |call| Box::pin(systemctl(call)))
        .usage("[OPTION]... VERB kafka")
        .options("q|quiet l|full no-pager n|lines= s|signal=")
        .verbs(VERBS);

pub(super) const SERVICE: Tool =
    Tool::new("service", "Start, stop or look at Kafka", |call| Box::pin(service(call)))
        .usage("kafka VERB");

const VERBS: &str = "start stop restart kill status is-active is-failed is-enabled daemon-reload";

/// The exit code for a service that is not running.
const INACTIVE: Status = Status(3);

async fn systemctl(call: &Call) -> Outcome {
    match call.operands() {
        [verb] if verb == "daemon-reload" => Ok(()),
        [verb, unit] => act(call, verb, unit).await,
        _ => Err(call.misuse("give a verb and the unit, as in `systemctl status kafka'")),
    }
}

async fn service(call: &Call) -> Outcome {
    let [unit, verb] = call.two_operands()?;
    act(call, verb, unit).await
}

async fn act(call: &Call, verb: &str, unit: &str) -> Outcome {
    let service = Service::on(call, call.host()).filter(|_| is_kafka(unit));
    let unit = format!("{}.service", unit.trim_end_matches(".service"));
    let state = service.map_or("inactive", |service| state_name(service.state().0));
    match (verb, service) {
        ("is-active", _) => {
            answer(call, state, if state == "active" { Status::SUCCESS } else { INACTIVE }).await
        }
        ("is-failed", _) => answer(call, state, Status::success_if(state == "failed")).await,
        _ if !VERBS.split(' ').any(|known| known == verb) => {
            return Err(format!("'{verb}' is not supported; the verbs are: {VERBS}").into());
        }
        ("status", None) => return Err(fail(4, format!("Unit {unit} could not be found."))),
        (_, None) => {
            return Err(fail(5, format!("Failed to {verb} {unit}: Unit {unit} not found.")));
        }
        ("is-enabled", _) => answer(call, "enabled", Status::SUCCESS).await,
        ("status", Some(service)) => status(call, service, &unit).await?,
        ("kill", Some(service)) => {
            service.order(&[Change::of_signal(call.value(opt!("s")).unwrap_or("TERM"))?]).await?
        }
        ("start", Some(service)) => service.order(&[Change::Launch]).await?,
        ("stop", Some(service)) => service.order(&[Change::Stop]).await?,
        ("restart", Some(service)) => service.order(&[Change::Stop, Change::Launch]).await?,
        _ => return Err(call.misuse(format!("{verb} takes no unit"))),
    }
    Ok(())
}

/// Systemd knows that the process exists, but not whether it answers.
fn state_name(process: Process) -> &'static str {
    match process {
        Process::Starting | Process::Running | Process::Paused => "active",
        Process::Stopping => "deactivating",
        Process::Stopped => "inactive",
        Process::Crashed => "failed",
    }
}

async fn answer(call: &Call, word: &str, status: Status) {
    if !call.has(opt!("q")) {
        call.println(word).await;
    }
    call.exit_with(status);
}

async fn status(call: &Call, service: Service<'_>, unit: &str) -> Outcome {
    let (process, since) = service.state();
    let (mark, detail) = match process {
        Process::Stopping => ('●', "stop-sigterm"),
        Process::Stopped => ('○', "dead"),
        Process::Crashed if service.has_exited_by_itself() => ('×', "Result: exit-code"),
        Process::Crashed => ('×', "Result: signal"),
        _ => ('●', "running"),
    };
    let age = match service.age() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}min {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}min", seconds / 3600, seconds / 60 % 60),
    };
    let (state, since) = (state_name(process), date_of(Time(since.0)).format("%a %F %T UTC"));
    call.println(format!("{mark} {unit} - Apache Kafka")).await;
    call.println(format!(
        "     Loaded: loaded (/etc/systemd/system/{unit}; enabled; preset: enabled)"
    ))
    .await;
    call.println(format!("     Active: {state} ({detail}) since {since}; {age} ago\n")).await;
    let last = call.count(opt!("n"), "number of lines")?.unwrap_or(10);
    service.show_log(Some(last), |line| Some(journal_line(service.host, line))).await;
    call.exit_with(if state == "active" { Status::SUCCESS } else { INACTIVE });
    Ok(())
}
