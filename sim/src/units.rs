//! Times, sizes and rates.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

/// A moment of simulated time, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// When every simulation starts: 2026-01-05 09:00:00 UTC.
    pub const START: Self = Self(1_767_603_600_000);

    /// The time from `earlier` to this moment, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

pub(crate) fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

/// A size. Data files write it with a unit: `"300 MB"`, `"1.5 GiB"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Bytes(pub u64);

/// Bytes per second. Data files write it as `"40 MB/s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ByteRate(pub u64);

impl ByteRate {
    /// What flows at this rate in `duration`.
    pub fn over(self, duration: Duration) -> Bytes {
        Bytes(scale(self.0, millis(duration), 1000))
    }
}

/// `value × numerator ÷ denominator`, rounded down, without overflow on the way.
pub(crate) fn scale(value: u64, numerator: u64, denominator: u64) -> u64 {
    // WebAssembly has no overflow flag, so there `checked_mul` is a slow multiplication in 128 bits.
    if value.leading_zeros() + numerator.leading_zeros() >= u64::BITS {
        return value * numerator / denominator;
    }
    let exact = u128::from(value) * u128::from(numerator) / u128::from(denominator);
    u64::try_from(exact).unwrap_or(u64::MAX)
}

macro_rules! quantity {
    ($name:ident, $unit:literal) => {
        /// Unlike its display, this is not rounded.
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&format_args!("{} {}", self.0, $unit))
            }
        }

        impl Add for $name {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        /// Stops at zero.
        impl Sub for $name {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
                items.fold(Self(0), Add::add)
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    };
}

quantity!(Bytes, "B");
quantity!(ByteRate, "B/s");

const DECIMAL_UNITS: [(&str, u64); 6] = [
    ("B", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("PB", 1_000_000_000_000_000),
];
const BINARY_UNITS: [(&str, u64); 4] =
    [("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];

impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let not_a_size = || format!("`{text}` is not a size such as \"300 MB\" or \"1.5 GiB\"");
        let unit_start = text.find(char::is_alphabetic).ok_or_else(not_a_size)?;
        let (number, unit) = text.split_at(unit_start);
        let number: f64 = number.trim().parse().map_err(|_| not_a_size())?;
        let (_, factor) = (DECIMAL_UNITS.iter().chain(&BINARY_UNITS))
            .find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))
            .filter(|_| number >= 0.0)
            .ok_or_else(not_a_size)?;
        Ok(Self((number * *factor as f64).round() as u64))
    }
}

impl FromStr for ByteRate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text.trim().strip_suffix("/s"))
            .and_then(|size| size.parse().ok())
            .map(|Bytes(per_second)| Self(per_second))
            .ok_or_else(|| format!("`{text}` is not a rate such as \"40 MB/s\""))
    }
}

/// Rounded for people to read: `8.0 MB`, `300 GB`.
impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((unit, factor)) = DECIMAL_UNITS[1..].iter().rfind(|unit| self.0 >= unit.1) else {
            return write!(f, "{} B", self.0);
        };
        let amount = self.0 as f64 / *factor as f64;
        let decimals = usize::from(amount < 99.95);
        write!(f, "{amount:.decimals$} {unit}")
    }
}

impl fmt::Display for ByteRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/s", Bytes(self.0))
    }
}
