//! `numfmt`.

use crate::tool::numbers::{UNITS, human_size, leading_float};
use crate::tool::{Call, Outcome, Tool, gather, opt};

pub(super) const TOOL: Tool = Tool::new("numfmt", "Convert sizes to and from units", |call| {
    Box::pin(run(call))
})
.usage("[OPTION]... [NUMBER]...")
.options("to= from= suffix= field= d|delimiter=")
.error_status(2)
.lacks(
    "debug format from-unit grouping header invalid padding round to-unit z zero-terminated \
         version M",
);

async fn run(call: &Call) -> Outcome {
    for operand in call.operands() {
        call.println(convert_line(call, operand)?).await;
    }
    let input = call.stdin();
    while call.operands().is_empty()
        && let Some(line) = input.read_line().await
    {
        call.println(convert_line(call, &line)?).await;
    }
    Ok(())
}

fn convert_line(call: &Call, line: &str) -> Outcome<String> {
    let mut fields: Vec<String> = match call.value(opt!("d")) {
        Some(delimiter) => gather(line.split(delimiter).map(String::from))?,
        None => gather(line.split_ascii_whitespace().map(String::from))?,
    };
    let number = call.positive_count(opt!("field"), "field value")?.unwrap_or(1);
    if let Some(field) = fields.get_mut(number - 1) {
        // GNU keeps the width of a field that has blanks before it.
        let width = if number > 1 && !call.has(opt!("d")) { field.len().min(99) } else { 0 };
        *field = format!("{:>width$}", convert(call, field)?);
    }
    Ok(fields.join(call.value(opt!("d")).unwrap_or(" ")))
}

fn convert(call: &Call, text: &str) -> Outcome<String> {
    let suffix = call.value(opt!("suffix")).unwrap_or_default();
    let invalid = || format!("invalid number: ‘{text}’");
    let (count, unit) =
        leading_float(text.strip_suffix(suffix).unwrap_or(text)).ok_or_else(invalid)?;
    let base: u64 = match (call.value(opt!("from")), unit.ends_with('i')) {
        _ if unit.is_empty() => 1,
        (Some("si" | "auto"), false) => 1000,
        (Some("iec"), false) | (Some("iec-i" | "auto"), true) => 1024,
        _ => return Err(format!("invalid suffix in input: ‘{text}’").into()),
    };
    let power = UNITS.find(unit.trim_end_matches('i')).ok_or_else(invalid)? as u32 + 1;
    let size = (count.abs() * base.pow(power) as f64).ceil() as u64;
    let shown = match call.value(opt!("to")).unwrap_or("none") {
        "none" => size.to_string(),
        "si" => human_size(size, 1000),
        "iec" => human_size(size, 1024),
        "iec-i" => human_size(size, 1024) + if size < 1024 { "" } else { "i" },
        other => return Err(call.misuse(format!("invalid argument ‘{other}’ for ‘--to’"))),
    };
    Ok([if count < 0.0 { "-" } else { "" }, &shown, suffix].concat())
}
