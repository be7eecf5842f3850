//! jq's times: seconds since 1970, or an array of a date's fields.

use kdrill_shell::calendar::{DateTime, MONTHS};

use super::json::{Answer, Error, Json};

pub(super) fn date(value: &Json) -> Answer<DateTime> {
    let Json::Array(items, _) = value else {
        return Ok(DateTime::from_millis((value.number()? * 1000.0) as i64));
    };
    let fields = items.iter().map(|item| Ok(i64::from(item.number()? as i32)));
    match fields.collect::<Answer<Vec<_>>>()?[..] {
        [year, month, day, hour, minute, second, ..] => {
            Ok(DateTime { year, month: month + 1, day, hour, minute, second, milli: 0 })
        }
        _ => Err(value.refusal("is not a broken-down time")),
    }
}

pub(super) fn broken_down(seconds: &Json) -> Answer {
    date(seconds).map(fields)
}

fn fields(date: DateTime) -> Json {
    let DateTime { year, month, day, hour, minute, second, milli } = date;
    let mut all = [year, month - 1, day, hour, minute, second, date.weekday(), date.year_day()]
        .map(|it| it as f64);
    all[5] += milli as f64 / 1000.0;
    all.into_iter().map(Json::Number).collect()
}

/// `strptime`.
pub(super) fn parse(text: &str, format: &str) -> Answer {
    let mismatch = || Error::str(format!("date \"{text}\" does not match format \"{format}\""));
    let expanded = format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S");
    let (mut date, mut rest, mut letters) = (DateTime::from_millis(0), text, expanded.chars());
    while let Some(letter) = letters.next() {
        if letter != '%' {
            rest = rest.strip_prefix(letter).ok_or_else(mismatch)?;
            continue;
        }
        let (field, most) = match letters.next().unwrap_or('%') {
            'Y' => (&mut date.year, 4),
            'm' => (&mut date.month, 2),
            'd' | 'e' => (&mut date.day, 2),
            'H' => (&mut date.hour, 2),
            'M' => (&mut date.minute, 2),
            'S' => (&mut date.second, 2),
            letter @ ('a' | 'A' | 'b' | 'B' | 'Z') => {
                if letter.eq_ignore_ascii_case(&'b') {
                    let month = MONTHS.iter().position(|name| rest.starts_with(&name[..3]));
                    date.month = month.ok_or_else(mismatch)? as i64 + 1;
                }
                rest = rest.trim_start_matches(char::is_alphabetic);
                continue;
            }
            other => return Err(Error::str(format!("strptime: %{other} is not supported"))),
        };
        rest = rest.trim_start();
        let (digits, after) =
            rest.split_at(rest.bytes().take(most).take_while(u8::is_ascii_digit).count());
        (*field, rest) = (digits.parse().map_err(|_| mismatch())?, after);
    }
    if rest.is_empty() { Ok(fields(date)) } else { Err(mismatch()) }
}
