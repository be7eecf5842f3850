//! `rehearse`: run a plan on a fork of the cluster to its end, and report what it would do.

mod floor;
mod judge;
mod leadership;
mod print;
mod report;
mod watch;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use kdrill_commands::{Command, Context, Failure, Launch, Refusal, Throttles, launch_plan};
use kdrill_shell::Status;
use kdrill_sim::{ByteRate, Bytes, Cluster};

pub use self::report::{BrokerReport, Concern, Ending, Moment, Report, Verdict};
use self::watch::Watch;
use crate::words::span;

const USAGE: &str = "rehearse PLAN [--throttle N] [--replica-alter-log-dirs-throttle N] [--json]";
const HELP: &str = "\
Runs a reassignment plan on a fork of the cluster, and reports what it would do.
The cluster itself is left as it is. A PLAN of - is read from standard input.

  --throttle N    limit each broker's copying to N bytes a second, as --execute does
  --replica-alter-log-dirs-throttle N
                  the same for copying between a broker's disks
  --json          print the report as JSON

Exits with 0 if the plan is safe, 1 if it is unsafe or never ends, and 2 if Kafka
would refuse it.
";

/// The latest rehearsal, for a front end to show.
#[derive(Clone, Debug, PartialEq)]
pub enum Rehearsal {
    Running { elapsed: Duration, percent: u64, moved: Bytes },
    Done(Rc<Report>),
}

/// Where the command leaves its progress and its report.
pub(crate) type Latest = Rc<RefCell<Option<Rehearsal>>>;

pub(crate) fn command(latest: &Latest) -> Command {
    let latest = latest.clone();
    let words = ["--throttle", "--replica-alter-log-dirs-throttle", "--json", "--help"];
    Command::new("rehearse", "try a reassignment plan on a fork", move |cx| run(cx, latest.clone()))
        .completing(move |_| words.map(String::from).into())
}

#[derive(Default)]
struct Options {
    plan: String,
    throttles: Throttles,
    json: bool,
}

fn refusal(message: impl std::fmt::Display) -> Failure {
    Failure::new(message).with_status(Status::USAGE)
}

impl Options {
    fn parse(words: &[String]) -> Result<Self, Failure> {
        let (mut options, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let (name, attached) =
                word.split_once('=').map_or((&**word, None), |(a, b)| (a, Some(b)));
            let mut rate = || {
                let value = attached.or_else(|| words.next().map(String::as_str));
                let rate = value.and_then(|value| value.parse().ok()).map(ByteRate);
                rate.ok_or_else(|| {
                    refusal(format!("{name} takes bytes a second, such as 50000000"))
                })
            };
            match name {
                "--throttle" => options.throttles.between_brokers = Some(rate()?),
                "--replica-alter-log-dirs-throttle" => {
                    options.throttles.between_dirs = Some(rate()?)
                }
                "--json" if attached.is_none() => options.json = true,
                _ if options.plan.is_empty() && (word == "-" || !word.starts_with('-')) => {
                    options.plan.clone_from(word);
                }
                _ => return Err(refusal(format!("unexpected '{word}'\nusage: {USAGE}"))),
            }
        }
        match options.plan.is_empty() {
            true => Err(refusal(format!("name the plan's file\nusage: {USAGE}"))),
            false => Ok(options),
        }
    }
}

async fn run(cx: Context, latest: Latest) -> Result<Status, Failure> {
    if cx.args().iter().any(|word| word == "--help" || word == "-h") {
        cx.print(format!("usage: {USAGE}\n\n{HELP}")).await;
        return Ok(Status::SUCCESS);
    }
    let Options { plan: name, throttles, json } = Options::parse(cx.args())?;
    let input = if name == "-" { Ok(cx.stdin()) } else { cx.open(&name) };
    let plan = input.map_err(|error| refusal(format!("{name}: {error}")))?.read_to_end().await;

    let before = cx.cluster().clone();
    let Launch { cluster: started, unreached, .. } = launch_plan(&before, &plan, throttles)
        .map_err(|Refusal { message, notes, .. }| {
            let lines = message.lines().chain(notes.iter().map(String::as_str));
            refusal(format!(
                "Kafka would refuse {name}:\n  {}",
                lines.collect::<Vec<_>>().join("\n  ")
            ))
        })?;
    cx.work(cost_of_launch(&started)).await;
    let mut meter = Meter { cx: &cx, latest: &latest, shown: None };
    let mut watch = Watch::new(&before, started, unreached);
    while let Some(work) = watch.step() {
        meter.show(&watch).await;
        cx.work(work).await;
    }
    let floor = floor::estimate(&cx, &before, &plan).await;
    let report = watch.into_report(&before, name, throttles.between_brokers, floor);
    meter.clear().await;

    cx.print(if json { print::json(&report) } else { print::text(&report) }).await;
    let is_safe = report.verdict() == Verdict::Safe;
    latest.replace(Some(Rehearsal::Done(Rc::new(report))));
    Ok(if is_safe { Status::SUCCESS } else { Status::FAILURE })
}

/// The work of starting a plan, which cannot be done in slices.
fn cost_of_launch(fork: &Cluster) -> u64 {
    10 * fork.health().partitions
}

/// Shows progress once a run is long enough to have given way to other work.
struct Meter<'a> {
    cx: &'a Context,
    latest: &'a Latest,
    /// The percentage on the terminal's last line.
    shown: Option<u64>,
}

impl Meter<'_> {
    async fn show(&mut self, watch: &Watch) {
        let (Moment { elapsed, moved, .. }, percent) = watch.progress();
        self.latest.replace(Some(Rehearsal::Running { elapsed, percent, moved }));
        if watch.is_long() && self.cx.stderr().is_terminal() && self.shown != Some(percent) {
            self.shown = Some(percent);
            let line = format!("\r\x1b[KRehearsing: {percent}%, {moved} in {}", span(elapsed));
            self.cx.eprint(line).await;
        }
    }

    async fn clear(self) {
        if self.shown.is_some() {
            self.cx.eprint("\r\x1b[K").await;
        }
    }
}

/// Ctrl-C ends a command by dropping it.
impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.latest.borrow_mut().take_if(|it| matches!(it, Rehearsal::Running { .. }));
    }
}
