//! Running other programs, and saying what is going on.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The top of the checkout.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Announces the next piece of work.
pub(crate) fn step(what: &str) {
    eprintln!("==> {what}");
}

/// A command that starts at the top of the checkout.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// Ways to run a command that must succeed.
pub(crate) trait Run {
    /// Runs it with its output on the terminal.
    fn run(&mut self) -> Result<()>;

    /// Runs it and returns its standard output, without the last newline.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let words: Vec<_> = [self.get_program()].into_iter().chain(self.get_args()).collect();
        let line = words.join(OsStr::new(" ")).display().to_string();
        let output = self
            .stdin(Stdio::inherit())
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("could not start `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed ({})", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }
}
