//! Finds a shortest list of changes between two texts, by Myers's method.

use std::ops::Range;

/// The search keeps memory in the square of this. Past it, the rest counts as one change.
const MAX_EDITS: usize = 3000;

/// Lines of the old text that give way to lines of the new.
#[derive(Clone)]
pub(super) struct Change {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

pub(super) fn changes(old: &[String], new: &[String]) -> Vec<Change> {
    let suffix = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let suffix = suffix.min(old.len().min(new.len()) - prefix);
    let (old, new) = (&old[..old.len() - suffix], &new[..new.len() - suffix]);
    let slide = |x: usize, y: usize| {
        let (old, new) = (old.get(x..).unwrap_or_default(), new.get(y..).unwrap_or_default());
        x + old.iter().zip(new).take_while(|(a, b)| a == b).count()
    };
    // `reach[d][i]` is how far into the old text one gets with `d` edits, `i` of them deletions.
    let mut reach = vec![vec![prefix]];
    let last_deletions = loop {
        let edits = reach.len() - 1;
        let row = &reach[edits];
        let arrived = |&i: &usize| row[i] >= old.len() && row[i] + edits - 2 * i >= new.len();
        if let Some(deletions) = (0..=edits).find(arrived) {
            break deletions;
        } else if edits == MAX_EDITS {
            return vec![Change { old: prefix..old.len(), new: prefix..new.len() }];
        }
        let step = |i| {
            let x = if deletes(row, i) { row[i - 1] + 1 } else { row[i] };
            slide(x, x + edits + 1 - 2 * i)
        };
        reach.push((0..=edits + 1).map(step).collect());
    };
    let mut changes: Vec<Change> = Vec::new();
    let mut i = last_deletions;
    for (edits, row) in reach.iter().enumerate().rev().skip(1) {
        let deleted = usize::from(deletes(row, i));
        i -= deleted;
        let (x, y) = (row[i], row[i] + edits - 2 * i);
        let edit = Change { old: x..x + deleted, new: y..y + 1 - deleted };
        match changes.last_mut() {
            Some(next) if next.old.start == edit.old.end => {
                (next.old.start, next.new.start) = (x, y);
            }
            _ => changes.push(edit),
        }
    }
    changes.reverse();
    changes
}

/// Whether the best way from `row` to a path with `i` deletions is one more deletion.
fn deletes(row: &[usize], i: usize) -> bool {
    i > 0 && row.get(i).is_none_or(|by_insertion| row[i - 1] >= *by_insertion)
}
