//! `wc`.

use kdrill_shell::Stream;

use crate::tool::{Call, Name, Outcome, Tool, opt, opts};

pub(super) const TOOL: Tool =
    Tool::new("wc", "Count lines, words and bytes", |call| Box::pin(run(call)))
        .options("l|lines w|words m|chars c|bytes L|max-line-length")
        .lacks("files0-from version");

/// The options in the order of their columns.
const COLUMNS: [Name; 5] = opts!["l", "w", "m", "c", "L"];

#[derive(Clone, Copy, Default)]
struct Counts {
    lines: u64,
    words: u64,
    chars: u64,
    bytes: u64,
    longest: u64,
}

async fn run(call: &Call) -> Outcome {
    let usual = call.options().next().is_none();
    let shown = COLUMNS.map(|name| call.has(name) || usual && opts!["l", "w", "c"].contains(&name));
    let names = call.operands_or("-");
    let files = call.files();
    let size_of =
        |name: &str| files.metadata(name).ok().filter(|it| it.is_file()).map(|it| it.size);
    // Columns are as wide as the sum of the sizes, or 7 if a size is unknown.
    let sizes =
        names.iter().map(|name| if *name == "-" { call.stdin().size() } else { size_of(name) });
    let width = match (names.len(), shown.iter().filter(|it| **it).count()) {
        (1, 1) => 1,
        _ => {
            let unknown = names.iter().zip(sizes.clone()).any(|(name, size)| {
                size.is_none() && (*name == "-" || files.metadata(name).is_ok())
            });
            sizes.flatten().sum::<u64>().to_string().len().max(if unknown { 7 } else { 1 })
        }
    };
    let line = |counts: Counts, name: &str| {
        let all = [counts.lines, counts.words, counts.chars, counts.bytes, counts.longest];
        let cells = all.iter().zip(shown).filter(|(_, shown)| *shown);
        let name = (!call.operands().is_empty()).then(|| name.to_owned());
        cells.map(|(count, _)| format!("{count:width$}")).chain(name).collect::<Vec<_>>().join(" ")
    };
    let mut total = Counts::default();
    for name in &names {
        // A log segment has a size but no bytes to read.
        let counts = match size_of(name)
            .filter(|_| call.options().all(|(it, _)| it == opt!("c")) && !usual)
        {
            Some(bytes) => Counts { bytes, ..Counts::default() },
            None => match call.check(name, call.input(name)).await {
                Some(input) => count(&input).await,
                None => continue,
            },
        };
        call.println(line(counts, name)).await;
        total = Counts {
            lines: total.lines + counts.lines,
            words: total.words + counts.words,
            chars: total.chars + counts.chars,
            bytes: total.bytes + counts.bytes,
            longest: total.longest.max(counts.longest),
        };
    }
    if names.len() > 1 {
        call.println(line(total, "total")).await;
    }
    Ok(())
}

async fn count(input: &Stream) -> Counts {
    let (mut counts, mut column, mut in_word) = (Counts::default(), 0, false);
    while let Some(bytes) = input.read().await {
        counts.bytes += bytes.len() as u64;
        // One byte of each character: not those that continue one.
        for byte in bytes.into_iter().filter(|byte| byte & 0xc0 != 0x80) {
            let space = matches!(byte, b' ' | b'\t'..=b'\r');
            counts.chars += 1;
            counts.lines += u64::from(byte == b'\n');
            counts.words += u64::from(!space && !in_word);
            in_word = !space;
            column = match byte {
                b'\n' | b'\r' => 0,
                b'\t' => (column / 8 + 1) * 8,
                _ => column + 1,
            };
            counts.longest = counts.longest.max(column);
        }
    }
    counts
}
