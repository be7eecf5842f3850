//! Starting a plan on a fork, by running `kafka-reassign-partitions` itself in a shell of its own.

use kdrill_commands::script::{Outcome, Runner};
use kdrill_sim::{ByteRate, Cluster};

const PLAN_FILE: &str = "plan.json";
const NEW_BROKER: &str = "If that broker is new or empty, add it first: `lab add ID --rack RACK`.";
const MOST_LINES_QUOTED: usize = 8;
/// How the lines begin that the tool prints on its way, or that belong to a stack trace.
const ROUTINE: [&str; 11] = [
    "Current partition",
    "{",
    "Save this",
    "Warning: You",
    "The inter-broker",
    "Successfully",
    "[",
    "\t",
    "java.",
    "org.",
    "Caused by",
];

#[derive(Clone, Copy, Default)]
pub(super) struct Throttles {
    pub(super) between_brokers: Option<ByteRate>,
    pub(super) between_dirs: Option<ByteRate>,
}

/// What it cost to make this fork, which cannot be done in slices.
pub(super) fn work(fork: &Cluster) -> u64 {
    10 * fork.health().partitions
}

/// The fork just after `--execute`, or the tool's complaint.
pub(super) fn execute(
    cluster: &Cluster,
    plan: &[u8],
    throttles: Throttles,
) -> Result<Cluster, String> {
    let mut runner = Runner::new(cluster.clone());
    runner.world.set_clock_stands(true);
    runner.shell.files().write(PLAN_FILE, plan).map_err(|error| error.to_string())?;
    let option = |name, rate: Option<ByteRate>| {
        rate.map(|rate| format!(" --{name} {}", rate.0)).unwrap_or_default()
    };
    let Outcome { stdout: printed, status, .. } = runner.run(&format!(
        "kafka-reassign-partitions --execute --additional --reassignment-json-file {PLAN_FILE}{}{} 2>&1",
        option("throttle", throttles.between_brokers),
        option("replica-alter-log-dirs-throttle", throttles.between_dirs),
    ));
    if status == 0 {
        return Ok(runner.world.cluster().borrow().clone());
    }
    let is_news = |line: &&str| !line.is_empty() && !ROUTINE.iter().any(|it| line.starts_with(it));
    let complaint = printed.lines().filter(is_news).take(MOST_LINES_QUOTED).map(String::from);
    let hint = printed.contains("Unknown broker id").then(|| NEW_BROKER.to_owned());
    let lines: Vec<_> = complaint
        .chain(runner.world.take_notes())
        .chain(hint)
        .map(|line| format!("  {line}"))
        .collect();
    Err(lines.join("\n"))
}
