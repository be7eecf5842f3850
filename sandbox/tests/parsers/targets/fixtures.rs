//! Real inputs, taken from `fixtures/`.

use std::fs;
use std::path::Path;

use kdrill_transcript::{Command, Transcript};

/// The texts of a folder's files with this extension, in the order of their names.
pub(super) fn texts(folder: &str, extension: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

pub(super) fn shell_cases() -> Vec<String> {
    let files = texts("shell/cases", "sh");
    files.iter().flat_map(|file| file.split("\n\n")).map(str::to_owned).collect()
}

pub(super) fn kafka_commands() -> Vec<Command> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/kafka");
    let paths = kdrill_transcript::files(&folder).unwrap().into_iter();
    let read = |path| fs::read_to_string(path).unwrap().parse::<Transcript>().unwrap();
    paths.flat_map(|path| read(path).commands).collect()
}

pub(super) fn words(command: &str) -> Vec<String> {
    shell_words::split(command).unwrap_or_default()
}

/// What the shell's cases give `tool` as its first operand.
pub(super) fn programs_of(tool: &str) -> Vec<String> {
    let program = |case: &String| {
        let mut arguments = words(case).into_iter().skip_while(|word| word != tool).skip(1);
        arguments.find(|word| !word.starts_with('-'))
    };
    shell_cases().iter().filter_map(program).collect()
}
