//! What Jackson says about text that is not JSON. `serde_json` refuses it; this finds the words.

mod tokens;

use super::Exception;

pub(super) const PARSE_EXCEPTION: &str = "com.fasterxml.jackson.core.JsonParseException";
const EOF_EXCEPTION: &str = "com.fasterxml.jackson.core.io.JsonEOFException";
const SOURCE: &str = "Source: REDACTED (`StreamReadFeature.INCLUDE_SOURCE_IN_LOCATION` disabled)";
const VALUES: &str = "(JSON String, Number, Array, Object or token 'null', 'true' or 'false')";
const MAX_DEPTH: usize = 1000;

/// Whether the exception says that some text is not JSON at all.
pub(crate) fn refused(exception: &Exception) -> bool {
    [PARSE_EXCEPTION, EOF_EXCEPTION].contains(&exception.class.as_str())
}

pub(super) fn empty_input() -> Exception {
    let message =
        "The input string shouldn't be empty\n at [Source: UNKNOWN; byte offset: #UNKNOWN]";
    Exception::new(PARSE_EXCEPTION, message)
}

/// The first fault in the first document of `text`.
pub(super) fn syntax_error(text: &str) -> Option<Exception> {
    Scanner { text, at: 0, open: Vec::new() }.document().err()
}

#[derive(Clone, Copy)]
struct Container {
    name: &'static str,
    closer: char,
    start: usize,
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    open: Vec<Container>,
}

type Scan<T = ()> = Result<T, Exception>;

impl Scanner<'_> {
    fn document(&mut self) -> Scan {
        let mut is_first = match self.significant()? {
            Some(closer @ ('}' | ']')) => {
                let name = if closer == '}' { "Object" } else { "Array" };
                let message =
                    format!("Unexpected close marker '{closer}': no open {name} to close");
                return Err(self.fault(message));
            }
            Some(c) => self.value(c)?,
            None => return Ok(()),
        };
        while let Some(&container) = self.open.last() {
            is_first = self.entry(container, is_first)?;
        }
        Ok(())
    }

    /// Reads the container's end or its next entry, and says whether that opened another.
    fn entry(
        &mut self,
        Container { name, closer, start }: Container,
        is_first: bool,
    ) -> Scan<bool> {
        let Some(mut c) = self.significant()? else {
            let start = self.location(start);
            return Err(self.cut_off(&format!(
                ": expected close marker for {name} (start marker at {start})"
            )));
        };
        if c == closer {
            self.at += 1;
            self.open.pop();
            return Ok(false);
        } else if c == '}' || c == ']' {
            return Err(self.fault(format!(
                "Unexpected close marker '{c}': expected '{closer}' (for {name} starting at {})",
                self.location(start)
            )));
        }
        let between = format!(" within/between {name} entries");
        if !is_first {
            self.expect(c, ',', &format!("was expecting comma to separate {name} entries"))?;
            let next = self.significant()?;
            c = next.ok_or_else(|| self.fault(format!("Unexpected end-of-input{between}")))?;
        }
        if closer == '}' {
            self.expect(c, '"', "was expecting double-quote to start field name")?;
            self.string("name", " in field name")?;
            c = self.significant()?.ok_or_else(|| self.cut_off(&between))?;
            self.expect(c, ':', "was expecting a colon to separate field name and value")?;
            c = self.significant()?.ok_or_else(|| self.cut_off(&between))?;
        } else if c == '}' {
            return Err(self.unexpected(c, ": expected a value"));
        }
        self.value(c)
    }

    /// Reads the value that starts with `c`, or only its opening bracket, and says which.
    fn value(&mut self, c: char) -> Scan<bool> {
        match c {
            '{' => return self.enter("Object", '}').map(|()| true),
            '[' => return self.enter("Array", ']').map(|()| true),
            '"' => {
                self.at += 1;
                self.string("string value", ": was expecting closing quote for a string value")
            }
            '-' | '0'..='9' => self.number(),
            '+' => {
                self.at += 1;
                Err(self.unexpected(
                    c,
                    " in numeric value: JSON spec does not allow numbers to have plus signs: \
                     enable `JsonReadFeature.ALLOW_LEADING_PLUS_SIGN_FOR_NUMBERS` to allow",
                ))
            }
            _ if is_identifier(c) => self.word(),
            _ => Err(self.unexpected(c, &format!(": expected a valid value {VALUES}"))),
        }
        .map(|()| false)
    }

    fn enter(&mut self, name: &'static str, closer: char) -> Scan {
        self.open.push(Container { name, closer, start: self.at });
        self.at += 1;
        if self.open.len() <= MAX_DEPTH {
            return Ok(());
        }
        Err(Exception::new(
            "com.fasterxml.jackson.core.exc.StreamConstraintsException",
            format!(
                "Document nesting depth ({}) exceeds the maximum allowed ({MAX_DEPTH}, from \
                 `StreamReadConstraints.getMaxNestingDepth()`)",
                self.open.len()
            ),
        ))
    }

    /// The next character after any white space.
    fn significant(&mut self) -> Scan<Option<char>> {
        self.skip(|c| " \t\r\n".contains(c));
        match self.peek() {
            Some('/') => Err(self.unexpected(
                '/',
                ": maybe a (non-standard) comment? (not recognized as one since Feature \
                 'ALLOW_COMMENTS' not enabled for parser)",
            )),
            Some(c) if c < ' ' => {
                self.at += 1;
                Err(self.fault(format!(
                    "Illegal character ({}): only regular white space (\\r, \\n, \\t) is allowed \
                     between tokens",
                    describe(c)
                )))
            }
            next => Ok(next),
        }
    }

    fn peek(&self) -> Option<char> {
        self.text[self.at..].chars().next()
    }

    fn eat(&mut self, any_of: &[char]) -> bool {
        let found = self.text[self.at..].starts_with(any_of);
        self.at += usize::from(found);
        found
    }

    fn skip(&mut self, wanted: impl Fn(char) -> bool) -> bool {
        let start = self.at;
        self.at = self.text.len() - self.text[start..].trim_start_matches(wanted).len();
        self.at > start
    }

    fn expect(&mut self, found: char, wanted: char, otherwise: &str) -> Scan {
        if self.eat(&[wanted]) {
            Ok(())
        } else {
            Err(self.unexpected(found, &format!(": {otherwise}")))
        }
    }

    fn unexpected(&self, c: char, reason: &str) -> Exception {
        self.fault(format!("Unexpected character ({}){reason}", describe(c)))
    }

    fn cut_off(&self, detail: &str) -> Exception {
        let mut exception = self.fault(format!("Unexpected end-of-input{detail}"));
        exception.class = EOF_EXCEPTION.to_owned();
        exception
    }

    fn fault(&self, message: impl AsRef<str>) -> Exception {
        let message = format!("{}\n at {}", message.as_ref(), self.location(self.at));
        Exception::new(PARSE_EXCEPTION, message)
    }

    fn location(&self, at: usize) -> String {
        let before = self.text[..at].replace("\r\n", "\n");
        let line = before.split(['\n', '\r']).count();
        let last_line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        format!("[{SOURCE}; line: {line}, column: {}]", last_line.encode_utf16().count() + 1)
    }
}

fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn describe(c: char) -> String {
    match u32::from(c) {
        code if c.is_control() => format!("(CTRL-CHAR, code {code})"),
        code @ 256.. => format!("'{c}' (code {code} / {code:#x})"),
        code => format!("'{c}' (code {code})"),
    }
}

#[cfg(test)]
mod tests;
