//! `date`. Every host is on UTC.

use crate::tool::dates::parse_date;
use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool = Tool::new("date", "Print the date", |call| Box::pin(run(call)))
    .usage("[OPTION]... [+FORMAT]")
    .options("d|date= r|reference= u|utc|universal I|iso-8601? R|rfc-email rfc-3339=")
    .lacks("debug f file resolution s set version");

async fn run(call: &Call) -> Outcome {
    let zone = call.env().get("TZ").filter(|zone| !zone.ends_with("UTC") && !zone.is_empty());
    if let Some(zone) = zone.filter(|_| !call.has(opt!("u"))) {
        return Err(format!("the time zone ‘{zone}’ is not supported, only UTC").into());
    }
    let now = match call.value(opt!("r")) {
        Some(name) => call.files().metadata(name).map_err(|e| format!("{name}: {e}"))?.modified,
        None => call.now(),
    };
    let date = parse_date(call.value(opt!("d")).unwrap_or("now"), now)?;
    call.println(date.format(format(call)?)).await;
    Ok(())
}

fn format(call: &Call) -> Outcome<&str> {
    let abbreviates = |given: &str, word: &str| word.starts_with(given);
    Ok(match (call.operands(), call.value(opt!("I")), call.value(opt!("rfc-3339"))) {
        ([_, extra, ..], ..) => return Err(call.misuse(format!("extra operand ‘{extra}’"))),
        ([format], ..) => format.strip_prefix('+').ok_or(format!("invalid date ‘{format}’"))?,
        (_, Some(unit), _) | (.., Some(unit)) if abbreviates(unit, "date") => "%F",
        (_, Some(unit), _) if abbreviates(unit, "hours") => "%FT%H%:z",
        (_, Some(unit), _) if abbreviates(unit, "minutes") => "%FT%R%:z",
        (_, Some(unit), _) if abbreviates(unit, "seconds") => "%FT%T%:z",
        (_, Some("ns"), _) => "%FT%T,%N%:z",
        (.., Some(unit)) if abbreviates(unit, "seconds") => "%F %T%:z",
        (.., Some("ns")) => "%F %T.%N%:z",
        (_, Some(unit), _) | (.., Some(unit)) => {
            Err(call.misuse(format!("invalid argument ‘{unit}’")))?
        }
        _ if call.has(opt!("R")) => "%a, %d %b %Y %T %z",
        _ => "%a %b %e %T %Z %Y",
    })
}
