//! Numbers and times as people read them.

use std::time::Duration;

use kdrill_sim::{BrokerId, Timestamp};

/// `4,2,3`, as Kafka prints a list of brokers.
pub(crate) fn ids(brokers: &[BrokerId]) -> String {
    brokers.iter().map(BrokerId::to_string).collect::<Vec<_>>().join(",")
}

/// The time of day in UTC, which is what `date` and the brokers' logs show.
pub(crate) fn clock(at: Timestamp) -> String {
    let seconds = at.0 / 1000;
    let days = (seconds / 86_400).saturating_sub(Timestamp::START.0 / 86_400_000);
    let day = if days > 0 { format!("+{days}d ") } else { String::new() };
    format!("{day}{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60)
}

pub(crate) fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// `1 broker`, `6 brokers`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// How far `part` reaches into `whole`, from 0 to `scale`.
pub(crate) fn share(part: u64, whole: u64, scale: u64) -> u64 {
    (u128::from(part.min(whole)) * u128::from(scale) / u128::from(whole.max(1))) as u64
}

/// That share as an SVG length.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    let tenths = share(part, whole, 1000);
    format!("{}.{}%", tenths / 10, tenths % 10)
}
