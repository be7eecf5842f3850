//! The broker as a service: what `systemctl`, `docker` and `kubectl` have in common.

use std::time::Duration;

use kdrill_shell::{Count, Launch, Time};
use kdrill_sim::{Process, Timestamp};

use super::disk::server_log::{self, Line};
use super::machine::Change;
use super::ssh::Remote;
use super::{ADMIN_HOST, KAFKA_HOME, docker, journalctl, kubectl};
use crate::tool::dates::parse_date;
use crate::tool::numbers::parse_duration;
use crate::tool::{Call, Name, Outcome, opt};

/// How often a followed log is looked at.
const POLL: Duration = Duration::from_millis(500);

const FOLLOW: Name = opt!("f" in docker::LOGS, kubectl::TOOL, journalctl::TOOL);
const SINCE: Name = opt!("since" in docker::LOGS, kubectl::TOOL);
const TAIL: Name = opt!("tail" in docker::LOGS, kubectl::TOOL);

/// The broker on one host.
#[derive(Clone, Copy)]
pub(super) struct Service<'a> {
    call: &'a Call,
    pub(super) host: &'a str,
}

/// Whether a systemd unit is the broker's.
pub(super) fn is_kafka(unit: &str) -> bool {
    ["kafka", "kafka-server", "confluent-kafka", "confluent-server"]
        .contains(&unit.trim_end_matches(".service"))
}

impl<'a> Service<'a> {
    pub(super) fn on(call: &'a Call, host: &'a str) -> Option<Self> {
        call.cluster().broker_at(host).map(|_| Self { call, host })
    }

    /// What the process is doing, and since when it has been up or down.
    pub(super) fn state(self) -> (Process, Timestamp) {
        let cluster = self.call.cluster();
        let broker = cluster.broker_at(self.host);
        broker.map_or((Process::Stopped, cluster.now()), |it| (it.process(), it.process_since()))
    }

    pub(super) fn is_down(self) -> bool {
        self.state().0.is_down()
    }

    /// How long it has been up or down, in seconds.
    pub(super) fn age(self) -> u64 {
        self.call.now().since(Time(self.state().1.0)).as_secs()
    }

    /// What is already so is no error.
    pub(super) async fn order(self, changes: &[Change]) -> Outcome {
        for &change in changes {
            if !matches!((change, self.is_down()), (Change::Stop, true) | (Change::Start, false)) {
                change.make(self.call, &[self.host]).await?;
            }
        }
        Ok(())
    }

    pub(super) fn log(self) -> Vec<Line> {
        let cluster = self.call.cluster();
        cluster
            .broker_at(self.host)
            .map(|broker| server_log::lines(&cluster, broker))
            .unwrap_or_default()
    }

    /// Prints the wanted lines of the log, or the last so many, and with `-f` those that follow.
    pub(super) async fn show_log(
        self,
        last: Option<usize>,
        render: impl Fn(&Line) -> Option<String>,
    ) {
        let mut lines = self.log();
        let wanted: Vec<_> = lines.iter().filter_map(&render).collect();
        self.call
            .print(wanted[wanted.len().saturating_sub(last.unwrap_or(usize::MAX))..].concat())
            .await;
        while self.call.has(FOLLOW) {
            let _following = self.call.follow();
            let events = self.call.cluster().events().count();
            self.call.sleep(POLL).await;
            if self.call.cluster().events().count() != events {
                // Old events are forgotten, so lines are told apart by time and not by number.
                let latest = lines.last().map(|line| line.at);
                let seen = lines.iter().filter(|line| Some(line.at) == latest).count();
                lines = self.log();
                let fresh = lines.iter().filter(|line| Some(line.at) >= latest).skip(seen);
                self.call.print(fresh.filter_map(&render).collect::<String>()).await;
            }
        }
    }

    /// `logs` of a container tool, with the options `tail`, `since` and `f`.
    pub(super) async fn show_container_log(self) -> Outcome {
        let since = moment(self.call, SINCE)?;
        let last = self.call.value(TAIL).and_then(Count::parse);
        self.show_log(last, |line| (Some(line.at) >= since).then(|| format!("{line}\n"))).await;
        Ok(())
    }
}

/// An option's value as a date, or as a time ago such as `10m` or `-1h`.
pub(super) fn moment(call: &Call, option: Name) -> Outcome<Option<Timestamp>> {
    let Some(text) = call.value(option) else { return Ok(None) };
    let ago = text.trim_start_matches('-').trim_end_matches(" ago").replace("min", "m");
    let millis = match parse_duration(&ago) {
        Some(ago) => (Timestamp(call.now().0) - ago).0,
        None if text == "today" => call.now().0 - call.now().0 % 86_400_000,
        None => parse_date(text, call.now())?.to_millis().max(0) as u64,
    };
    Ok(Some(Timestamp(millis)))
}

/// The container on a host, where commands start in Kafka's directory.
pub(super) fn container(call: &Call, name: &str) -> Option<Remote> {
    let exists = name == ADMIN_HOST || Service::on(call, name).is_some();
    exists.then(|| Remote { host: name.to_owned(), directory: KAFKA_HOME.to_owned() })
}

/// Prepares `exec` in a container, which gets input only if it `is_interactive`.
pub(super) fn exec(
    call: &Call,
    container: &Remote,
    words: &[String],
    is_interactive: bool,
) -> Launch {
    let launch = call.command(words).on_host(&container.host, &container.directory);
    if is_interactive { launch } else { launch.stdin(call.stream_of([])) }
}
