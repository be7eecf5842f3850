//! Runs random operations on real Kafka and on the simulator, and compares them.
//!
//! A seed becomes a transcript, so it is recorded and replayed like any other. The recording stays
//! under `target/`: comparing again after a change to the simulator takes no Java.

mod operator;

use std::{env, fs};

use anyhow::Result;
use kdrill_transcript::Transcript;

use crate::record::kafka::{Jvm, read, record_all};
use crate::run::{Run, command, root, step};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The first seed
    #[arg(long)]
    seed: u64,
    /// How many seeds to run, counting up
    #[arg(long, default_value_t = 1)]
    count: usize,
    /// How many actions each seed takes
    #[arg(long, default_value_t = 30)]
    actions: usize,
    /// How many clusters run at once
    #[arg(long, default_value_t = 2)]
    jobs: usize,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let folder = root().join("target/differential");
    fs::create_dir_all(&folder)?;
    let (mut paths, mut unrecorded) = (Vec::new(), Vec::new());
    for seed in (options.seed..).take(options.count) {
        let path = folder.join(format!("seed-{seed}.txt"));
        let transcript = operator::transcript(seed, options.actions);
        if !read(&path).is_ok_and(|kept| kept.is_recorded() && texts(&kept).eq(texts(&transcript)))
        {
            fs::write(&path, transcript.to_string())?;
            unrecorded.push(path.clone());
        }
        paths.push(path);
    }
    step(&format!("Running {} new seeds on real Kafka", unrecorded.len()));
    record_all(&unrecorded, options.jobs, Jvm::Shared)?;

    step("Replaying on the simulator");
    command("cargo")
        .args(["test", "--package", "kdrill", "--test", "conformance", "replay_as_recorded"])
        .env("TRANSCRIPTS", env::join_paths(paths)?)
        .run()
}

fn texts(transcript: &Transcript) -> impl Iterator<Item = &str> {
    transcript.commands.iter().map(|command| command.text.as_str())
}
