//! `clear`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("clear", "Clear the screen", |call| Box::pin(run(call))).usage("[-x]").options("x");

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";
const CLEAR_SCROLLBACK: &str = "\x1b[3J";

async fn run(call: &Call) -> Outcome {
    call.print([CLEAR_SCREEN, if call.has(opt!("x")) { "" } else { CLEAR_SCROLLBACK }].concat())
        .await;
    Ok(())
}
