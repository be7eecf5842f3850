//! `paste`.

use crate::tool::escapes::unescape;
use crate::tool::{Call, Outcome, Tool, opt, within_limit};

pub(super) const TOOL: Tool =
    Tool::new("paste", "Join lines side by side", |call| Box::pin(run(call)))
        .options("d|delimiters= s|serial")
        .lacks("z zero-terminated version");

async fn run(call: &Call) -> Outcome {
    let list = unescape(call.value(opt!("d")).unwrap_or("\t"));
    // What goes before each column. `\0` stands for nothing.
    let joints = || {
        let listed = list.chars().cycle().map(|c| if c == '\0' { String::new() } else { c.into() });
        std::iter::once(String::new()).chain(listed).chain(std::iter::repeat(String::new()))
    };
    let open = |name| call.input(name).map_err(|error| format!("{name}: {error}"));
    let inputs = call.operands_or("-").into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
    if call.has(opt!("s")) {
        for input in inputs {
            let mut joints = joints();
            while let Some(line) = input.read_line().await {
                call.print(joints.next().unwrap_or_default() + &line).await;
            }
            call.println("").await;
        }
        return Ok(());
    }
    loop {
        let (mut row, mut any) = (String::new(), false);
        for (input, joint) in inputs.iter().zip(joints()) {
            let line = input.read_line().await;
            any |= line.is_some();
            row.extend([joint, line.unwrap_or_default()]);
            within_limit(row.len())?;
        }
        if !any {
            return Ok(());
        }
        call.println(row).await;
    }
}
