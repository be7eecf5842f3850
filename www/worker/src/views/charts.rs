//! Small charts of the branch's history, with a line at the present moment.

use std::fmt::{Display, Write};

use kdrill::{Sample, Timeline};
use kdrill_sim::{Cluster, Timestamp};
use maud::{Markup, html};

use super::time::position;
use super::words::share;

const WIDTH: u64 = 400;
const HEIGHT: u64 = 100;

pub(super) fn view(cluster: &Cluster, timeline: &Timeline) -> Markup {
    let mut now = Sample::of(cluster);
    // A rate needs an interval, so its figure is that of the line under it.
    let latest = timeline.samples.iter().rfind(|sample| sample.at <= now.at);
    now.replication = latest.map_or(now.replication, |sample| sample.replication);
    // A walkthrough's timeline reaches past what has been played.
    let known_until = timeline.samples.last().map_or(now.at, |last| last.at.max(now.at));
    let chart = |name, tone, figure: &dyn Display, value: fn(&Sample) -> u64| {
        let (elapsed, length) = position(timeline, now.at);
        let line = line(timeline, value, known_until);
        html! {
            figure.chart.(tone).zero[value(&now) == 0].flat[timeline.samples.iter().all(|sample| value(sample) == 0)] {
                figcaption { span { (name) } " " b { (figure.to_string()) } }
                svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } preserveAspectRatio="none" aria-hidden="true" {
                    path.area d={ (line) "V" (HEIGHT) "H0z" } {}
                    path.line d=(line) {}
                    @if elapsed < length {
                        path.cursor d={ "M" (share(elapsed, length, WIDTH)) " 0V" (HEIGHT) } {}
                    }
                }
            }
        }
    };
    html! {
        (chart("Under-replicated", "warn", &now.under_replicated, |sample| sample.under_replicated))
        (chart("Offline", "bad", &now.offline, |sample| sample.offline))
        (chart("Replication", "accent", &now.replication, |sample| sample.replication.0))
        (chart("Disk", "plain", &now.disk, |sample| sample.disk.0))
        (chart("Failed writes", "bad", &now.failed_writes, |sample| sample.failed_writes))
        (chart("Consumer lag", "plain", &now.consumer_lag, |sample| sample.consumer_lag))
    }
}

/// A stepped path from the left edge to `end`, with zero at the bottom.
fn line(timeline: &Timeline, value: fn(&Sample) -> u64, end: Timestamp) -> String {
    let peak = timeline.samples.iter().map(value).max().unwrap_or(0);
    let y = |sample| HEIGHT - share(value(sample), peak, HEIGHT * 9 / 10);
    let x = |at| {
        let (elapsed, length) = position(timeline, at);
        share(elapsed, length, WIDTH)
    };
    let mut level = timeline.samples.first().map_or(HEIGHT, y);
    let mut path = format!("M0 {level}");
    for sample in &timeline.samples {
        if y(sample) != level {
            level = y(sample);
            let _ = write!(path, "H{}V{level}", x(sample.at));
        }
    }
    format!("{path}H{}", x(end))
}
