//! `join`.

use std::cmp::Ordering;

use super::column::table_weight;
use crate::tool::{Call, Name, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("join", "Join two sorted files on a field", |call| Box::pin(run(call)))
        .usage("[OPTION]... FILE1 FILE2")
        .options("t= 1= 2= j= a= v= nocheck-order")
        .lacks("e i ignore-case o check-order header z zero-terminated version");

/// A line's join field and its other fields.
type Row<'a> = (&'a str, Vec<&'a str>);

async fn run(call: &Call) -> Outcome {
    let [first, second] = call.two_operands()?;
    let texts = [call.read_text(first).await?, call.read_text(second).await?];
    call.hold(texts.iter().map(|text| table_weight(text, call.value(opt!("t")))).sum()).await;
    let (left, right) = (rows(call, &texts[0], opt!("1"))?, rows(call, &texts[1], opt!("2"))?);
    let (mut left, mut right) = (&left[..], &right[..]);
    let unpaired = |side| call.values(opt!("a")).chain(call.values(opt!("v"))).any(|it| it == side);
    let line = |(key, fields): &Row, more: &[&str]| {
        [&[*key][..], fields, more].concat().join(call.value(opt!("t")).unwrap_or(" "))
    };
    loop {
        let order = match (left.first(), right.first()) {
            (None, None) => return Ok(()),
            (Some(a), Some(b)) => a.0.cmp(b.0),
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        let lefts = if order.is_le() { take_run(&mut left) } else { &[] };
        let rights = if order.is_ge() { take_run(&mut right) } else { &[] };
        if order != Ordering::Equal {
            for row in lefts.iter().chain(rights) {
                if unpaired(if order.is_lt() { "1" } else { "2" }) {
                    call.println(line(row, &[])).await;
                }
            }
        } else if !call.has(opt!("v")) {
            for (a, b) in lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b))) {
                call.println(line(a, &b.1)).await;
            }
        }
    }
}

fn rows<'a>(call: &Call, text: &'a str, side: Name) -> Outcome<Vec<Row<'a>>> {
    let option = call.last_of(&[side, opt!("j")]).unwrap_or(opt!("j"));
    let field = call.positive_count(option, "field number")?.unwrap_or(1);
    let row = |line: &'a str| {
        let mut fields: Vec<_> = match call.value(opt!("t")) {
            Some(separator) => line.split(separator).collect(),
            None => line.split_ascii_whitespace().collect(),
        };
        (if field <= fields.len() { fields.remove(field - 1) } else { "" }, fields)
    };
    Ok(text.split_terminator('\n').map(row).collect())
}

/// Takes the rows that share the first one's key.
fn take_run<'a, 'b>(rows: &mut &'a [Row<'b>]) -> &'a [Row<'b>] {
    let length = rows.iter().take_while(|row| row.0 == rows[0].0).count();
    rows.split_off(..length).unwrap_or_default()
}
