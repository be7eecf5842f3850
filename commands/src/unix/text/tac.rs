//! `tac`.

use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("tac", "Print lines last first", |call| Box::pin(run(call)))
        .lacks("b before r regex s separator version");

async fn run(call: &Call) -> Outcome {
    for name in call.operands_or("-") {
        let what = format!("failed to open '{name}' for reading");
        if let Some(input) = call.check(what, call.input(name)).await {
            let text = input.read_to_string().await;
            call.print(text.split_inclusive('\n').rev().collect::<String>()).await;
        }
    }
    Ok(())
}
