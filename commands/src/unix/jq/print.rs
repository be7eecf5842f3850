//! Writes JSON as jq does.

use std::fmt;

use kdrill_shell::limits;

use super::json::{Json, sorted_entries};

#[derive(Default)]
pub(super) struct Style {
    /// Empty for one line.
    pub(super) indent: String,
    pub(super) sort_keys: bool,
    pub(super) ascii: bool,
    pub(super) colour: bool,
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Style::default().render(self))
    }
}

impl Style {
    /// Stops soon after the size that a file may have.
    pub(super) fn render(&self, value: &Json) -> String {
        let mut out = String::new();
        self.write(value, 0, &mut out);
        out
    }

    fn write(&self, value: &Json, level: usize, out: &mut String) {
        let (brackets, entries): (_, Vec<_>) = match value {
            Json::Null => return self.paint("1;30", "null", out),
            Json::Bool(truth) => return out.push_str(&truth.to_string()),
            Json::Number(it) => return out.push_str(&number(*it)),
            Json::Text(text) => return self.paint("0;32", &self.quote(text), out),
            Json::Array(items, _) => (['[', ']'], items.iter().map(|it| (None, it)).collect()),
            Json::Object(object, _) => {
                let entries =
                    if self.sort_keys { sorted_entries(object) } else { object.iter().collect() };
                (['{', '}'], entries.into_iter().map(|(key, it)| (Some(key), it)).collect())
            }
        };
        out.push(brackets[0]);
        for (index, (key, item)) in entries.iter().enumerate() {
            if out.len() > limits::FILE_SIZE {
                return;
            }
            out.extend((index > 0).then_some(','));
            self.new_line(level + 1, out);
            if let Some(key) = key {
                self.paint("34;1", &self.quote(key), out);
                out.push_str(if self.indent.is_empty() { ":" } else { ": " });
            }
            self.write(item, level + 1, out);
        }
        if !entries.is_empty() {
            self.new_line(level, out);
        }
        out.push(brackets[1]);
    }

    fn new_line(&self, level: usize, out: &mut String) {
        if !self.indent.is_empty() {
            out.extend(["\n", &self.indent.repeat(level)]);
        }
    }

    fn paint(&self, colour: &str, text: &str, out: &mut String) {
        if self.colour {
            out.extend(["\x1b[", colour, "m", text, "\x1b[0m"])
        } else {
            out.push_str(text)
        }
    }

    fn quote(&self, text: &str) -> String {
        let mut out = String::new();
        for c in serde_json::Value::from(text).to_string().chars() {
            if c == '\x7f' || self.ascii && !c.is_ascii() {
                out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            } else {
                out.push(c);
            }
        }
        out
    }
}

/// The shortest digits that read back the same, with an exponent only when far from 1.
fn number(number: f64) -> String {
    let number = number.clamp(f64::MIN, f64::MAX);
    let scientific = format!("{number:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return "null".to_owned() };
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    match exponent.parse().unwrap_or(0) {
        exponent if exponent < -4 || exponent >= digits + 15 => {
            format!("{mantissa}e{exponent:+03}")
        }
        _ => number.to_string(),
    }
}
