//! `cp`.

use kdrill_shell::fs::{FsError, join};

use super::transfer::{destinations, is_possible, may_write};
use crate::tool::{Call, Outcome, Tool, Visit, Walk, opt, opts};

pub(super) const TOOL: Tool = Tool::new("cp", "Copy files", |call| Box::pin(run(call)))
    .usage("[OPTION]... SOURCE... DESTINATION")
    .options(
        "r|R|recursive a|archive p preserve? f|force i|interactive n|no-clobber v|verbose \
         t|target-directory= T|no-target-directory L|dereference",
    )
    .lacks(
        "attributes-only backup b copy-contents d H l link P no-dereference no-preserve parents \
         reflink remove-destination sparse strip-trailing-slashes s symbolic-link S suffix u \
         update x one-file-system Z context version",
    );

async fn run(call: &Call) -> Outcome {
    let files = call.files();
    for (from, to) in destinations(call)? {
        if !is_possible(call, from, &to).await {
            continue;
        }
        if files.metadata(from)?.is_dir() && call.last_of(&opts!["r", "a"]).is_none() {
            call.complain(format!("-r not specified; omitting directory '{from}'")).await;
        } else if files.absolute(&to).starts_with(&join(&files.absolute(from), "")) {
            call.complain(format!("cannot copy a directory, '{from}', into itself, '{to}'")).await;
        } else {
            for source in Walk::new(call.files(), from)?.entering() {
                let below = source.path[from.len()..].trim_start_matches('/');
                let target = if below.is_empty() { to.clone() } else { join(&to, below) };
                if !source.metadata.is_dir() && !may_write(call, &target).await {
                    continue;
                }
                let names = format!("'{}' -> '{target}'", source.path);
                let copied = copy(call, &source, &target).await;
                let what = format!("cannot copy '{}' to '{target}'", source.path);
                if call.check(what, copied).await.is_some() && call.has(opt!("v")) {
                    call.println(names).await;
                }
            }
        }
    }
    Ok(())
}

async fn copy(call: &Call, source: &Visit, target: &str) -> Result<(), FsError> {
    let files = call.files();
    let old = files.metadata(target);
    if !source.metadata.is_dir() {
        let bytes = call.open(&source.path)?.read_to_end().await;
        call.create(target)?.write(bytes).await;
    } else if !old.is_ok_and(|old| old.is_dir()) {
        files.create_dir(target)?;
    }
    let preserve = call.last_of(&opts!["a", "p", "preserve"]).is_some();
    if preserve || old.is_err() {
        files.set_mode(target, source.metadata.mode)?;
    }
    if preserve { files.set_modified(target, source.metadata.modified) } else { Ok(()) }
}
