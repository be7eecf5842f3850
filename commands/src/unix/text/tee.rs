//! `tee`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("tee", "Copy the input to files and onwards", |call| Box::pin(run(call)))
        .options("a|append")
        .lacks("i ignore-interrupts p output-error version");

async fn run(call: &Call) -> Outcome {
    let mut outputs = vec![call.stdout()];
    for name in call.operands() {
        let opened = if call.has(opt!("a")) { call.append(name) } else { call.create(name) };
        outputs.extend(call.check(name, opened).await);
    }
    let input = call.stdin();
    while let Some(bytes) = input.read().await {
        for output in &outputs {
            output.write(&bytes).await;
        }
    }
    Ok(())
}
