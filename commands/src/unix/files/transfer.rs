//! What `cp` and `mv` share: where each source goes, and whether it may.

use kdrill_shell::fs::{base_name, join};

use crate::tool::{Call, Outcome};

/// Each source with its destination.
pub(super) fn destinations(call: &Call) -> Outcome<Vec<(&str, String)>> {
    let (sources, target) = match (call.operands(), call.value("t")) {
        ([], _) => return Err(call.misuse("missing file operand")),
        (sources, Some(target)) => (sources, target),
        ([only], None) => {
            return Err(call.misuse(format!("missing destination file operand after '{only}'")));
        }
        ([sources @ .., target], None) => (sources, target.as_str()),
    };
    let directory = call.files().metadata(&join(target, ""));
    if let Err(error) = directory
        && (sources.len() > 1 || call.has("t"))
    {
        return Err(format!("target '{target}': {error}").into());
    }
    let destination = |source: &str| match directory.is_ok() && !call.has("T") {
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
    match call.last_of(&["f", "i", "n"]).filter(|_| call.files().metadata(path).is_ok()) {
        Some("n") => false,
        Some("i") => call.confirm(format!("overwrite '{path}'")).await,
        _ => true,
    }
}
