//! Text and file tools. Each declares a [`Tool`] and has one line in the list below.

mod awk;
mod files;
mod jq;
mod math;
mod process;
mod sed;
pub(crate) mod support;
mod text;

use self::support::Tool;
use crate::Command;

const TOOLS: &[Tool] = &[
    awk::TOOL,
    awk::TOOL.alias("gawk"),
    files::basename::TOOL,
    files::chmod::TOOL,
    files::cp::TOOL,
    files::dirname::TOOL,
    files::du::TOOL,
    files::find::TOOL,
    files::ls::TOOL,
    files::mkdir::TOOL,
    files::mktemp::TOOL,
    files::mv::TOOL,
    files::realpath::READLINK,
    files::realpath::REALPATH,
    files::rm::TOOL,
    files::rmdir::TOOL,
    files::stat::TOOL,
    files::touch::TOOL,
    jq::TOOL,
    math::bc::TOOL,
    math::expr::TOOL,
    math::numfmt::TOOL,
    process::clear::TOOL,
    process::date::TOOL,
    process::env::ENV,
    process::env::PRINTENV,
    process::less::TOOL,
    process::less::TOOL.alias("more"),
    process::sleep::TOOL,
    process::timeout::TOOL,
    process::watch::TOOL,
    process::which::TOOL,
    process::xargs::TOOL,
    sed::TOOL,
    text::base64::TOOL,
    text::cat::TOOL,
    text::cmp::TOOL,
    text::column::TOOL,
    text::comm::TOOL,
    text::cut::TOOL,
    text::diff::TOOL,
    text::grep::TOOL,
    text::grep::TOOL.alias("egrep"),
    text::grep::TOOL.alias("fgrep"),
    text::head::TOOL,
    text::join::TOOL,
    text::nl::TOOL,
    text::paste::TOOL,
    text::rev::TOOL,
    text::seq::TOOL,
    text::shuf::TOOL,
    text::sort::TOOL,
    text::split::TOOL,
    text::tac::TOOL,
    text::tail::TOOL,
    text::tee::TOOL,
    text::tr::TOOL,
    text::uniq::TOOL,
    text::wc::TOOL,
    text::yes::TOOL,
];

pub(crate) fn commands() -> Vec<Command> {
    TOOLS.iter().map(Tool::command).collect()
}
