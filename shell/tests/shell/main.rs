//! The shell as a driver sees it. The language itself is judged by cases recorded from bash, which
//! `kdrill-commands` replays.

mod driving;
mod layers;
mod limits;
mod prompt;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use kdrill_shell::fs::{Entry, FsError, HOME, Image, Metadata, Mount};
use kdrill_shell::{Activity, Process, Program, Settings, Shell, Status, System, Terminal, Time};

/// Has `sleep SECONDS`, `cat` and `login HOST`, and no view.
#[derive(Default)]
struct Tiny {
    advice: RefCell<Vec<String>>,
}

async fn tiny_program(process: Process) -> Status {
    let argument = process.args().first().cloned().unwrap_or_default();
    match process.name() {
        "sleep" => process.sleep(Duration::from_secs(argument.parse().unwrap_or(0))).await,
        "login" => process.log_in(&argument, "/tmp", "closed\n"),
        _ => {
            while let Some(bytes) = process.stdin().read().await {
                process.print(bytes).await;
            }
        }
    }
    Status::SUCCESS
}

impl System for Tiny {
    fn program(&self, _: &str) -> Option<Program> {
        Some(Rc::new(|process| Box::pin(tiny_program(process))))
    }

    fn program_for_missing_path(&self, _: &str) -> Option<String> {
        None
    }

    fn install(&self, _: &str, image: &mut Image) {
        image.system_programs(["sleep", "cat", "login"]);
    }

    fn environment(&self, _: &str) -> Vec<(String, String)> {
        Vec::new()
    }

    fn advise(&self, advice: String) {
        self.advice.borrow_mut().push(advice);
    }

    fn complete(&self, _: &[String], _: &str) -> Option<Vec<String>> {
        None
    }
}

impl Mount for Tiny {
    fn metadata(&self, _: &str, _: &str) -> Option<Metadata> {
        None
    }

    fn list(&self, _: &str, _: &str) -> Vec<Entry> {
        Vec::new()
    }

    fn read(&self, _: &str, _: &str) -> Result<Rc<Vec<u8>>, FsError> {
        Err(FsError::NotFound)
    }

    fn remove(&self, _: &str, _: &str) -> Result<(), FsError> {
        Err(FsError::NotFound)
    }
}

/// An interactive shell at a terminal.
fn shell_on(system: Rc<Tiny>) -> Shell {
    let (host, cwd, terminal) = ("here".to_owned(), HOME.to_owned(), Terminal::sized(80, 24));
    Shell::new(system, &Settings { host, cwd, now: Time(0), seed: 1, terminal, interactive: true })
}

fn shell() -> Shell {
    shell_on(Rc::default())
}

/// Runs without moving the clock, and gives all that was printed.
fn output(shell: &mut Shell) -> String {
    shell.run();
    let bytes: Vec<_> = shell.take_output().into_iter().flat_map(|output| output.bytes).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Runs a command to its end.
fn run(shell: &mut Shell, text: &str) -> String {
    shell.submit(text);
    let mut printed = output(shell);
    while shell.activity() == Activity::Running {
        shell.advance_to(shell.next_wake().expect("a running command wakes again"));
        printed += &output(shell);
    }
    printed
}
