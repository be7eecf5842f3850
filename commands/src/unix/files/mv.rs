//! `mv`.

use super::transfer::{destinations, is_possible, may_write};
use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool = Tool::new("mv", "Move or rename files", |call| Box::pin(run(call)))
    .usage("[OPTION]... SOURCE... DESTINATION")
    .options(
        "f|force i|interactive n|no-clobber v|verbose t|target-directory= T|no-target-directory",
    )
    .lacks("backup b strip-trailing-slashes S suffix u update Z context version");

async fn run(call: &Call) -> Outcome {
    for (from, to) in destinations(call)? {
        if is_possible(call, from, &to).await && may_write(call, &to).await {
            let moved = call.files().rename(from, &to);
            let moved = call.check(format!("cannot move '{from}' to '{to}'"), moved).await;
            if moved.is_some() && call.has(opt!("v")) {
                call.println(format!("renamed '{from}' -> '{to}'")).await;
            }
        }
    }
    Ok(())
}
