//! Types each line of a file at the prompt, and prints the runbook that the page would offer.
//!
//! `cargo run -p kdrill --example export_runbook CLUSTER_FILE COMMANDS_FILE`

use std::error::Error;
use std::time::Duration;
use std::{env, fs};

use kdrill::{Progress, Sandbox, Setting, Source};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, cluster, commands] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: export_runbook CLUSTER_FILE COMMANDS_FILE".into());
    };
    let cluster = Setting::Cluster(Source::File(fs::read_to_string(cluster)?));
    let mut sandbox = Sandbox::new(cluster.into())?;
    for line in fs::read_to_string(commands)?.lines() {
        sandbox.type_in(format!("{line}\r").as_bytes());
        while sandbox.advance(Duration::from_millis(50)) == Progress::Working || sandbox.is_busy() {
        }
    }
    print!("{}", sandbox.runbook());
    Ok(())
}
