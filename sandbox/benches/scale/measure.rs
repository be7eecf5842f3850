//! Measuring a job in a process of its own. The bench runs itself with the job's name and a folder,
//! and then prints a [`Cost`] as JSON.

#[path = "../../src/bin/kdrill/allocator.rs"]
mod allocator;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use serde::{Deserialize, Serialize};

pub(crate) type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 7;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub(crate) processor_seconds: f64,
    pub(crate) peak_megabytes: f64,
    pub(crate) simulated_seconds: f64,
}

impl Cost {
    pub(crate) fn of_this_process(processor_seconds: f64, simulated_seconds: f64) -> Outcome<Self> {
        let peak_megabytes = number_in("/proc/self/status", "VmHWM:")? * 1024.0 / 1e6;
        Ok(Self { processor_seconds, peak_megabytes, simulated_seconds })
    }
}

/// Runs `whole` with the bench's arguments, unless this process is there to `measure` one job.
pub(crate) fn run_bench(
    measure: fn(&str, &Path) -> Outcome<Cost>,
    whole: impl FnOnce(&[String]) -> Outcome<ExitCode>,
) -> Outcome<ExitCode> {
    // Cargo passes `--bench`.
    let arguments = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    let [job, folder] = &arguments[..] else { return whole(&arguments) };
    println!("{}", serde_json::to_string(&measure(job, Path::new(folder))?)?);
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn check(name: &str, figure: f64, target: std::ops::Range<f64>) -> bool {
    let is_met = target.contains(&figure);
    println!("{name:60}{figure:12.4}  {}", if is_met { "ok" } else { "MISSES ITS TARGET" });
    is_met
}

/// Other work on the machine only ever adds time, so the least is the truest. The folders take turns,
/// so that a slow spell meets them all.
pub(crate) fn best_of<const N: usize>(
    job: &str,
    folders: [(PathBuf, usize); N],
) -> Outcome<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for ((folder, runs), costs) in folders.iter().zip(&mut costs) {
            costs.push(mean_of(*runs, job, folder)?);
        }
    }
    let best = costs.map(|mut costs| {
        costs.sort_by(|one, other| one.processor_seconds.total_cmp(&other.processor_seconds));
        costs[0]
    });
    for ((folder, _), cost) in folders.iter().zip(best) {
        let Cost { processor_seconds, peak_megabytes, simulated_seconds } = cost;
        let cluster = folder.file_name().unwrap_or_default().display();
        println!(
            "{job:12}{cluster:>12} {:10.3} ms {peak_megabytes:7.1} MB {simulated_seconds:7.0} s simulated",
            processor_seconds * 1e3
        );
    }
    Ok(best)
}

fn mean_of(runs: usize, job: &str, folder: &Path) -> Outcome<Cost> {
    let costs = (0..runs).map(|_| measure_apart(job, folder)).collect::<Outcome<Vec<_>>>()?;
    let total: f64 = costs.iter().map(|cost| cost.processor_seconds).sum();
    Ok(Cost { processor_seconds: total / runs as f64, ..costs[0] })
}

fn measure_apart(job: &str, folder: &Path) -> Outcome<Cost> {
    let output = Command::new(env::current_exe()?).arg(job).arg(folder).output()?;
    if !output.status.success() {
        return Err(format!("{job}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub(crate) fn processor_seconds() -> Outcome<f64> {
    // The scheduler brings its count up to date when the thread gives way.
    std::thread::yield_now();
    Ok(number_in("/proc/self/schedstat", "")? / 1e9)
}

fn number_in(path: &str, label: &str) -> Outcome<f64> {
    let text = fs::read_to_string(path)?;
    let word = text.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(word.ok_or(format!("{path} has no {label}"))?.parse()?)
}
