//! `column`.

use crate::tool::{Call, Outcome, Tool, joined, opt};

pub(super) const TOOL: Tool = Tool::new("column", "Line text up in columns", |call| {
    Box::pin(run(call))
})
.options("t|table s|separator= o|output-separator= N|table-columns= R|table-right= c|output-width=")
.lacks(
    "n table-name O table-order l table-columns-limit E table-noextreme d table-noheadings \
         e table-header-repeat H table-hide T table-truncate W table-wrap L keep-empty-lines J \
         json r tree i tree-id p tree-parent x fillrows h V version",
);

async fn run(call: &Call) -> Outcome {
    let mut lines = call.lines().collect().await?;
    lines.retain(|line| !line.trim().is_empty());
    if call.has(opt!("t")) { table(call, &lines).await } else { fill(call, &lines).await }
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// About the bytes that `text` takes once it is cut into rows of cells.
pub(super) fn table_weight(text: &str, separators: Option<&str>) -> u64 {
    const ROW_WEIGHT: u64 = 112;
    const CELL_WEIGHT: u64 = 32;
    let cells = match separators {
        Some(separators) => {
            text.matches(|c| separators.is_empty() || separators.contains(c)).count()
        }
        None => text.split_ascii_whitespace().count(),
    };
    text.len() as u64 + ROW_WEIGHT * text.lines().count() as u64 + CELL_WEIGHT * cells as u64
}

async fn table(call: &Call, lines: &[String]) -> Outcome {
    call.hold(lines.iter().map(|line| table_weight(line, call.value(opt!("s")))).sum()).await;
    let names: Option<Vec<_>> = call.value(opt!("N")).map(|names| names.split(',').collect());
    let split = lines.iter().map(|line| match call.value(opt!("s")) {
        Some(separators) => line.split(|c| separators.contains(c)).collect(),
        None => line.split_ascii_whitespace().collect(),
    });
    let rows: Vec<Vec<&str>> = names.clone().into_iter().chain(split).collect();
    let mut widths: Vec<usize> = Vec::new();
    for row in &rows {
        widths.resize(widths.len().max(row.len()), 0);
        widths.iter_mut().zip(row).for_each(|(widest, cell)| *widest = width(cell).max(*widest));
    }
    let is_right = |column: usize| {
        let name = names.as_ref().and_then(|names| names.get(column));
        let mut listed = call.values(opt!("R")).flat_map(|list| list.split(','));
        listed.any(|item| item.parse() == Ok(column + 1) || Some(&item) == name)
    };
    for row in &rows {
        let cells = widths.iter().enumerate().map(|(column, widest)| {
            let cell = row.get(column).copied().unwrap_or_default();
            let gap = " ".repeat(widest - width(cell));
            match is_right(column) {
                true => gap + cell,
                false if column + 1 == widths.len() => cell.to_owned(),
                false => cell.to_owned() + &gap,
            }
        });
        call.println(joined(cells, call.value(opt!("o")).unwrap_or("  "))?).await;
    }
    Ok(())
}

/// Fills columns downwards, at tab stops.
async fn fill(call: &Call, lines: &[String]) -> Outcome {
    let room =
        call.count(opt!("c"), "columns argument")?.unwrap_or(usize::from(call.terminal().columns));
    let stops = lines.iter().map(|line| width(line) / 8 + 1).max().unwrap_or(1);
    let rows = lines.len().div_ceil((room / 8 / stops).max(1));
    for row in 0..rows {
        let cells = lines[row..].iter().step_by(rows);
        let padded = cells.map(|cell| cell.clone() + &"\t".repeat(stops - width(cell) / 8));
        call.println(joined(padded, "")?.trim_end_matches('\t')).await;
    }
    Ok(())
}
