//! `seq`.

use crate::tool::numbers::format_number;
use crate::tool::{Call, Order, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("seq", "Print a run of numbers", |call| Box::pin(run(call)))
        .usage("[OPTION]... [FIRST [INCREMENT]] LAST")
        .options("s|separator= w|equal-width f|format=")
        .order(Order::NegativeOperands)
        .lacks("version");

const MAX_DECIMALS: usize = 15;

async fn run(call: &Call) -> Outcome {
    let texts: [&str; 3] = match call.required_operands()? {
        [last] => ["1", "1", last],
        [first, last] => [first, "1", last],
        [first, step, last] => [first, step, last],
        many => return Err(call.misuse(format!("extra operand ‘{}’", many[3]))),
    };
    // Counting is in whole units of the last decimal place, so no rounding error builds up.
    let decimals = |text: &str| text.split_once('.').map_or(0, |it| it.1.len().min(MAX_DECIMALS));
    let shown = decimals(texts[0]).max(decimals(texts[1]));
    let scale = 10_i128.pow(shown.max(decimals(texts[2])) as u32);
    let units = |text: &str| match (text.trim().parse::<i64>(), text.trim().parse::<f64>()) {
        (Ok(whole), _) => Ok(i128::from(whole) * scale),
        (_, Ok(number)) if !number.is_nan() => Ok((number * scale as f64).round() as i128),
        _ => Err(call.misuse(format!("invalid floating point argument: ‘{text}’"))),
    };
    let (first, step, last) = (units(texts[0])?, units(texts[1])?, units(texts[2])?);
    if step == 0 {
        return Err(call.misuse(format!("invalid Zero increment value: ‘{}’", texts[1])));
    }
    let plain = |units: i128, width: usize| match shown {
        0 => format!("{:0width$}", units / scale),
        _ => format!("{:0width$.shown$}", units as f64 / scale as f64),
    };
    let typed = |text: &str| {
        if text.starts_with('0') && !text.contains('.') { text.len().min(99) } else { 0 }
    };
    let widths = [plain(first, typed(texts[0])).len(), plain(last, typed(texts[2])).len()];
    let width = if call.has(opt!("w")) { widths[0].max(widths[1]) } else { 0 };
    let separator = call.value(opt!("s")).unwrap_or("\n");
    let within = |units: &i128| if step > 0 { *units <= last } else { *units >= last };
    let mut next = Some(first).filter(within);
    while let Some(units) = next {
        let text = match call.value(opt!("f")) {
            Some(format) => format_number(format, units as f64 / scale as f64)
                .ok_or(format!("format ‘{format}’ has no floating point directive"))?,
            None => plain(units, width),
        };
        next = units.checked_add(step).filter(within);
        call.print(text + if next.is_some() { separator } else { "\n" }).await;
    }
    Ok(())
}
