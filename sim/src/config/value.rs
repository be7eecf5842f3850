//! Checking a config's value, with Kafka's messages.

use super::catalogue::Definition;

pub(super) fn list_items(value: &str) -> impl Iterator<Item = &str> {
    let value = value.trim();
    value.split(',').map(str::trim).filter(move |_| !value.is_empty())
}

impl Definition {
    /// The value as Kafka prints it back, or the reason why Kafka refuses it.
    pub(super) fn parse(&self, raw: &str) -> Result<String, String> {
        let text = raw.trim();
        let not_a_number =
            || self.invalid(raw, &format!("Not a number of type {}", self.kind.to_uppercase()));
        match self.kind {
            "short" | "int" | "long" => {
                let number = match self.kind {
                    "short" => text.parse::<i16>().map(i64::from),
                    "int" => text.parse::<i32>().map(i64::from),
                    _ => text.parse(),
                };
                let number = number.map_err(|_| not_a_number())?;
                self.within_range(number.to_string(), number as f64)
            }
            "double" => {
                let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
                let number = number.ok_or_else(not_a_number)?;
                self.within_range(java_double(number), number)
            }
            "boolean" => match text.to_lowercase() {
                truth if truth == "true" || truth == "false" => Ok(truth),
                _ => Err(self.invalid(raw, "Expected value to be either true or false")),
            },
            "list" => self.parse_list(text),
            _ => self.check_choice(text).map(|()| text.to_owned()),
        }
    }

    fn parse_list(&self, text: &str) -> Result<String, String> {
        let items: Vec<&str> = list_items(text).collect();
        if self.valid == "replicas" && !is_replica_list(&items) {
            let reason = format!(
                "{} must be the literal '*' or a list of replicas in the following format: \
                 [partitionId]:[brokerId],[partitionId]:[brokerId],...",
                self.name
            );
            return Err(self.invalid(&format!("[{}]", items.join(", ")), &reason));
        }
        items.iter().try_for_each(|item| self.check_choice(item))?;
        Ok(items.join(","))
    }

    fn within_range(&self, shown: String, number: f64) -> Result<String, String> {
        let (min, max) = self.valid.split_once("..").unwrap_or_default();
        if min.parse().is_ok_and(|min: f64| number < min) {
            Err(self.invalid(&shown, &format!("Value must be at least {min}")))
        } else if max.parse().is_ok_and(|max: f64| number > max) {
            Err(self.invalid(&shown, &format!("Value must be no more than {max}")))
        } else {
            Ok(shown)
        }
    }

    fn check_choice(&self, text: &str) -> Result<(), String> {
        if self.valid.contains('|') && !self.valid.split('|').any(|choice| choice == text) {
            let choices = self.valid.replace('|', ", ");
            return Err(self.invalid(text, &format!("String must be one of: {choices}")));
        }
        Ok(())
    }

    fn invalid(&self, value: &str, reason: &str) -> String {
        format!("Invalid value {value} for configuration {}: {reason}", self.name)
    }
}

fn is_replica_list(items: &[&str]) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_pair =
        |item: &str| item.split_once(':').is_some_and(|(a, b)| is_number(a) && is_number(b));
    items.concat() == "*" || items.iter().all(|item| item.is_empty() || is_pair(item))
}

/// Java switches to an exponent outside this range, and always shows a decimal point.
fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}
