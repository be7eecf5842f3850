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
const DAY: Duration = Duration::from_secs(86_400);
/// A forecast looks this far.
const HORIZON: Duration = Duration::from_secs(90 * 86_400);
/// A move must end at this much above the least throttle, and not at this much below.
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

fn has_failed_dir(cluster: &Cluster) -> bool {
    let mut events = cluster.events().iter();
    events.any(|it| matches!(it.kind, EventKind::Broker(_, BrokerEvent::LogDirFailed { .. })))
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
    let did_harm = execution.end.harm().failed_writes > 0 || has_failed_dir(&execution.end);
    let concerns = report["concerns"].to_string();
    let foresaw_harm = concerns.contains("Producers give up") || concerns.contains("Disks fill");
    match did_harm == foresaw_harm && !(did_harm && report["verdict"] == "safe") {
        true => Ok(()),
        false => {
            Err(format!("verdict: harm {did_harm}, but {} with {concerns}", report["verdict"]))
        }
    }
}

fn check_least_throttle(case: &Case, report: &Value) -> Result<(), String> {
    let Some(least) = report["least_throttle"].as_f64().filter(|&least| least > 0.0) else {
        return Ok(());
    };
    let ends_at = |factor: f64, patience| {
        let option = throttle_option(Some((least * factor) as u64));
        execute(case.on_ample_hardware(), &option, patience).duration.is_some()
    };
    match (ends_at(1.0 - MARGIN, HORIZON), ends_at(1.0 + MARGIN, HORIZON * 10)) {
        (false, true) => Ok(()),
        (below, above) => {
            Err(format!("least throttle: {least}, ends below {below}, above {above}"))
        }
    }
}

/// `why` must name a throttle that ends an endless move, unless the move has no room.
fn check_advice(case: &Case, mut batch: Batch) -> Result<(), String> {
    let said = run(&mut batch, "sleep 3600; why").split_whitespace().collect::<Vec<_>>().join(" ");
    if said.contains("Run `--cancel`: on a fork") {
        // The fork's time is the only one that may be given as certain.
        assert!(!said.contains("will be full at"), "{said}");
        return check_cancelling(case, batch);
    }
    let Some((_, advice)) = said.split_once("`--additional --throttle ") else {
        return Err(format!("advice: none in: {said}"));
    };
    let options = format!("--additional --throttle {}", advice.split('`').next().unwrap());
    match execute(batch, &options, HORIZON + DAY).duration {
        Some(_) => Ok(()),
        None => Err(format!("advice: {options} does not end it")),
    }
}

/// Cancelling is right only if it spares the disks, and if going on at full speed would not.
fn check_cancelling(case: &Case, mut batch: Batch) -> Result<(), String> {
    run(&mut batch, &format!("{TOOL} --cancel; sleep 86400"));
    let is_spared = batch.cluster().health().moving == 0 && !has_failed_dir(&batch.cluster());
    let mut other = execute(case.batch(), &throttle_option(case.throttle), Duration::ZERO).batch;
    run(&mut other, "sleep 3600");
    let hurried = execute(other, "--additional --throttle 1000000000000", HORIZON);
    match (is_spared, has_failed_dir(&hurried.end)) {
        (true, true) => Ok(()),
        (_, fills) => {
            Err(format!("advice: cancelling spares {is_spared}, full speed fills {fills}"))
        }
    }
}

/// Returns how many of the moves were endless.
fn check_seeds(seeds: impl IntoIterator<Item = u64>) -> usize {
    let (mut faults, mut endless) = (Vec::new(), 0);
    for seed in seeds {
        let case = Case::draw(seed);
        let option = throttle_option(case.throttle);
        let report = run(&mut case.batch(), &format!("rehearse plan.json --json {option}"));
        let report: Value = serde_json::from_str(&report).unwrap();
        let execution = execute(case.batch(), &option, HORIZON);
        let mut results =
            vec![check_verdict(&report, &execution), check_least_throttle(&case, &report)];
        if execution.duration.is_none() {
            endless += 1;
            results.push(check_advice(&case, execution.batch));
        }
        faults.extend(
            results.into_iter().filter_map(Result::err).map(|it| format!("seed {seed}: {it}")),
        );
    }
    let count = faults.len();
    assert!(count == 0, "{count} faults, with {endless} endless:\n{}", faults.join("\n"));
    endless
}

#[test]
fn what_is_forecast_comes_true() {
    let seeds = std::env::var("KDRILL_SEEDS").unwrap_or("0..8".into());
    let (first, end) = seeds.split_once("..").unwrap();
    println!("{seeds}: {} endless", check_seeds(first.parse().unwrap()..end.parse().unwrap()));
}

/// The sketch alone is 15% too low for the first, and far too high for the second.
#[test]
fn a_low_least_throttle_depends_on_the_order_in_which_copies_end() {
    check_seeds([1140, 1067]);
}

/// In the first a throttle starves the copies as well, and in the second it does not.
#[test]
fn a_move_that_has_no_room_is_to_be_cancelled() {
    assert_eq!(check_seeds([1133, 1417]), 2);
}

#[test]
fn a_move_may_need_many_times_the_throttle_at_which_it_gains() {
    assert_eq!(check_seeds([1450]), 1);
}
