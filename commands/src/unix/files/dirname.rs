//! `dirname`.

use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("dirname", "Print a path without its last part", |call| Box::pin(run(call)))
        .usage("NAME...")
        .lacks("z zero version");

async fn run(call: &Call) -> Outcome {
    for name in call.required_operands()? {
        call.println(directory_of(name)).await;
    }
    Ok(())
}

pub(super) fn directory_of(path: &str) -> &str {
    match path.trim_end_matches('/').trim_end_matches(|c| c != '/').trim_end_matches('/') {
        "" if path.starts_with('/') => "/",
        "" => ".",
        directory => directory,
    }
}
