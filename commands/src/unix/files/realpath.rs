//! `realpath` and `readlink`. There are no links to follow.

use kdrill_shell::fs::{FsError, parent};

use crate::tool::{Call, Name, Outcome, Tool, opt};

pub(super) const REALPATH: Tool =
    Tool::new("realpath", "Print absolute paths", |call| Box::pin(realpath(call)))
        .options("e|canonicalize-existing m|canonicalize-missing s|strip|no-symlinks")
        .lacks("L logical P physical q quiet relative-to relative-base z zero version");

pub(super) const READLINK: Tool =
    Tool::new("readlink", "Print absolute paths", |call| Box::pin(readlink(call)))
        .options("f|canonicalize e|canonicalize-existing m|canonicalize-missing")
        .lacks("n no-newline q quiet s silent v verbose z zero version");

const EXISTING: Name = opt!("e" in REALPATH, READLINK);
const MISSING: Name = opt!("m" in REALPATH, READLINK);

async fn realpath(call: &Call) -> Outcome {
    for name in call.required_operands()? {
        if let Some(path) = call.check(name, resolve(call, name)).await {
            call.println(path).await;
        }
    }
    Ok(())
}

async fn readlink(call: &Call) -> Outcome {
    for name in call.required_operands()? {
        match resolve(call, name) {
            Ok(path) if call.last_of(&[opt!("f" in READLINK), EXISTING, MISSING]).is_some() => {
                call.println(path).await
            }
            _ => call.answer(false),
        }
    }
    Ok(())
}

fn resolve(call: &Call, name: &str) -> Result<String, FsError> {
    let path = call.files().absolute(name);
    let required = match call.last_of(&[EXISTING, MISSING]) {
        Some(it) if it == EXISTING => &path,
        Some(_) => "/",
        None => parent(&path),
    };
    call.files().metadata(required)?;
    Ok(path)
}
