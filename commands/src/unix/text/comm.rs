//! `comm`.

use std::cmp::Ordering;

use crate::tool::{Call, Outcome, Tool, opt, opts};

pub(super) const TOOL: Tool =
    Tool::new("comm", "Compare two sorted files", |call| Box::pin(run(call)))
        .usage("[OPTION]... FILE1 FILE2")
        .options("1 2 3 nocheck-order output-delimiter=")
        .lacks("check-order total z zero-terminated version");

async fn run(call: &Call) -> Outcome {
    let open = |name| call.input(name).map_err(|error| format!("{name}: {error}"));
    let [first, second] = call.two_operands()?;
    let inputs = [open(first)?, open(second)?];
    let shown = opts!["1", "2", "3"].map(|column| !call.has(column));
    let mut lines = [inputs[0].read_line().await, inputs[1].read_line().await];
    let (mut unpaired, mut disordered) = (false, false);
    loop {
        let (column, line) = match &lines {
            [None, None] => break,
            [Some(left), None] => (0, left),
            [None, Some(right)] => (1, right),
            [Some(left), Some(right)] => match left.cmp(right) {
                Ordering::Less => (0, left),
                Ordering::Greater => (1, right),
                Ordering::Equal => (2, left),
            },
        };
        if shown[column] {
            let indent = shown[..column].iter().filter(|it| **it).count();
            call.println(
                call.value(opt!("output-delimiter")).unwrap_or("\t").repeat(indent) + line,
            )
            .await;
        }
        unpaired |= column < 2;
        for side in [0, 1].into_iter().filter(|side| column == 2 || column == *side) {
            let next = inputs[side].read_line().await;
            disordered |= unpaired && next.is_some() && next < lines[side];
            lines[side] = next;
        }
    }
    if disordered && !call.has(opt!("nocheck-order")) {
        Err("input is not in sorted order")?
    } else {
        Ok(())
    }
}
