//! `base64`.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("base64", "Encode or decode base64", |call| Box::pin(run(call)))
        .usage("[OPTION]... [FILE]")
        .options("d|decode w|wrap=")
        .lacks("i ignore-garbage version");

async fn run(call: &Call) -> Outcome {
    let name = call.operands_or("-")[0];
    let mut bytes =
        call.input(name).map_err(|error| format!("{name}: {error}"))?.read_to_end().await;
    if call.has(opt!("d")) {
        bytes.retain(|byte| *byte != b'\n');
        call.print(BASE64_STANDARD.decode(bytes).map_err(|_| "invalid input")?).await;
        return Ok(());
    }
    let text = BASE64_STANDARD.encode(bytes);
    match call.count(opt!("w"), "wrap size")?.unwrap_or(76) {
        0 => call.print(text).await,
        width => {
            for line in text.as_bytes().chunks(width) {
                call.println(line).await;
            }
        }
    }
    Ok(())
}
