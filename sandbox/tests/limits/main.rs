//! The native binary under a memory cap: excess ends with a message, and the sandbox lives on.
#![cfg(all(target_os = "linux", feature = "cli"))]

mod excess;
mod files_given;
mod real_use;

use std::process::{Command, Output, Stdio};

/// A gigabyte of address space, and a minute of processor time for an unoptimised build.
const CAPS: &str = r#"ulimit -v 976562 -t 60 && exec "$0" "$@""#;

fn capped(arguments: &[&str], stdout: Stdio) -> Output {
    let mut bash = Command::new("bash");
    bash.args(["-c", CAPS, env!("CARGO_BIN_EXE_kdrill")]).args(arguments);
    bash.stdin(Stdio::null()).stdout(stdout).output().unwrap()
}
