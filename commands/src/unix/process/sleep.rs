//! `sleep`.

use std::time::Duration;

use crate::tool::numbers::parse_duration;
use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool = Tool::new("sleep", "Let time pass", |call| Box::pin(run(call)))
    .usage("NUMBER[s|m|h|d]...")
    .lacks("version");

async fn run(call: &Call) -> Outcome {
    let mut total = Duration::ZERO;
    for text in call.required_operands()? {
        let invalid = || call.misuse(format!("invalid time interval ‘{text}’"));
        total = total.saturating_add(parse_duration(text).ok_or_else(invalid)?);
    }
    call.sleep(total).await;
    Ok(())
}
