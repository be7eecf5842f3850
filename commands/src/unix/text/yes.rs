//! `yes`.

use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool = Tool::new("yes", "Print a line for ever", |call| Box::pin(run(call)))
    .usage("[WORD]...")
    .lacks("version");

async fn run(call: &Call) -> Outcome {
    let line = call.operands_or("y").join(" ") + "\n";
    let block = line.repeat(4096_usize.div_ceil(line.len()));
    loop {
        call.print(&block).await;
    }
}
