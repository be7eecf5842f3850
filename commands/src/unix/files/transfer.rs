//! What `cp` and `mv` share: where each source goes, and whether it may.

use kdrill_shell::fs::{base_name, join};

use super::{cp, mv};
use crate::tool::{Call, Name, Outcome, opt};

const TARGET_DIRECTORY: Name = opt!("t" in cp::TOOL, mv::TOOL);
const NO_TARGET_DIRECTORY: Name = opt!("T" in cp::TOOL, mv::TOOL);
const FORCE: Name = opt!("f" in cp::TOOL, mv::TOOL);
const INTERACTIVE: Name = opt!("i" in cp::TOOL, mv::TOOL);
const NO_CLOBBER: Name = opt!("n" in cp::TOOL, mv::TOOL);

/// Each source with its destination.
pub(super) fn destinations(call: &Call) -> Outcome<Vec<(&str, String)>> {
    let (sources, target) = match (call.operands(), call.value(TARGET_DIRECTORY)) {
        ([], _) => return Err(call.misuse("missing file operand")),
        (sources, Some(target)) => (sources, target),
        ([only], None) => {
            return Err(call.misuse(format!("missing destination file operand after '{only}'")));
        }
        ([sources @ .., target], None) => (sources, target.as_str()),
    };
    let directory = call.files().metadata(&join(target, ""));
    if let Err(error) = directory
        && (sources.len() > 1 || call.has(TARGET_DIRECTORY))
    {
        return Err(format!("target '{target}': {error}").into());
    }
    let destination = |source: &str| match directory.is_ok() && !call.has(NO_TARGET_DIRECTORY) {
        true => join(target, base_name(source)),
        false => target.to_owned(),
    };
    Ok(sources.iter().map(|source| (source.as_str(), destination(source))).collect())
}

/// Whether `from` exists and is something else than `to`; complains if not.
pub(super) async fn is_possible(call: &Call, from: &str, to: &str) -> bool {
    let files = call.files();
    let exists = call.check(format!("cannot stat '{from}'"), files.metadata(from)).await.is_some();
    let same = exists && files.absolute(from) == files.absolute(to);
    if same {
        call.complain(format!("'{from}' and '{to}' are the same file")).await;
    }
    exists && !same
}

/// Applies `-n` and `-i`.
pub(super) async fn may_write(call: &Call, path: &str) -> bool {
    match call
        .last_of(&[FORCE, INTERACTIVE, NO_CLOBBER])
        .filter(|_| call.files().metadata(path).is_ok())
    {
        Some(it) if it == NO_CLOBBER => false,
        Some(it) if it == INTERACTIVE => call.confirm(format!("overwrite '{path}'")).await,
        _ => true,
    }
}
