//! `rev`.

use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("rev", "Reverse each line", |call| Box::pin(run(call))).lacks("h V version");

async fn run(call: &Call) -> Outcome {
    let mut lines = call.lines();
    while let Some(line) = lines.next().await {
        call.println(line.chars().rev().collect::<String>()).await;
    }
    Ok(())
}
