//! Text and file tools. Each declares a [`Tool`], and has one line in its folder's list.

mod awk;
mod files;
mod jq;
mod math;
mod process;
mod sed;
mod text;

use crate::Command;
use crate::tool::Tool;

const LANGUAGES: &[Tool] = &[awk::TOOL, awk::TOOL.alias("gawk"), jq::TOOL, sed::TOOL];

pub(crate) fn commands() -> Vec<Command> {
    let tools = [LANGUAGES, files::TOOLS, math::TOOLS, process::TOOLS, text::TOOLS];
    let mut commands: Vec<_> = tools.into_iter().flatten().map(Tool::command).collect();
    commands.sort_unstable_by_key(|command| command.name);
    commands
}
