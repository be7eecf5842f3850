//! `rmdir`.

use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("rmdir", "Remove empty directories", |call| Box::pin(run(call)))
        .usage("DIRECTORY...")
        .lacks("ignore-fail-on-non-empty p parents v verbose version");

async fn run(call: &Call) -> Outcome {
    let files = call.files();
    for name in call.required_operands()? {
        let removed = files.list(name).and_then(|_| files.remove(name));
        call.check(format!("failed to remove '{name}'"), removed).await;
    }
    Ok(())
}
