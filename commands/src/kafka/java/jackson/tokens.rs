//! Faults within a word, number or string.

use super::{Scan, Scanner, VALUES, describe, is_identifier};

const MAX_TOKEN_SHOWN: usize = 256;

impl Scanner<'_> {
    pub(super) fn word(&mut self) -> Scan {
        let start = self.at;
        self.skip(is_identifier);
        match &self.text[start..self.at] {
            "true" | "false" | "null" => Ok(()),
            word @ ("NaN" | "Infinity") => Err(self.fault(format!(
                "Non-standard token '{word}': enable `JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS` \
                 to allow"
            ))),
            word => {
                let shown: String = word.chars().take(MAX_TOKEN_SHOWN).collect();
                let more = if shown.len() < word.len() { "..." } else { "" };
                self.at = start;
                Err(self
                    .fault(format!("Unrecognized token '{shown}{more}': was expecting {VALUES}")))
            }
        }
    }

    pub(super) fn number(&mut self) -> Scan {
        self.eat(&['-']);
        let start = self.at;
        match self.peek() {
            None => return Err(self.cut_off("No digit following sign")),
            Some(c) if !self.skip(|c| c.is_ascii_digit()) => {
                return Err(self.unexpected(
                    c,
                    " in numeric value: expected digit (0-9) to follow minus sign, for valid \
                     numeric value",
                ));
            }
            Some('0') if self.at > start + 1 => {
                self.at = start + 1;
                return Err(self.fault("Invalid numeric value: Leading zeroes not allowed"));
            }
            Some(_) => {}
        }
        if self.eat(&['.']) {
            self.digits_after("Decimal point")?;
        }
        if self.eat(&['e', 'E']) {
            self.eat(&['+', '-']);
            self.digits_after("Exponent indicator")?;
        }
        match self.peek() {
            Some(c) if self.open.is_empty() && !c.is_ascii_whitespace() => {
                Err(self.unexpected(c, ": Expected space separating root-level values"))
            }
            _ => Ok(()),
        }
    }

    fn digits_after(&mut self, mark: &str) -> Scan {
        if self.skip(|c| c.is_ascii_digit()) {
            return Ok(());
        }
        let found = self.peek();
        self.at -= 1;
        let found = found.or(self.peek()).unwrap_or_default();
        Err(self.unexpected(found, &format!(" in numeric value: {mark} not followed by a digit")))
    }

    /// Reads on from just after the opening quote.
    pub(super) fn string(&mut self, role: &str, when_cut_off: &str) -> Scan {
        loop {
            self.skip(|c| c >= ' ' && c != '"' && c != '\\');
            if self.eat(&['"']) {
                return Ok(());
            } else if self.eat(&['\\']) {
                self.escape()?;
            } else {
                let c = self.peek().ok_or_else(|| self.cut_off(when_cut_off))?;
                return Err(self.fault(format!(
                    "Illegal unquoted character ({}): has to be escaped using backslash to be \
                     included in {role}",
                    describe(c)
                )));
            }
        }
    }

    fn escape(&mut self) -> Scan {
        let next = |scanner: &Self| {
            scanner.peek().ok_or_else(|| scanner.cut_off(" in character escape sequence"))
        };
        if self.eat(&['u']) {
            for _ in 0..4 {
                let c = next(self)?;
                if !c.is_ascii_hexdigit() {
                    let reason = ": expected a hex-digit for character escape sequence";
                    return Err(self.unexpected(c, reason));
                }
                self.at += 1;
            }
        } else if !self.eat(&['"', '\\', '/', 'b', 'f', 'n', 'r', 't']) {
            let escape = describe(next(self)?);
            return Err(self.fault(format!("Unrecognized character escape {escape}")));
        }
        Ok(())
    }
}
