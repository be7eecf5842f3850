//! Checks an exported runbook against real Kafka. The files are in `xtask/reference/runbook`.

use anyhow::{Result, ensure};

use super::run_script;
use crate::run::{Run, command, root, step};

/// As in `rehearsal.sh`, in bytes a second.
const REHEARSED_THROTTLE: u64 = 2_000_000;

pub(crate) fn check() -> Result<()> {
    let folder = root().join("xtask/reference/runbook");
    let cluster = folder.join("cluster.toml");

    step("Rehearsing a drain");
    let runbook = command("cargo")
        .args(["run", "--quiet", "--package=kdrill", "--example=export_runbook", "--"])
        .args([&cluster, &folder.join("rehearsal.sh")])
        .read()?;
    let [rehearsed, quarter] =
        [REHEARSED_THROTTLE, REHEARSED_THROTTLE / 4].map(|rate| format!("--throttle {rate}\n"));
    ensure!(runbook.contains(&rehearsed), "the runbook lacks the rehearsed throttle:\n{runbook}");
    let slowed = shell_words::quote(&runbook.replace(&rehearsed, &quarter)).into_owned();

    step("Running its runbook on real Kafka, at a quarter of the throttle");
    let script = format!("printf '%s\\n' {slowed} >runbook.sh\nbash /srv/lab/runbook/check.sh\n");
    run_script(&cluster.display().to_string(), &script)
}
