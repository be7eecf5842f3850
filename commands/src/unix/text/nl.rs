//! `nl`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool = Tool::new("nl", "Number lines", |call| Box::pin(run(call)))
    .options(
        "b|body-numbering= n|number-format= s|number-separator= w|number-width= \
     v|starting-line-number=",
    )
    .lacks(
        "d section-delimiter f footer-numbering h header-numbering i line-increment l \
         join-blank-lines p no-renumber version",
    );

async fn run(call: &Call) -> Outcome {
    let width = usize::from(call.number::<u8>(opt!("w"), "line number field width")?.unwrap_or(6));
    let mut number = i64::from(call.number::<i32>(opt!("v"), "starting line number")?.unwrap_or(1));
    let separator = call.value(opt!("s")).unwrap_or("\t");
    let numbers_blank_lines = match call.value(opt!("b")).unwrap_or("t") {
        style @ ("a" | "t") => style == "a",
        style => return Err(format!("the numbering style ‘{style}’ is not supported").into()),
    };
    let mut lines = call.lines();
    while let Some(line) = lines.next().await {
        if line.is_empty() && !numbers_blank_lines {
            call.println(" ".repeat(width + separator.len())).await;
            continue;
        }
        let label = match call.value(opt!("n")).unwrap_or("rn") {
            "rn" => format!("{number:width$}"),
            "rz" => format!("{number:0width$}"),
            "ln" => format!("{number:<width$}"),
            format => return Err(call.misuse(format!("invalid line numbering format: ‘{format}’"))),
        };
        call.println(label + separator + &line).await;
        number += 1;
    }
    Ok(())
}
