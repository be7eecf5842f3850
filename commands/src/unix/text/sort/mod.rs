//! `sort`.

mod key;

use std::cmp::Ordering;

use self::key::Key;
pub(crate) use self::key::compare_versions;
use super::shuf::shuffle;
use crate::tool::{Call, Name, Outcome, Tool, opt, opts, within_limit};

pub(super) const TOOL: Tool = Tool::new("sort", "Sort lines", |call| Box::pin(run(call)))
    .options(
        "k|key= t|field-separator= n|numeric-sort g|general-numeric-sort h|human-numeric-sort \
         V|version-sort M|month-sort R|random-sort r|reverse f|ignore-case d|dictionary-order \
         b|ignore-leading-blanks u|unique s|stable c|check C o|output= z|zero-terminated m|merge",
    )
    .error_status(2)
    .lacks(
        "i ignore-nonprinting random-source sort batch-size compress-program debug files0-from \
         S buffer-size T temporary-directory parallel version",
    );

/// About the bytes that it takes to sort a line, and each key of it.
const LINE_WEIGHT: u64 = 80;
const KEY_WEIGHT: u64 = 16;

async fn run(call: &Call) -> Outcome {
    let separator = separator(call)?;
    let modifiers = opts!["n", "g", "h", "V", "M", "r", "f", "d", "b"].into_iter();
    let modifiers: String = modifiers.filter(|&it| call.has(it)).map(Name::as_str).collect();
    let mut keys = call
        .values(opt!("k"))
        .map(|it| Key::parse(it, &modifiers))
        .collect::<Result<Vec<_>, _>>()?;
    if keys.is_empty() {
        keys.push(Key::parse("1", &modifiers)?);
    }
    let end = if call.has(opt!("z")) { '\0' } else { '\n' };
    let mut text = String::new();
    for name in call.operands_or("-") {
        let input = call.input(name).map_err(|error| format!("cannot read: {name}: {error}"))?;
        text += &input.read_to_string().await;
        text.extend(text.chars().next_back().filter(|last| *last != end).map(|_| end));
        within_limit(text.len())?;
    }
    let weight = LINE_WEIGHT + KEY_WEIGHT * keys.len() as u64;
    call.hold(text.len() as u64 + weight * text.matches(end).count() as u64).await;
    let extract = |line| (line, keys.iter().map(|key| key.extract(line, separator)).collect());
    let mut lines: Vec<Line> = text.split_terminator(end).map(extract).collect();
    let (unique, reverse, by_keys_only) =
        (call.has(opt!("u")), call.has(opt!("r")), call.has(opt!("u")) || call.has(opt!("s")));
    let compare = |(a, a_keys): &Line, (b, b_keys): &Line| {
        let mut orders =
            keys.iter().zip(a_keys.iter().zip(b_keys)).map(|(k, (a, b))| k.compare(a, b));
        orders.find(|order| order.is_ne()).unwrap_or_else(|| match (by_keys_only, reverse) {
            (true, _) => Ordering::Equal,
            (_, true) => b.cmp(a),
            _ => a.cmp(b),
        })
    };
    if call.last_of(&opts!["c", "C"]).is_some() {
        let worst = if unique { Ordering::Less } else { Ordering::Equal };
        let disorder = lines.windows(2).position(|pair| compare(&pair[0], &pair[1]) > worst);
        if let Some(at) = disorder.filter(|_| call.has(opt!("c"))) {
            let name = call.operands_or("-")[0];
            call.warn(format!("{name}:{}: disorder: {}", at + 2, lines[at + 1].0)).await;
        }
        call.answer(disorder.is_none());
        return Ok(());
    }
    lines.sort_by(compare);
    if unique {
        lines.dedup_by(|later, earlier| compare(earlier, later).is_eq());
    }
    if call.has(opt!("R")) {
        let mut runs: Vec<_> = lines.chunk_by(|a, b| a.1 == b.1).collect();
        shuffle(call, &mut runs);
        lines = runs.concat();
    }
    let out = match call.value(opt!("o")) {
        Some(name) => call.create(name).map_err(|error| format!("open failed: {name}: {error}"))?,
        None => call.stdout(),
    };
    for (line, _) in lines {
        out.write(format!("{line}{end}")).await;
    }
    Ok(())
}

/// A line and the text of each of its keys.
type Line<'a> = (&'a str, Vec<&'a str>);

fn separator(call: &Call) -> Outcome<Option<char>> {
    let parse = |text: &str| text.parse().map_err(|_| format!("multi-character tab ‘{text}’"));
    Ok(call.value(opt!("t")).map(parse).transpose()?)
}
