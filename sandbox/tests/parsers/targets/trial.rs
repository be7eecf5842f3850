//! A shell on a small cluster, in which a command is cut short if it does not end soon.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use kdrill_commands::World;
use kdrill_commands::script::{Outcome, Runner};
use kdrill_shell::{Activity, Shell, Snapshot};
use kdrill_sim::{Cluster, Timestamp};

/// Long enough for a Kafka tool to start and to make its calls.
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_PAUSES: usize = 20;
/// A command that wakes sooner than this has only paused because it is busy.
const BUSY_PAUSE_MS: u64 = 2;

thread_local! {
    static START: (Cluster, Snapshot) = {
        let spec = include_str!("../../../../fixtures/kafka/clusters/small.toml");
        let mut harness = Runner::new(Cluster::new(&toml::from_str(spec).unwrap(), 0).unwrap());
        harness.run(include_str!("../../../../fixtures/shell/setup.sh"));
        let cluster = harness.world.cluster().borrow().clone();
        (cluster, harness.shell.snapshot().unwrap())
    };
}

pub(super) struct Trial(pub(super) Runner);

impl Trial {
    pub(super) fn new() -> Self {
        START.with(|(cluster, snapshot)| {
            let world = World::new(Rc::new(RefCell::new(cluster.clone())), false, Vec::new());
            Self(Runner { shell: Shell::restore(world.system(), snapshot), world })
        })
    }

    pub(super) fn write(&self, path: &str, text: &str) {
        self.0.shell.files().write(path, text).unwrap();
    }

    /// `None` if it was cut short. Either way nothing of it may be left running.
    pub(super) fn run(&mut self, text: &str) -> Option<Outcome> {
        let Runner { world, shell } = &mut self.0;
        let deadline = shell.now() + PATIENCE;
        shell.submit(text);
        for _ in 0..MOST_PAUSES {
            shell.run();
            match (shell.activity(), shell.next_wake()) {
                (Activity::ReadingLine | Activity::ReadingKey, _) => shell.end_input(),
                (Activity::Editing(_), _) => shell.finish_edit(None),
                (Activity::Running, Some(wake))
                    if (shell.now().0 + BUSY_PAUSE_MS..deadline.0).contains(&wake.0) =>
                {
                    world.cluster().borrow_mut().advance_to(Timestamp(wake.0));
                    shell.advance_to(wake);
                }
                _ => break,
            }
        }
        let has_ended = matches!(shell.activity(), Activity::Prompt | Activity::Exited(_));
        shell.kill_all();
        shell.run();
        assert!(shell.snapshot().is_some(), "a task outlived its process");
        Some(self.0.outcome()).filter(|_| has_ended)
    }

    /// What a command prints that must end and succeed.
    pub(super) fn stdout(&mut self, text: &str) -> String {
        let outcome = self.run(text).expect("the command ends");
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.stdout
    }
}

/// `text` with a backslash before each of the `special` characters, and `\n` for a newline.
pub(super) fn escaped(text: &str, special: &str) -> String {
    let escape = |c| match c {
        '\n' => "\\n".to_owned(),
        c if special.contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    text.chars().map(escape).collect()
}
