//! `which`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool = Tool::new("which", "Locate programs", |call| Box::pin(run(call)))
    .usage("[-a] NAME...")
    .options("a")
    .error_status(2);

async fn run(call: &Call) -> Outcome {
    call.answer(!call.operands().is_empty());
    for name in call.operands() {
        let runs = call.files().metadata(name).is_ok_and(|it| it.is_file() && it.is_executable());
        let found = match name.contains('/') {
            true => runs.then(|| name.clone()).into_iter().collect(),
            false => call.find_in_path(name),
        };
        call.answer(!found.is_empty());
        for path in found.iter().take(if call.has(opt!("a")) { usize::MAX } else { 1 }) {
            call.println(path).await;
        }
    }
    Ok(())
}
