//! What to say about a command that does not exist, or a script that cannot work.

use super::Interpreter;

/// No command's name is longer, and comparing takes the square of the length.
const LONGEST_NAME: usize = 64;

impl Interpreter {
    pub(super) async fn report_unknown_command(&self, name: &str) {
        let shown = crate::syntax::escape::ansi_quoted(name).unwrap_or_else(|| name.to_owned());
        self.complain(format!("{shown}: command not found")).await;
        if !self.session.is_interactive && !self.stream(2).is_terminal() {
            return;
        }
        if name == "$" {
            self.eprint("The `$' is a prompt that was pasted with the command: leave it out.\n")
                .await;
        } else if let Some(known) = closest(name, self.command_names()) {
            self.eprint(format!("Did you mean `{known}'?\n")).await;
        }
    }
}

fn closest(typed: &str, known: impl IntoIterator<Item = String>) -> Option<String> {
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let allowed = (typed.len() / 4).clamp(1, 4);
    let scored = known.into_iter().filter(|name| name.len() > 1).map(|name| {
        let is_cut_short = typed.len() >= 8 && name.starts_with(typed.trim_end_matches(".sh"));
        let distance = edit_distance(typed.as_bytes(), name.as_bytes());
        (
            if is_cut_short { distance.min(allowed) } else { distance },
            name.len().abs_diff(typed.len()),
            name,
        )
    });
    scored.min().filter(|best| best.0 <= allowed && typed.len() > 1).map(|best| best.2)
}

/// Insertions, deletions, replacements and swaps of neighbours.
fn edit_distance(from: &[u8], to: &[u8]) -> usize {
    let mut rows = vec![(0..=to.len()).collect::<Vec<_>>()];
    for i in 1..=from.len() {
        let mut row = vec![i];
        for j in 1..=to.len() {
            let replace = rows[i - 1][j - 1] + usize::from(from[i - 1] != to[j - 1]);
            let is_swap = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
            let swap = if is_swap { rows[i - 2][j - 2] + 1 } else { usize::MAX };
            row.push(replace.min(swap).min(rows[i - 1][j] + 1).min(row[j - 1] + 1));
        }
        rows.push(row);
    }
    rows[from.len()][to.len()]
}
