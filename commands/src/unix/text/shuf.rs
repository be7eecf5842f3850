//! `shuf`.

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool = Tool::new("shuf", "Shuffle lines", |call| Box::pin(run(call)))
    .options("e|echo i|input-range= n|head-count= r|repeat")
    .lacks("o output random-source z zero-terminated version");

const MAX_RANGE: u64 = 1_000_000;

async fn run(call: &Call) -> Outcome {
    let count = call.number(opt!("n"), "line count")?.unwrap_or(u64::MAX);
    let mut lines = match call.value(opt!("i")) {
        Some(range) => numbers(range)?,
        None if call.has(opt!("e")) => call.operands().to_vec(),
        None => call.lines().collect().await?,
    };
    shuffle(call, &mut lines);
    let repeats = call.has(opt!("r")) && !lines.is_empty();
    let length = lines.len() as u64;
    for index in 0..if repeats { count } else { count.min(length) } {
        call.println(&lines[if repeats { call.random() % length } else { index } as usize]).await;
    }
    Ok(())
}

fn numbers(range: &str) -> Outcome<Vec<String>> {
    let bounds =
        range.split_once('-').and_then(|(a, b)| a.parse::<u64>().ok().zip(b.parse::<u64>().ok()));
    match bounds {
        Some((low, high)) if high.saturating_sub(low) >= MAX_RANGE => {
            Err(format!("the range is longer than the limit of {MAX_RANGE}").into())
        }
        Some((low, high)) if low.saturating_sub(1) <= high => {
            Ok((low..=high).map(|n| n.to_string()).collect())
        }
        _ => Err(format!("invalid input range: ‘{range}’").into()),
    }
}

pub(super) fn shuffle<T>(call: &Call, items: &mut [T]) {
    for last in (1..items.len()).rev() {
        items.swap(last, (call.random() % (last as u64 + 1)) as usize);
    }
}
