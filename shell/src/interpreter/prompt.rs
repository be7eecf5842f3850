//! The prompt.

use super::Session;
use crate::fs::{USER, base_name};
use crate::syntax::escape::{Dialect, unescape_text};

/// Debian's, used unless `PS1` is set.
const DEFAULT_PROMPT: &str = r"\e[1;32m\u@\h\e[0m:\e[1;34m\w\e[0m\$ ";

impl Session {
    pub(crate) fn prompt(&self) -> String {
        // A name is not to be taken for an escape, by us or by the terminal.
        let inert = |name: &str| name.replace('\\', r"\\").replace(char::is_control, "?");
        let user = self.text_of("USER").unwrap_or_else(|| USER.into());
        let directory = self.abbreviated(&self.cwd);
        let template = self.text_of("PS1").unwrap_or_else(|| DEFAULT_PROMPT.into());
        let (mut prompt, mut characters) = (String::new(), template.chars());
        while let Some(character) = characters.next() {
            match (character == '\\').then(|| characters.next()).flatten() {
                None => prompt.push(character),
                Some('u') => prompt += &inert(&user),
                Some('h' | 'H') => prompt += &inert(&self.host),
                Some('w') => prompt += &inert(&directory),
                Some('W') => prompt += &inert(base_name(&directory)),
                Some('$') => prompt.push(if &*user == "root" { '#' } else { '$' }),
                Some('[' | ']') => {}
                Some(other) => prompt.extend(['\\', other]),
            }
        }
        unescape_text(&prompt, Dialect::Format)
    }
}
