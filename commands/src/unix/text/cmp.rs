//! `cmp`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("cmp", "Compare two files byte by byte", |call| Box::pin(run(call)))
        .usage("[OPTION]... FILE1 FILE2")
        .options("s|quiet|silent")
        .error_status(2)
        .lacks("b print-bytes i ignore-initial l verbose n bytes v version");

async fn run(call: &Call) -> Outcome {
    let open = |name| call.input(name).map_err(|error| format!("{name}: {error}"));
    let [first, second] = call.two_operands()?;
    let (a, b) = (open(first)?.read_to_end().await, open(second)?.read_to_end().await);
    call.answer(a == b);
    if a == b || call.has(opt!("s")) {
        return Ok(());
    }
    let same = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    if same == a.len().min(b.len()) {
        let shorter = if a.len() < b.len() { first } else { second };
        call.warn(format!("EOF on {shorter} after byte {same}")).await;
    } else {
        let line = 1 + a[..same].iter().filter(|byte| **byte == b'\n').count();
        call.println(format!("{first} {second} differ: byte {}, line {line}", same + 1)).await;
    }
    Ok(())
}
