//! The commands and files of a saved session as shell text, made without replaying it.
//!
//! This is the way out of a session that no longer replays, so it asks only that the text be
//! readable: neither the start nor the order of times is checked.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kdrill_shell::fs::base_name;

use super::Input;
use super::saved::{Body, Head, SavedBranch, read};
use crate::runbook::quoting::{self, comment, word};
use crate::{Error, Setting, Source, Start};

const TITLE: &str = "\
# The commands and files of a kdrill session, as they were given. Nothing was run to list them.
# This is for reading and for pasting into kdrill. It is not a runbook for a real cluster.
";

pub(crate) fn export(saved: &str) -> Result<String, Error> {
    let body: Body = read(saved)?;
    let mut text = TITLE.to_owned();
    if let Ok(Head { start, .. }) = read::<Head<Start>>(saved) {
        text += &start_files(&start);
    }
    for (index, branch) in body.branches.iter().enumerate() {
        let origin = branch.parent.map_or(String::new(), |parent| {
            format!(
                ", which goes on from the first {} inputs of branch {}",
                branch.inherits, parent.0
            )
        });
        let mark = if index == body.current.0 { " (the present one)" } else { "" };
        text +=
            &format!("\n{}{}", comment(&format!("Branch {index}{mark}{origin}")), inputs(branch));
    }
    Ok(text)
}

fn start_files(start: &Start) -> String {
    let heading = comment(&format!("It starts on {}, with seed {}.", start.label(), start.seed));
    heading
        + &match &start.setting {
            Setting::Cluster(Source::File(text)) => file("cluster.toml", text.as_bytes()),
            Setting::Scenario(Source::File(text)) => file("scenario.toml", text.as_bytes()),
            Setting::Import(import) => {
                import.plans.iter().map(|plan| file(&plan.name, plan.text.as_bytes())).collect()
            }
            Setting::Cluster(_) | Setting::Scenario(_) => String::new(),
        }
}

fn inputs(branch: &SavedBranch) -> String {
    let (mut text, mut last_command) = (String::new(), "");
    for (_, input) in &branch.entries {
        text += &match &**input {
            Input::Command(command) => {
                last_command = command;
                quoting::commands(command)
            }
            Input::Line(line) => comment(&format!("typed: {line}")),
            Input::Keys(keys) => comment(&format!("pressed: {}", keys.escape_debug())),
            Input::EndOfFile => comment("pressed: Ctrl-D"),
            Input::Interrupt => comment("pressed: Ctrl-C"),
            Input::Edit(Some(saved)) => {
                // The journal has no name for the file, but the command's last word is usually it.
                let name = last_command.split_whitespace().next_back().unwrap_or("edited");
                comment("saved in the editor:") + &file(base_name(name), saved.as_bytes())
            }
            Input::File { path, bytes } => file(path, bytes),
            Input::Edit(None) | Input::Resize { .. } => continue,
        };
    }
    text
}

fn file(path: &str, bytes: &[u8]) -> String {
    if str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0')) {
        return quoting::file(path, bytes);
    }
    format!("base64 -d > {} {}", word(path), quoting::input(&(STANDARD.encode(bytes) + "\n")))
}
