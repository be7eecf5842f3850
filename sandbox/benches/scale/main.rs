//! The native figures at scale, checked against their targets. It reads `/proc`, so it needs Linux.
//!
//! Each measurement is a process of its own, so that its peak memory is its own. The exports and
//! the rehearsal's time are left in `target/tmp/scale/` for the browser's measurements;
//! `--for-page` does only that.

mod exports;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

use kdrill::{Batch, Export, Import, Setting};
use serde::{Deserialize, Serialize};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const BROKERS: [usize; 2] = [100, 1_000];
const ROUNDS: usize = 7;
const FORKS: u32 = 100;
const THROTTLE: &str = "--throttle 50000000";
const REASSIGN: &str = "kafka-reassign-partitions --reassignment-json-file plan.json";

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cost {
    processor_seconds: f64,
    peak_megabytes: f64,
    simulated_seconds: f64,
}

fn main() -> Outcome<ExitCode> {
    // Cargo passes `--bench`.
    let arguments = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    if let [job, folder] = &arguments[..] {
        println!("{}", serde_json::to_string(&measure(job, Path::new(folder))?)?);
        return Ok(ExitCode::SUCCESS);
    }
    let top = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("scale");
    let folder = |brokers: usize| top.join(brokers.to_string());
    exports::write(&folder(BROKERS[0]), BROKERS[0])?;
    // The browser's drain is divided by this time, so the whole run takes it last, just before that.
    let leave_rehearsal_time = || -> Outcome<()> {
        let [rehearse] = best_of("rehearse", [(folder(BROKERS[0]), 1)])?;
        Ok(fs::write(top.join("rehearse.json"), serde_json::to_string(&rehearse)?)?)
    };
    if arguments == ["--for-page"] {
        return leave_rehearsal_time().map(|()| ExitCode::SUCCESS);
    }
    exports::write(&folder(BROKERS[1]), BROKERS[1])?;
    // A short run can fall within a fast spell of the machine, and a long one cannot. So the small
    // cluster runs as many times as make its sample as long as the large one's.
    let at_both_sizes = |job| best_of(job, BROKERS.map(|size| (folder(size), BROKERS[1] / size)));
    let (import, describe, drain) =
        (at_both_sizes("import")?, at_both_sizes("describe")?, at_both_sizes("drain")?);
    let [fork] = best_of("fork", [(folder(BROKERS[0]), 1)])?;
    leave_rehearsal_time()?;

    let speed = drain[0].simulated_seconds / drain[0].processor_seconds;
    let mut checks = vec![
        check("drain, times faster than real time", speed, 3_600.0..f64::INFINITY),
        check("drain, peak MB", drain[0].peak_megabytes, 0.0..150.0),
        check("fork over import", fork.processor_seconds / import[0].processor_seconds, 0.0..0.1),
    ];
    for (job, [small, large]) in [("import", import), ("describe", describe), ("drain", drain)] {
        let (time, memory) = (
            large.processor_seconds / small.processor_seconds,
            large.peak_megabytes / small.peak_megabytes,
        );
        checks.push(check(&format!("{job} at ten times the size, time"), time, 0.0..12.0));
        checks.push(check(&format!("{job} at ten times the size, memory"), memory, 0.0..12.0));
    }
    Ok(if checks.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn check(name: &str, figure: f64, target: std::ops::Range<f64>) -> bool {
    let is_met = target.contains(&figure);
    println!("{name:45}{figure:12.4}  {}", if is_met { "ok" } else { "MISSES ITS TARGET" });
    is_met
}

/// Other work on the machine only ever adds time, so the least is the truest. The folders take turns,
/// so that a slow spell meets them all.
fn best_of<const N: usize>(job: &str, folders: [(PathBuf, usize); N]) -> Outcome<[Cost; N]> {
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
        let brokers = folder.file_name().unwrap_or_default().display();
        println!(
            "{job:9}{brokers:>5} brokers {:10.3} ms {peak_megabytes:7.1} MB {simulated_seconds:7.0} s simulated",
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

fn measure(job: &str, folder: &Path) -> Outcome<Cost> {
    let mut began = processor_seconds()?;
    let read =
        |name: &str| Ok(Export { name: name.into(), text: fs::read_to_string(folder.join(name))? });
    let import = Import::read(&exports::FILES.into_iter().map(read).collect::<Outcome<Vec<_>>>()?)?;
    let mut batch = Batch::new(&Setting::Import(Box::new(import)).into())?;
    let start = batch.cluster().now();
    if job != "import" {
        began = processor_seconds()?;
    }
    let script = match job {
        "describe" => "kafka-topics --describe".to_owned(),
        "rehearse" => format!("rehearse plan.json {THROTTLE}"),
        "drain" => format!(
            "set -e; {REASSIGN} --execute {THROTTLE}
             until kafka-reassign-partitions --list | grep -q '^No partition'; do sleep 300; done
             {REASSIGN} --verify; lab dist | grep -q '^broker 0 replicas=0 '"
        ),
        _ => String::new(),
    };
    let output = batch.run(&script);
    if output.status != 0 {
        return Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into());
    }
    let mut seconds = processor_seconds()? - began;
    if job == "fork" {
        // A fork is far shorter than a tick of the scheduler's clock.
        let began = Instant::now();
        (0..FORKS).for_each(|_| drop(black_box(batch.cluster().clone())));
        seconds = (began.elapsed() / FORKS).as_secs_f64();
    }
    let simulated_seconds = batch.cluster().now().since(start).as_secs_f64();
    let peak_megabytes = number_in("/proc/self/status", "VmHWM:")? * 1024.0 / 1e6;
    Ok(Cost { processor_seconds: seconds, peak_megabytes, simulated_seconds })
}

fn processor_seconds() -> Outcome<f64> {
    // The scheduler brings its count up to date when the thread gives way.
    std::thread::yield_now();
    Ok(number_in("/proc/self/schedstat", "")? / 1e9)
}

fn number_in(path: &str, label: &str) -> Outcome<f64> {
    let text = fs::read_to_string(path)?;
    let word = text.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(word.ok_or(format!("{path} has no {label}"))?.parse()?)
}
