//! `cut`.

use std::ops::RangeInclusive;

use crate::tool::{Call, Outcome, Tool, joined, opt, opts};

pub(super) const TOOL: Tool =
    Tool::new("cut", "Print parts of each line", |call| Box::pin(run(call)))
        .options(
            "f|fields= d|delimiter= c|characters= b|bytes= s|only-delimited complement \
         output-delimiter=",
        )
        .lacks("n z zero-terminated version M");

async fn run(call: &Call) -> Outcome {
    let unit = (call.last_of(&opts!["f", "c", "b"]))
        .ok_or_else(|| call.misuse("you must specify a list of bytes, characters, or fields"))?;
    let ranges = ranges(call.value(unit).unwrap_or_default()).map_err(|it| call.misuse(it))?;
    let delimiter = match call.value(opt!("d")).unwrap_or("\t") {
        "" => "\0",
        text if text.len() == 1 => text,
        _ => return Err(call.misuse("the delimiter must be a single character")),
    };
    let joint = call.value(opt!("output-delimiter")).unwrap_or(delimiter);
    let complement = call.has(opt!("complement"));
    let chosen = |index: usize| ranges.iter().any(|it| it.contains(&(index + 1))) != complement;
    let mut lines = call.lines();
    while let Some(line) = lines.next().await {
        if unit != opt!("f") {
            // GNU's `-c` counts bytes too.
            let bytes = line.bytes().enumerate().filter(|(index, _)| chosen(*index));
            call.println(bytes.map(|(_, byte)| byte).collect::<Vec<_>>()).await;
        } else if line.contains(delimiter) {
            let fields = line.split(delimiter).enumerate().filter(|(index, _)| chosen(*index));
            call.println(joined(fields.map(|(_, field)| field), joint)?).await;
        } else if !call.has(opt!("s")) {
            call.println(line).await;
        }
    }
    Ok(())
}

/// Reads `1,3-5,7-`.
fn ranges(list: &str) -> Result<Vec<RangeInclusive<usize>>, String> {
    let range = |text: &str| {
        let number = |digits: &str, open: usize| match digits.parse::<u32>() {
            _ if digits.is_empty() && text.len() > 1 => Ok(open),
            Ok(0) => Err("fields are numbered from 1".to_owned()),
            Ok(number) => Ok(number as usize),
            Err(_) => Err(format!("invalid field value ‘{text}’")),
        };
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        let range = number(low, 1)?..=number(high, usize::MAX)?;
        if range.is_empty() { Err("invalid decreasing range".to_owned()) } else { Ok(range) }
    };
    list.split([',', ' ']).map(range).collect()
}
