//! `rehearse`: run a plan on a fork of the cluster to its end, and report what it would do.
//!
//! `moves` measures the plan's entries, and `batches` groups them as `order` says. `run` executes
//! the batches on a fork while `watch` and `disks` keep the peaks; `trials` does that once, or as often as
//! `search` asks. `conclusion` makes the report, with the concerns that `judge` finds, and `print`
//! and `ticket` write it out.

mod assumptions;
mod batches;
mod conclusion;
mod disks;
mod execution;
mod floor;
mod judge;
mod ladder;
mod leadership;
mod moves;
mod options;
mod order;
mod print;
mod report;
mod run;
mod search;
mod ticket;
mod trials;
mod watch;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use kdrill_commands::{Command, Context, Failure, ReassignmentPlan, Refusal};
use kdrill_shell::Status;
use kdrill_sim::{Bytes, Cluster};

use self::floor::Estimator;
use self::moves::Move;
use self::options::{HELP, NAMES, Options, USAGE};
pub use self::report::{
    BrokerReport, Concern, CurvePoint, Ending, Moment, Report, TicketFile, Verdict,
};
use self::run::{HORIZON, Job};
use self::trials::Trials;
use crate::Assumed;
use crate::journal::Digest;

/// What reading, measuring and batching one entry of a plan cost, in the shell's units of work.
const WORK_PER_ENTRY: u64 = 30;

/// The latest rehearsal, for a front end to show.
#[derive(Clone, Debug, PartialEq)]
pub enum Rehearsal {
    Running { elapsed: Duration, percent: u64, moved: Bytes },
    Done(Rc<Report>),
}

/// Where the command leaves its progress and its report.
pub(crate) type Latest = Rc<RefCell<Option<Rehearsal>>>;

/// `imported` is what was assumed in importing the cluster.
pub(crate) fn command(latest: &Latest, imported: &Rc<[Assumed]>) -> Command {
    let (latest, imported) = (latest.clone(), imported.clone());
    let run = move |cx| run(cx, latest.clone(), imported.clone());
    Command::new("rehearse", "try a reassignment plan on a fork", run)
        .completing(|_| NAMES.map(String::from).into())
}

fn misuse(message: impl std::fmt::Display) -> Failure {
    Failure::new(message).with_status(Status::USAGE)
}

fn refused(plan: &str, Refusal { message, notes, .. }: Refusal) -> Failure {
    let lines: Vec<_> = message.lines().chain(notes.iter().map(String::as_str)).collect();
    misuse(format!("Kafka would refuse {plan}:\n  {}", lines.join("\n  ")))
}

async fn run(cx: Context, latest: Latest, imported: Rc<[Assumed]>) -> Result<Status, Failure> {
    if cx.args().iter().any(|word| word == "--help" || word == "-h") {
        cx.print(format!("{USAGE}\n\n{HELP}")).await;
        return Ok(Status::SUCCESS);
    }
    let mut options = Options::parse(cx.args(), &cx.cluster())?;
    let name = options.plan.clone();
    let input = if name == "-" { Ok(cx.stdin()) } else { cx.open(&name) };
    let file = input.map_err(|error| misuse(format!("{name}: {error}")))?.read_to_end().await;

    let before = cx.cluster().clone();
    let plan = ReassignmentPlan::read(&file, &before).map_err(|it| refused(&name, it))?;
    let moves = moves::of(&plan, &before);
    if let Some(folder) = &options.ticket {
        ticket::check(&cx, folder, &plan, &moves, &before)?;
    }
    cx.work(WORK_PER_ENTRY * plan.targets().len() as u64).await;
    let batches = batches::cut(plan, &moves, &before, &options)?;
    let job = Job { before, batches, outages: options.outages.clone() };

    let mut trials = Trials::new(&cx, &latest, &job, options.throttles);
    let report = rehearse(&cx, &mut trials, &mut options, &moves, &imported).await;
    trials.clear_progress().await;
    let mut report = report.map_err(|it| refused(&name, it))?;
    report.plan_digest = Some(Digest::of(&file));

    let text = if options.json { print::json(&report) } else { print::text(&report) };
    match &options.ticket {
        None => cx.print(text).await,
        Some(folder) => {
            report.ticket = ticket::files(&report, &job, options.throttles, cx.args());
            ticket::deliver(&cx, folder, &report.ticket, text).await?;
        }
    }
    let is_safe = report.verdict() == Verdict::Safe;
    latest.replace(Some(Rehearsal::Done(Rc::new(report))));
    Ok(if is_safe { Status::SUCCESS } else { Status::FAILURE })
}

/// Leaves in `options` the throttle that the report is about.
async fn rehearse(
    cx: &Context,
    trials: &mut Trials<'_>,
    options: &mut Options,
    moves: &[Move],
    imported: &[Assumed],
) -> Result<Report, Refusal> {
    let throttle = &mut options.throttles.between_brokers;
    // A lone batch under a throttle is launched only once, for the estimate and for the run.
    let is_plain = trials.job.batches.len() == 1 && options.finish_within.is_none();
    let launched = throttle.filter(|_| is_plain).map(|it| trials.launch(Some(it), HORIZON));
    let launched = launched.transpose()?;
    let floor = match &launched {
        Some(run) => Some(Estimator::new(cx).of_launched(run.cluster()).await),
        None => batches::least_throttle(cx, &trials.job.before, &trials.job.batches).await,
    };
    let least = floor.map(|floor| floor.least);
    let watch;
    (*throttle, watch) = match options.finish_within {
        // A search with the failures would choose a throttle that outruns them.
        Some(allowed) if !trials.job.outages.is_empty() => {
            trials.outages = &[];
            let (gentlest, _) = search::gentlest(trials, least, allowed).await?;
            trials.outages = &trials.job.outages;
            (gentlest, trials.rehearse(gentlest, HORIZON).await?)
        }
        Some(allowed) => search::gentlest(trials, least, allowed).await?,
        None if let Some(run) = launched => (*throttle, trials.watch(run).await?),
        None => (*throttle, trials.rehearse(*throttle, HORIZON).await?),
    };
    let mut report = conclusion::report(watch, options, moves, floor, imported);
    if options.curve {
        report.curve = search::curve(trials, least).await?;
    }
    Ok(report)
}

/// The work of starting a plan, which cannot be done in slices.
fn cost_of_launch(fork: &Cluster) -> u64 {
    10 * fork.health().partitions
}
