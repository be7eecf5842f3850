//! Starting a plan on a fork, by running `kafka-reassign-partitions` itself in a shell of its own.

use std::cell::RefCell;
use std::rc::Rc;

use kdrill_commands::{ADMIN_HOST, World};
use kdrill_shell::fs::HOME;
use kdrill_shell::{Settings, Shell, Status, Terminal, Time};
use kdrill_sim::{ByteRate, Cluster, Timestamp};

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

/// The fork just after `--execute`, or the tool's complaint.
pub(super) fn execute(
    cluster: &Cluster,
    plan: &[u8],
    throttles: Throttles,
) -> Result<Cluster, String> {
    let world = World::new(Rc::new(RefCell::new(cluster.clone())), false, Vec::new());
    world.set_clock_stands(true);
    let settings = Settings {
        host: ADMIN_HOST.to_owned(),
        cwd: HOME.to_owned(),
        now: Time(cluster.now().0),
        seed: 0,
        terminal: Terminal::NONE,
        interactive: false,
    };
    let mut shell = Shell::new(world.system(), &settings);
    shell.files().write(PLAN_FILE, plan).map_err(|error| error.to_string())?;
    let option = |name, rate: Option<ByteRate>| {
        rate.map(|rate| format!(" --{name} {}", rate.0)).unwrap_or_default()
    };
    shell.submit(&format!(
        "kafka-reassign-partitions --execute --additional --reassignment-json-file {PLAN_FILE}{}{}",
        option("throttle", throttles.between_brokers),
        option("replica-alter-log-dirs-throttle", throttles.between_dirs),
    ));
    let mut printed = Vec::new();
    loop {
        shell.run();
        printed.extend(shell.take_output().into_iter().flat_map(|output| output.bytes));
        let Some(wake) = shell.next_wake() else { break };
        world.cluster().borrow_mut().advance_to(Timestamp(wake.0));
        shell.advance_to(wake);
    }
    if shell.status() == Status::SUCCESS {
        return Ok(world.cluster().borrow().clone());
    }
    let printed = String::from_utf8_lossy(&printed);
    let is_news = |line: &&str| !line.is_empty() && !ROUTINE.iter().any(|it| line.starts_with(it));
    let complaint = printed.lines().filter(is_news).take(MOST_LINES_QUOTED).map(String::from);
    let hint = printed.contains("Unknown broker id").then(|| NEW_BROKER.to_owned());
    let lines: Vec<_> =
        complaint.chain(world.take_notes()).chain(hint).map(|line| format!("  {line}")).collect();
    Err(lines.join("\n"))
}
