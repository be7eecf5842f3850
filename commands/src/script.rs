//! Runs script text against a cluster, in a shell of its own.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use kdrill_shell::fs::HOME;
use kdrill_shell::{Activity, Channel, Settings, Shell, Terminal, Time};
use kdrill_sim::{Cluster, Timestamp};

use crate::{ADMIN_HOST, World};

/// Simulated time after which a script counts as stuck and is interrupted.
const PATIENCE: Duration = Duration::from_secs(7 * 24 * 3600);

/// What a script printed, and its exit code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// A non-interactive shell in the home directory on `admin`, with no terminal and empty input.
pub struct Runner {
    pub world: World,
    pub shell: Shell,
}

impl Runner {
    pub fn new(cluster: Cluster) -> Self {
        Self::start(cluster, false)
    }

    pub fn strict(cluster: Cluster) -> Self {
        Self::start(cluster, true)
    }

    fn start(cluster: Cluster, is_strict: bool) -> Self {
        let settings = Settings {
            host: ADMIN_HOST.to_owned(),
            cwd: HOME.to_owned(),
            now: Time(cluster.now().0),
            seed: 0,
            terminal: Terminal::NONE,
            interactive: false,
        };
        let world = World::new(Rc::new(RefCell::new(cluster)), is_strict, Vec::new());
        Self { shell: Shell::new(world.system(), &settings), world }
    }

    /// Runs `text` to its end. Files, variables and background jobs stay for the next call.
    pub fn run(&mut self, text: &str) -> Outcome {
        self.shell.submit(text);
        self.settle()
    }

    /// Runs `text` as `bash -c` would: at its end the shell exits, so an `EXIT` trap runs.
    pub fn run_script(&mut self, text: &str) -> Outcome {
        self.shell.submit_last(text);
        self.settle()
    }

    fn settle(&mut self) -> Outcome {
        let deadline = self.shell.now() + PATIENCE;
        loop {
            self.shell.run();
            match (self.shell.activity(), self.shell.next_wake()) {
                (Activity::Prompt | Activity::Exited(_), _) => return self.outcome(),
                (Activity::ReadingLine | Activity::ReadingKey, _) => self.shell.end_input(),
                (Activity::Editing(_), _) => self.shell.finish_edit(None),
                (Activity::Running, Some(wake)) if wake <= deadline => {
                    self.world.cluster().borrow_mut().advance_to(Timestamp(wake.0));
                    self.shell.advance_to(wake);
                }
                (Activity::Running, _) => self.shell.interrupt(),
            }
        }
    }

    /// What has been printed since the last call, and the latest exit code.
    pub fn outcome(&mut self) -> Outcome {
        let mut outcome = Outcome { status: self.shell.status().0, ..Outcome::default() };
        for output in self.shell.take_output() {
            let is_error = output.channel == Channel::Stderr;
            let stream = if is_error { &mut outcome.stderr } else { &mut outcome.stdout };
            stream.push_str(&String::from_utf8_lossy(&output.bytes));
        }
        outcome
    }
}
