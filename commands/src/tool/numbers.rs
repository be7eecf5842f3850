//! Numbers, sizes and durations as the tools read and print them.

use std::time::Duration;

use kdrill_shell::format::Spec;

/// The letters for the powers of 1024 or 1000.
pub(crate) const UNITS: &str = "KMGTPE";

/// The decimal number that `text` starts with, and the rest.
pub(crate) fn leading_float(text: &str) -> Option<(f64, &str)> {
    fn digits(text: &str) -> &str {
        text.trim_start_matches(|c: char| c.is_ascii_digit())
    }
    fn unsigned(text: &str) -> &str {
        text.strip_prefix(['+', '-']).unwrap_or(text)
    }
    let mut rest = digits(unsigned(text));
    rest = rest.strip_prefix('.').map_or(rest, digits);
    if let Some(exponent) = rest.strip_prefix(['e', 'E']).map(unsigned)
        && digits(exponent).len() < exponent.len()
    {
        rest = digits(exponent);
    }
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// Formats a number by a format with one conversion, such as `%.2f ms`.
pub(crate) fn format_number(format: &str, number: f64) -> Option<String> {
    let (before, spec) = format.split_once('%')?;
    let (spec, after) = Spec::parse(spec)?;
    let digits = match spec.conversion {
        'd' | 'i' => spec.integer(number as i128),
        'e' | 'f' | 'g' | 'E' | 'F' | 'G' => spec.float(number),
        _ => return None,
    };
    Some([before, &digits, &after.replace("%%", "%")].concat())
}

/// Reads `12`, `4K`, `4KiB`, `4kB` or `M`.
pub(crate) fn parse_size(text: &str) -> Option<u64> {
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - suffix.len()];
    let mut letters = suffix.chars();
    let Some(unit) = letters.next() else { return digits.parse().ok() };
    let base: u64 = match letters.as_str() {
        "" | "iB" => 1024,
        "B" => 1000,
        _ => return None,
    };
    let count = if digits.is_empty() { 1 } else { digits.parse().ok()? };
    base.pow(UNITS.find(unit.to_ascii_uppercase())? as u32 + 1).checked_mul(count)
}

/// A size as `-h` shows it: rounded up, with one decimal below ten.
pub(crate) fn human_size(bytes: u64, base: u64) -> String {
    let mut scale = 1;
    for unit in UNITS.chars().take_while(|_| bytes >= base) {
        scale *= u128::from(base);
        let (tenths, whole) =
            ((u128::from(bytes) * 10).div_ceil(scale), u128::from(bytes).div_ceil(scale));
        if tenths < 100 {
            return format!("{}.{}{unit}", tenths / 10, tenths % 10);
        } else if whole < u128::from(base) {
            return format!("{whole}{unit}");
        }
    }
    bytes.to_string()
}

/// Reads `5`, `0.5s`, `2m`, `1h`, `1d` or `infinity`.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0)];
    let with_unit = |(unit, seconds)| Some((text.strip_suffix::<char>(unit)?, seconds));
    let (count, unit) = units.into_iter().find_map(with_unit).unwrap_or((text, 1.0));
    let seconds = count.parse::<f64>().ok().filter(|count| *count >= 0.0)? * unit;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
