//! Rehearsals against executions: what `rehearse` and `why` say of a seeded plan must come true
//! when Kafka's tool runs it.
//!
//! `KDRILL_SEEDS=0..1000 cargo test --release -p kdrill --test forecasts` runs more seeds.

mod case;
#[path = "../support/generator.rs"]
mod generator;

use std::time::Duration;

use case::Case;
use kdrill::Batch;
use kdrill_sim::{BrokerEvent, Cluster, EventKind, PartitionEvent, Timestamp};
use serde_json::Value;

const TOOL: &str = "kafka-reassign-partitions --reassignment-json-file plan.json";
const HOUR: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);
/// A forecast looks this far.
const HORIZON: Duration = Duration::from_secs(90 * 86_400);
const END: Timestamp = Timestamp(u64::MAX);
/// A move must end at this much above the least throttle, and not at this much below the lowest
/// rate that the report names.
const MARGIN: f64 = 0.1;

/// What came of executing a plan.
struct Execution {
    batch: Batch,
    duration: Option<Duration>,
    end: Cluster,
}

fn run(batch: &mut Batch, script: &str) -> String {
    String::from_utf8(batch.run(script).stdout).unwrap()
}

fn execute(mut batch: Batch, options: &str, patience: Duration) -> Execution {
    let printed = run(&mut batch, &format!("{TOOL} --execute {options}"));
    assert!(printed.contains("Successfully started"), "{printed}");
    let mut end = batch.cluster().clone();
    let began = last_time_of(&end, |it| matches!(it, PartitionEvent::ReassignmentStarted { .. }));
    while end.health().moving > 0 && end.now().since(began) < patience {
        let stride = (end.now().since(began) / 50).max(Duration::from_secs(1));
        end.advance_to(end.now() + stride);
    }
    let ended = |it: &PartitionEvent| matches!(it, PartitionEvent::ReassignmentCompleted { .. });
    let duration = (end.health().moving == 0).then(|| last_time_of(&end, ended).since(began));
    Execution { batch, duration, end }
}

fn last_time_of(cluster: &Cluster, is_meant: impl Fn(&PartitionEvent) -> bool) -> Timestamp {
    let mut events = cluster.events().iter();
    let last = events.rfind(|it| matches!(&it.kind, EventKind::Partition(_, it) if is_meant(it)));
    last.map_or(cluster.now(), |event| event.at)
}

fn first_failed_dir(cluster: &Cluster) -> Option<Timestamp> {
    let mut events = cluster.events().iter();
    let first =
        events.find(|it| matches!(it.kind, EventKind::Broker(_, BrokerEvent::LogDirFailed { .. })));
    first.map(|event| event.at)
}

fn throttle_option(rate: Option<u64>) -> String {
    rate.map_or(String::new(), |rate| format!("--throttle {rate}"))
}

fn check_verdict(report: &Value, execution: &Execution) -> Result<(), String> {
    let (forecast, actual) = (report["duration_seconds"].as_f64(), execution.duration);
    match (forecast, actual.map(|it| it.as_secs_f64())) {
        // The tool takes a moment to start, which shifts the timers under a throttle's bursts.
        (Some(forecast), Some(actual)) if (forecast - actual).abs() <= 12.0 + actual / 50.0 => {}
        (None, None) if report["verdict"] == "endless" => return Ok(()),
        _ => return Err(format!("duration: forecast {forecast:?}, executed {actual:?}")),
    }
    let did_harm =
        execution.end.harm().failed_writes > 0 || first_failed_dir(&execution.end).is_some();
    let concerns = report["concerns"].to_string();
    let foresaw_harm = concerns.contains("Producers give up") || concerns.contains("Disks fill");
    match did_harm == foresaw_harm && !(did_harm && report["verdict"] == "safe") {
        true => Ok(()),
        false => {
            Err(format!("verdict: harm {did_harm}, but {} with {concerns}", report["verdict"]))
        }
    }
}

/// Returns whether the move ends below the margin with the luck that the report has told of.
fn check_least_throttle(case: &Case, report: &Value) -> Result<bool, String> {
    let Some(least) = report["least_throttle"].as_f64().filter(|&least| least > 0.0) else {
        return Ok(false);
    };
    let lowest = report["least_throttle_with_luck"].as_f64().unwrap_or(least);
    let ends_at = |rate: f64, patience| {
        let option = throttle_option(Some(rate as u64));
        execute(case.on_ample_hardware(), &option, patience).duration.is_some()
    };
    let (below, above) = (1.0 - MARGIN, 1.0 + MARGIN);
    match (ends_at(lowest * below, HORIZON), ends_at(least * above, HORIZON * 10)) {
        (false, true) => Ok(lowest < least && ends_at(least * below, HORIZON)),
        (below, above) => {
            Err(format!("least throttle: {least}, ends below {below}, above {above}"))
        }
    }
}

/// What `why` says of an endless move.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Advice {
    Throttle,
    /// The move fills a disk as it goes now.
    Cancel,
    /// It is stalled, and would fill a disk if it went on.
    CancelRatherThanHurry,
    /// A disk fills whatever becomes of the move.
    MakeRoom,
}

/// The plan has just been executed under the case's own throttle.
fn started(case: &Case) -> Batch {
    execute(case.batch(), &throttle_option(case.throttle), Duration::ZERO).batch
}

fn why_after_an_hour(batch: &mut Batch) -> String {
    run(batch, "sleep 3600; why").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `why` must name a throttle that ends an endless move, unless the move has no room.
fn check_advice(case: &Case, mut batch: Batch) -> Result<Advice, String> {
    let said = why_after_an_hour(&mut batch);
    let on_room = [
        ("With a higher throttle, the move fills", Advice::CancelRatherThanHurry),
        ("Run `--cancel`: on a fork", Advice::Cancel),
        ("Cancelling would not gain an hour", Advice::MakeRoom),
    ];
    if let Some((_, advice)) = on_room.into_iter().find(|(words, _)| said.contains(words)) {
        // The fork's time is the only one that may be given as certain.
        assert!(!said.contains("will be full at"), "{said}");
        return check_room(case, advice);
    }
    let Some((_, advice)) = said.split_once("`--additional --throttle ") else {
        return Err(format!("advice: none in: {said}"));
    };
    let options = format!("--additional --throttle {}", advice.split('`').next().unwrap());
    match execute(batch, &options, HORIZON + DAY).duration {
        Some(_) => Ok(Advice::Throttle),
        None => Err(format!("advice: {options} does not end it")),
    }
}

/// When the first disk fills, if the operator goes on with this command. It is `END` if none does.
fn first_full_disk(case: &Case, command: &str) -> Timestamp {
    let mut batch = started(case);
    run(&mut batch, &format!("sleep 3600; {command}"));
    let mut cluster = batch.cluster().clone();
    let end = cluster.now() + HORIZON;
    while first_failed_dir(&cluster).is_none() && cluster.now() < end {
        cluster.advance_to(cluster.now() + HOUR);
    }
    first_failed_dir(&cluster).unwrap_or(END)
}

/// Cancelling is right if the disks then last longer than they do on the ways that it is preferred
/// to. To ask for room is right if no way gains an hour.
fn check_room(case: &Case, advice: Advice) -> Result<Advice, String> {
    let hurry = format!("{TOOL} --execute --additional --throttle 1000000000000");
    let [alone, cancelled, hurried] =
        ["true", &format!("{TOOL} --cancel"), &hurry].map(|it| first_full_disk(case, it));
    let is_right = match advice {
        Advice::Cancel => cancelled > alone.max(hurried),
        Advice::CancelRatherThanHurry => cancelled > hurried,
        _ => cancelled.max(hurried).since(alone) < HOUR,
    };
    is_right.then_some(advice).ok_or(format!(
        "advice: {advice:?}, but a disk fills at {alone:?} left alone, {cancelled:?} if \
         cancelled and {hurried:?} at full speed"
    ))
}

/// What was said, over all seeds.
#[derive(Default)]
struct Said {
    /// One for each endless move.
    advice: Vec<Advice>,
    /// How many plans have a lower throttle that ends them with luck.
    lucky: usize,
    /// How many of those end below the margin of their least throttle.
    lucky_below_margin: usize,
}

fn check_seeds(seeds: impl IntoIterator<Item = u64>) -> Said {
    let (mut faults, mut said) = (Vec::new(), Said::default());
    for seed in seeds {
        let case = Case::draw(seed);
        let option = throttle_option(case.throttle);
        let report = run(&mut case.batch(), &format!("rehearse plan.json --json {option}"));
        let report: Value = serde_json::from_str(&report).unwrap();
        said.lucky += usize::from(report["least_throttle_with_luck"].is_u64());
        let execution = execute(case.batch(), &option, HORIZON);
        let least = check_least_throttle(&case, &report);
        said.lucky_below_margin += usize::from(least == Ok(true));
        let mut results = vec![check_verdict(&report, &execution), least.map(drop)];
        if execution.duration.is_none() {
            results.push(check_advice(&case, execution.batch).map(|it| said.advice.push(it)));
        }
        faults.extend(
            results.into_iter().filter_map(Result::err).map(|it| format!("seed {seed}: {it}")),
        );
    }
    let throttles = said.advice.iter().filter(|&&it| it == Advice::Throttle).count();
    let others = said.advice.len() - throttles;
    println!("luck: told of {}, below the margin {}", said.lucky, said.lucky_below_margin);
    println!("advice that was right: {throttles} throttles, {others} on room");
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    said
}

#[test]
fn what_is_forecast_comes_true() {
    let seeds = std::env::var("KDRILL_SEEDS").unwrap_or("0..8".into());
    let (first, end) = seeds.split_once("..").unwrap();
    check_seeds(first.parse().unwrap()..end.parse().unwrap());
}

/// The sketch alone is 15% too low for the first, and far too high for the second. The third is above
/// 1 MB/s, and 17% too high.
#[test]
fn a_low_least_throttle_depends_on_the_order_in_which_copies_end() {
    assert_eq!(check_seeds([1140, 1067, 10118]).lucky, 0);
}

/// It ends at the sketch's figure and a little above, but then stalls up to a quarter more.
#[test]
fn a_higher_throttle_may_stall_a_move_that_a_lower_one_ends() {
    assert_eq!(check_seeds([7633]).lucky, 1);
}

/// The day's mean traffic is too high a figure for the first, and too low for the second. The third
/// has logs that are much longer at dusk than on average, and the fourth is decided by trials.
#[test]
fn the_least_throttle_follows_a_daily_peak() {
    check_seeds([100_047, 100_036, 100_212, 100_507]);
}

/// A network could not carry the throttle at which all of its 746 moves gain from the start.
#[test]
fn a_throttle_is_advised_under_which_busy_copies_wait_for_the_others() {
    let case = Case::draw(200_060);
    assert_eq!(check_advice(&case, started(&case)), Ok(Advice::Throttle));
}

#[test]
fn a_stall_that_is_too_costly_to_follow_to_the_horizon_still_gets_advice() {
    let said = why_after_an_hour(&mut started(&Case::draw(200_381)));
    assert!(said.contains("Some copies will take more than"), "{said}");
    assert!(said.contains("With a higher throttle, the move fills a disk of broker 4"), "{said}");
}

#[test]
fn a_throttle_far_below_the_least_is_not_called_near_it() {
    let report =
        run(&mut Case::draw(100_212).on_ample_hardware(), "rehearse plan.json --throttle 12000000");
    assert!(report.contains("over 90 days") && !report.contains("near the least"), "{report}");
}

/// Cancelling spares the disks in the first, and gains them some hours in the second.
#[test]
fn a_move_that_has_no_room_is_to_be_cancelled() {
    let expected = [Advice::Cancel, Advice::Cancel, Advice::CancelRatherThanHurry];
    assert_eq!(check_seeds([6875, 4985, 7404]).advice, expected);
}

#[test]
fn a_cluster_may_run_out_of_room_whatever_becomes_of_the_move() {
    assert_eq!(check_seeds([6258]).advice, [Advice::MakeRoom]);
}

/// The first two lose a race with the growth of the logs, unless they go at nearly full speed.
#[test]
fn a_move_may_need_many_times_the_throttle_at_which_it_gains() {
    assert_eq!(check_seeds([1133, 1417, 1450]).advice, [Advice::Throttle; 3]);
}
