//! Plays the part of the page.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use kdrill::{Batch, Progress, Sandbox, Start};

pub(crate) const PLAN: &str =
    r#"'{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[4,2,3]}]}'"#;
pub(crate) const DESCRIBE: &str = "kafka-topics --describe --topic orders";
pub(crate) const FRAME: Duration = Duration::from_millis(50);

pub(crate) struct User(pub(crate) Sandbox);

impl User {
    pub(crate) fn on(cluster: &str) -> Self {
        Self(Sandbox::new(Start::cluster(cluster)).unwrap())
    }

    pub(crate) fn at(scenario: &str, step: usize) -> Self {
        let mut sandbox = Sandbox::new(Start::scenario(scenario)).unwrap();
        sandbox.go_to_step(step).unwrap();
        Self(sandbox)
    }

    /// Lets real time pass, and gives what the terminal was sent meanwhile.
    pub(crate) fn wait(&mut self, mut elapsed: Duration) -> String {
        let has_caught_up = |_| self.advance(std::mem::take(&mut elapsed)) != Progress::Working;
        assert!((0..100_000).any(has_caught_up), "the sandbox never stops working");
        String::from_utf8(self.take_output()).unwrap().replace("\r\n", "\n")
    }

    pub(crate) fn keys(&mut self, keys: &str) -> String {
        self.type_in(keys.as_bytes());
        self.wait(Duration::ZERO)
    }

    /// Types a command, and waits for the prompt.
    pub(crate) fn enter(&mut self, command: &str) -> String {
        self.take_output();
        self.type_in(format!("{command}\r").as_bytes());
        self.finish()
    }

    pub(crate) fn press(&mut self, chip: &str) -> String {
        self.take_output();
        self.press_chip(chip);
        self.finish()
    }

    fn finish(&mut self) -> String {
        let mut shown = self.wait(Duration::ZERO);
        for _ in 0..2000 {
            if !self.is_busy() {
                return shown;
            }
            shown += &self.wait(FRAME);
        }
        panic!("the command did not end:\n{shown}");
    }

    pub(crate) fn topics(&self) -> Vec<String> {
        self.cluster().topics().map(|topic| topic.name().to_owned()).collect()
    }

    pub(crate) fn is_forked(&self) -> bool {
        self.walkthrough().unwrap().forked
    }
}

impl Deref for User {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for User {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

pub(crate) fn execute(throttle: u64) -> String {
    format!("kafka-reassign-partitions --execute --reassignment-json {PLAN} --throttle {throttle}")
}

/// The standard output of `text`, which must succeed.
#[track_caller]
pub(crate) fn stdout(batch: &mut Batch, text: &str) -> String {
    let output = batch.run(text);
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status, 0, "{text}\n{stdout}{stderr}");
    stdout
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// The path of a file that the first release saved.
pub(crate) fn corpus_path(name: &str) -> String {
    format!("{}/../fixtures/corpus/version-1/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn corpus(name: &str) -> String {
    std::fs::read_to_string(corpus_path(name)).unwrap()
}
