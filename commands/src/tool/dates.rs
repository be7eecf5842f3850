//! The dates that `date -d` and `touch -d` read.

use kdrill_shell::Time;
use kdrill_shell::calendar::{DateTime, MONTHS, WEEKDAYS};

use super::numbers::leading_float;

pub(crate) fn date_of(time: Time) -> DateTime {
    DateTime::from_millis(i64::try_from(time.0).unwrap_or(i64::MAX))
}

/// Reads `@1700000000`, `2025-01-31T10:00:00Z`, `Jan 31 2025 10:00`, `5 minutes ago` and mixtures.
pub(crate) fn parse_date(text: &str, now: Time) -> Result<DateTime, String> {
    let millis = match text.trim().strip_prefix('@').map(leading_float) {
        Some(Some((seconds, ""))) => Some((seconds * 1000.0).round() as i64),
        Some(_) => None,
        None => Reader::default().read(&text.to_ascii_lowercase(), date_of(now)),
    };
    millis.map(DateTime::from_millis).ok_or_else(|| format!("invalid date ‘{text}’"))
}

#[derive(Default)]
struct Reader {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    /// Milliseconds since midnight, and those by which the zone is ahead of UTC.
    clock: Option<(i64, i64)>,
    /// Relative items, each in months and milliseconds.
    shifts: Vec<(i64, i64)>,
}

impl Reader {
    fn read(mut self, text: &str, now: DateTime) -> Option<i64> {
        let mut words = text.split([' ', '\t']).map(|word| word.trim_end_matches(',')).peekable();
        while let Some(word) = words.next() {
            let name = word.trim_start_matches(|c: char| c.is_ascii_digit() || "+-".contains(c));
            let count = match &word[..word.len() - name.len()] {
                "" if word == "last" => Some(-1),
                "" | "+" => Some(1),
                "-" => Some(-1),
                digits => digits.parse::<i32>().ok().map(i64::from),
            };
            let counted = name.is_empty() || ["last", "next"].contains(&word);
            let unit =
                unit(name).or_else(|| unit(words.next_if(|w| counted && unit(w).is_some())?));
            match (count, unit) {
                (Some(count), Some((months, ms))) => self.shifts.push((count * months, count * ms)),
                _ if word == "-" || word == "+" => {
                    let count = words.next()?.parse::<i32>().ok()?;
                    let count = i64::from(count) * if word == "-" { -1 } else { 1 };
                    let (months, ms) = self::unit(words.next()?)?;
                    self.shifts.push((count * months, count * ms));
                }
                _ => self.item(word)?,
            }
        }
        self.resolve(now)
    }

    fn item(&mut self, word: &str) -> Option<()> {
        let abbreviates = |name: &&str| word.len() >= 3 && name.to_lowercase().starts_with(word);
        match word {
            "" | "now" | "today" | "utc" | "gmt" | "z" => {}
            "yesterday" => self.shifts.push((0, -DAY)),
            "tomorrow" => self.shifts.push((0, DAY)),
            "ago" => self.shifts.last_mut().map(|shift| *shift = (-shift.0, -shift.1))?,
            "am" | "pm" => {
                let (clock, _) = self.clock.as_mut()?;
                *clock = *clock % (DAY / 2) + if word == "pm" { DAY / 2 } else { 0 };
            }
            _ if word.starts_with(['+', '-']) => self.clock.as_mut()?.1 = zone(word)?,
            _ if WEEKDAYS.iter().any(abbreviates) => {}
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => match word.split_once('t') {
                Some((date, clock)) => self.date(date).and(self.clock(clock))?,
                None if word.contains(':') => self.clock(word)?,
                None => self.date(word)?,
            },
            _ => self.month = Some(MONTHS.iter().position(abbreviates)? as i64 + 1),
        }
        Some(())
    }

    fn date(&mut self, word: &str) -> Option<()> {
        let (year, month, day) = match (&numbers(word, &['-', '/'])?[..], word.len()) {
            (&[month, day, year], _) if year > 31 => (year, month, day),
            (&[year, month, day], _) => (year, month, day),
            (&[digits], 8) => (digits / 10_000, digits / 100 % 100, digits % 100),
            (&[year], 4) => return self.year.replace(year).is_none().then_some(()),
            (&[day], 1 | 2) => return self.day.replace(day).is_none().then_some(()),
            _ => return None,
        };
        (self.year, self.month, self.day) = (Some(year), Some(month), Some(day));
        Some(())
    }

    fn clock(&mut self, word: &str) -> Option<()> {
        let (clock, offset) = word.split_at(word.find(['z', '+', '-']).unwrap_or(word.len()));
        let (whole, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
        let millis: i64 = format!("{fraction}00").get(..3)?.parse().ok()?;
        let seconds = match numbers(whole, &[':'])?[..] {
            [hour @ ..24, minute @ ..60] => (hour * 60 + minute) * 60,
            [hour @ ..24, minute @ ..60, second @ ..60] => (hour * 60 + minute) * 60 + second,
            _ => return None,
        };
        let offset = if matches!(offset, "" | "z") { 0 } else { zone(offset)? };
        self.clock = Some((seconds * 1000 + millis, offset));
        Some(())
    }

    fn resolve(self, now: DateTime) -> Option<i64> {
        let (year, month) = (self.year.unwrap_or(now.year), self.month.unwrap_or(now.month));
        let day = self.day.unwrap_or(now.day);
        let mut date = DateTime { year, month, day, hour: 0, minute: 0, second: 0, milli: 0 };
        if DateTime::from_millis(date.to_millis()) != date
            || self.day.is_some() != self.month.is_some()
        {
            return None;
        }
        date.milli = match self.clock {
            Some((clock, zone)) => clock - zone,
            None if self.day.is_some() => 0,
            None => now.to_millis() % DAY,
        };
        for (months, millis) in self.shifts {
            date.month += months;
            date.milli = date.milli.checked_add(millis)?;
        }
        Some(date.to_millis())
    }
}

const DAY: i64 = 86_400_000;

/// A unit's length in months and milliseconds.
fn unit(word: &str) -> Option<(i64, i64)> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "sec" | "second" => (0, 1000),
        "min" | "minute" => (0, 60_000),
        "hour" => (0, 3_600_000),
        "day" => (0, DAY),
        "week" => (0, 7 * DAY),
        "month" => (1, 0),
        "year" => (12, 0),
        _ => return None,
    })
}

/// Reads `+02`, `+0200` or `+02:00`.
fn zone(word: &str) -> Option<i64> {
    let digits = i64::from(word.replace(':', "").parse::<i16>().ok()?);
    Some(60_000 * if word.len() <= 3 { digits * 60 } else { digits / 100 * 60 + digits % 100 })
}

fn numbers(text: &str, separators: &[char]) -> Option<Vec<i64>> {
    text.split(separators).map(|part| part.parse::<u32>().ok().map(i64::from)).collect()
}
