//! `head`.

use super::portion::{Headers, Portion};
use crate::tool::{Call, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("head", "Print the first lines", |call| Box::pin(run(call)))
        .options("n|lines= c|bytes= # q|quiet|silent v|verbose")
        .lacks("z zero-terminated version");

async fn run(call: &Call) -> Outcome {
    let (portion, mut headers, out) =
        (Portion::of(call)?, Headers::new(call, call.operands().len()), call.stdout());
    for name in call.operands_or("-") {
        match headers.open(name).await {
            Some(input) if portion.sign == Some('-') => {
                drop(portion.keep_last(call, &input, Some(&out)).await?)
            }
            Some(input) => portion.take_first(&input, Some(&out)).await,
            None => {}
        }
    }
    Ok(())
}
