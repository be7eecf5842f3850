//! `uniq`.

use crate::tool::{Call, Outcome, Tool, opt, opts};

pub(super) const TOOL: Tool =
    Tool::new("uniq", "Drop or count repeated lines", |call| Box::pin(run(call)))
        .usage("[OPTION]... [INPUT [OUTPUT]]")
        .options(
            "c|count d|repeated D u|unique i|ignore-case f|skip-fields= s|skip-chars= \
             w|check-chars=",
        )
        .lacks("all-repeated group z zero-terminated version");

async fn run(call: &Call) -> Outcome {
    let fields = call.count(opt!("f"), "number of fields to skip")?.unwrap_or(0);
    let skipped = call.count(opt!("s"), "number of bytes to skip")?.unwrap_or(0);
    let checked = call.count(opt!("w"), "number of bytes to compare")?.unwrap_or(usize::MAX);
    let key_of = |line: &str| {
        let blank = |c| c == ' ' || c == '\t';
        let rest = (0..line.len().min(fields))
            .fold(line, |rest, _| rest.trim_start_matches(blank).trim_start_matches(|c| !blank(c)));
        let key: String = rest.chars().skip(skipped).take(checked).collect();
        if call.has(opt!("i")) { key.to_lowercase() } else { key }
    };
    let names = call.operands_or("-");
    let input = call.input(names[0]).map_err(|error| format!("{}: {error}", names[0]))?;
    let out = match names.get(1) {
        Some(name) => call.create(name).map_err(|error| format!("{name}: {error}"))?,
        None => call.stdout(),
    };
    let mut next = input.read_line().await;
    while let Some(first) = next.take() {
        let (key, mut count) = (key_of(&first), 1_u64);
        // Where nothing depends on the count, the line goes out at once.
        let at_once = call.last_of(&opts!["c", "d", "D", "u"]).is_none();
        if at_once {
            out.write(format!("{first}\n")).await;
        }
        while let Some(line) = input.read_line().await {
            if key_of(&line) != key {
                next = Some(line);
                break;
            }
            count += 1;
            if call.has(opt!("D")) {
                out.write(if count == 2 { format!("{first}\n{line}\n") } else { line + "\n" })
                    .await;
            }
        }
        if !at_once
            && !call.has(opt!("D"))
            && !call.has(if count == 1 { opt!("d") } else { opt!("u") })
        {
            out.write(if call.has(opt!("c")) {
                format!("{count:7} {first}\n")
            } else {
                first + "\n"
            })
            .await;
        }
    }
    Ok(())
}
