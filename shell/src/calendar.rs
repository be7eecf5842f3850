//! Dates in UTC, and `strftime`.

/// The months' names, January first.
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// The weekdays' names, Sunday first.
pub const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

const DAY_MS: i64 = 86_400_000;
/// Days from 1 March of the year 0 to 1970. Years that start in March end in their leap day.
const EPOCH_DAYS: i64 = 719_468;
const DAYS_IN_400_YEARS: i64 = 146_097;

/// A moment in UTC. A field out of its range carries over in [`DateTime::to_millis`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    pub year: i64,
    /// From 1.
    pub month: i64,
    /// From 1.
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    pub milli: i64,
}

impl DateTime {
    /// The moment `millis` after the start of 1970.
    pub fn from_millis(millis: i64) -> Self {
        let (days, clock) = (millis.div_euclid(DAY_MS) + EPOCH_DAYS, millis.rem_euclid(DAY_MS));
        let (era, day) = (days.div_euclid(DAYS_IN_400_YEARS), days.rem_euclid(DAYS_IN_400_YEARS));
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        Self {
            year: era * 400 + year + i64::from(month >= 10),
            month: (month + 2) % 12 + 1,
            day: day - (153 * month + 2) / 5 + 1,
            hour: clock / 3_600_000,
            minute: clock / 60_000 % 60,
            second: clock / 1000 % 60,
            milli: clock % 1000,
        }
    }

    /// Milliseconds since the start of 1970, saturating.
    pub fn to_millis(self) -> i64 {
        let wide = i128::from;
        let months = wide(self.year) * 12 + wide(self.month) - 3;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        let days =
            365 * year + leap_days + (153 * month + 2) / 5 + wide(self.day) - 1 - wide(EPOCH_DAYS);
        let minutes = (days * 24 + wide(self.hour)) * 60 + wide(self.minute);
        let millis = (minutes * 60 + wide(self.second)) * 1000 + wide(self.milli);
        millis.clamp(wide(i64::MIN), wide(i64::MAX)) as i64
    }

    /// The day of the week, from 0 for Sunday.
    pub fn weekday(self) -> i64 {
        (self.days() + 4).rem_euclid(7)
    }

    /// The day of the year, from 0.
    pub fn year_day(self) -> i64 {
        self.days() - Self { month: 1, day: 1, ..self }.days()
    }

    /// Formats as `date +FORMAT` does.
    pub fn format(self, format: &str) -> String {
        let moment = Self::from_millis(self.to_millis());
        let mut out = String::new();
        let mut rest = format;
        while let Some((before, spec)) = rest.split_once('%') {
            out.push_str(before);
            let after_flags = spec.trim_start_matches(['-', '_', '0', '^', ':']);
            let after_width = after_flags.trim_start_matches(|c: char| c.is_ascii_digit());
            let flags = &spec[..spec.len() - after_flags.len()];
            let width = after_flags[..after_flags.len() - after_width.len()].parse::<u8>().ok();
            let mut chars = after_width.chars();
            let field = chars.next().and_then(|c| moment.field(c, flags, width.map(usize::from)));
            rest = if field.is_some() { chars.as_str() } else { spec };
            out.push_str(field.as_deref().unwrap_or("%"));
        }
        out + rest
    }

    fn days(self) -> i64 {
        self.to_millis().div_euclid(DAY_MS)
    }

    /// The Thursday of this week, which decides the ISO year and week.
    fn thursday(self) -> Self {
        Self::from_millis(Self { day: self.day + 3 - (self.weekday() + 6) % 7, ..self }.to_millis())
    }

    fn field(self, letter: char, flags: &str, width: Option<usize>) -> Option<String> {
        let number = |value: i64, natural: usize, spaces: bool| {
            let width = width.unwrap_or(natural);
            match flags {
                "-" => value.to_string(),
                "_" => format!("{value:width$}"),
                "" if spaces => format!("{value:width$}"),
                _ => format!("{value:0width$}"),
            }
        };
        let (month, weekday) = (MONTHS[self.month as usize - 1], WEEKDAYS[self.weekday() as usize]);
        let hour12 = (self.hour + 11) % 12 + 1;
        let text = match letter {
            'Y' => number(self.year, 4, false),
            'C' => number(self.year / 100, 2, false),
            'y' => number(self.year % 100, 2, false),
            'G' => number(self.thursday().year, 4, false),
            'V' => number(self.thursday().year_day() / 7 + 1, 2, false),
            'U' => number((self.year_day() + 7 - self.weekday()) / 7, 2, false),
            'W' => number((self.year_day() + 7 - (self.weekday() + 6) % 7) / 7, 2, false),
            'm' => number(self.month, 2, false),
            'd' | 'e' => number(self.day, 2, letter == 'e'),
            'j' => number(self.year_day() + 1, 3, false),
            'H' | 'k' => number(self.hour, 2, letter == 'k'),
            'I' | 'l' => number(hour12, 2, letter == 'l'),
            'M' => number(self.minute, 2, false),
            'S' => number(self.second, 2, false),
            's' => number(self.to_millis().div_euclid(1000), 1, false),
            'u' => number((self.weekday() + 6) % 7 + 1, 1, false),
            'w' => number(self.weekday(), 1, false),
            'N' => format!("{:03}000000", self.milli).chars().take(width.unwrap_or(9)).collect(),
            'F' => self.format("%Y-%m-%d"),
            'T' | 'X' => self.format("%H:%M:%S"),
            'R' => self.format("%H:%M"),
            'D' | 'x' => self.format("%m/%d/%y"),
            'r' => self.format("%I:%M:%S %p"),
            'c' => self.format("%a %b %e %T %Y"),
            'B' => month.into(),
            'b' | 'h' => month[..3].into(),
            'A' => weekday.into(),
            'a' => weekday[..3].into(),
            'p' => if self.hour < 12 { "AM" } else { "PM" }.into(),
            'P' => if self.hour < 12 { "am" } else { "pm" }.into(),
            'z' => if flags == ":" { "+00:00" } else { "+0000" }.into(),
            'Z' => "UTC".into(),
            'n' => "\n".into(),
            't' => "\t".into(),
            '%' => "%".into(),
            _ => return None,
        };
        Some(if flags == "^" { text.to_uppercase() } else { text })
    }
}
