//! Text and file tools.

use crate::Command;

pub(crate) fn commands() -> Vec<Command> {
    vec![]
}
