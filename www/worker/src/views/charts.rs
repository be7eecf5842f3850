//! Small charts of the branch's history, with a line at the present moment.

use std::fmt::{Display, Write};

use kdrill::{Sample, Timeline};
use kdrill_sim::Cluster;
use maud::{Markup, html};

use super::time::position;
use super::words::share;

const WIDTH: u64 = 400;
const HEIGHT: u64 = 100;

pub(super) fn view(cluster: &Cluster, timeline: &Timeline) -> Markup {
    let now = Sample::of(cluster);
    // On a long timeline the latest sample may be minutes old, so the present is drawn after it.
    let is_latest = timeline.samples.last().is_none_or(|last| last.at < now.at);
    let samples: Vec<_> = timeline.samples.iter().chain(is_latest.then_some(&now)).collect();
    let chart = |name, tone, figure: &dyn Display, value: fn(&Sample) -> u64| {
        let (elapsed, length) = position(timeline, now.at);
        let line = line(timeline, &samples, value);
        html! {
            figure.chart.(tone).zero[value(&now) == 0].flat[samples.iter().all(|sample| value(sample) == 0)] {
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

/// A stepped path from the left edge to the last sample, with zero at the bottom. A walkthrough's
/// timeline reaches further than that.
fn line(timeline: &Timeline, samples: &[&Sample], value: fn(&Sample) -> u64) -> String {
    let peak = samples.iter().copied().map(value).max().unwrap_or(0);
    let y = |sample| HEIGHT - share(value(sample), peak, HEIGHT * 9 / 10);
    let x = |at| {
        let (elapsed, length) = position(timeline, at);
        share(elapsed, length, WIDTH)
    };
    let mut level = samples.first().copied().map_or(HEIGHT, y);
    let mut path = format!("M0 {level}");
    for &sample in samples {
        if y(sample) != level {
            level = y(sample);
            let _ = write!(path, "H{}V{level}", x(sample.at));
        }
    }
    format!("{path}H{}", samples.last().map_or(0, |last| x(last.at)))
}

#[cfg(test)]
mod tests {
    use kdrill::{Sandbox, Start, suggestions};

    use crate::ui::Ui;
    use crate::views::picture;
    use crate::views::tests::enter;

    fn text_between(html: &str, before: &str, after: char) -> Option<String> {
        Some(html.split_once(before)?.1.split_once(after)?.0.to_owned())
    }

    #[test]
    fn the_replication_chart_reads_what_the_arrow_reads() {
        for idle in ["true", "sleep 3600", "sleep 86400"] {
            let mut sandbox = Sandbox::new(Start::cluster("playground")).unwrap();
            enter(&mut sandbox, idle);
            let execute = suggestions::first_steps(&sandbox.cluster()).remove(1);
            enter(&mut sandbox, &execute);
            for _ in 0..40 {
                enter(&mut sandbox, "sleep 1");
                let cluster = sandbox.cluster();
                let chart = super::view(&cluster, &sandbox.timeline()).0;
                let picture = picture::view(&cluster, &Ui::default()).0;
                let figure = text_between(&chart, "Replication</span> <b>", '<').unwrap();
                assert_eq!(Some(figure), text_between(&picture, "to 4 at ", '"'), "{idle}");
            }
        }
    }

    #[test]
    fn the_line_of_a_throttled_copy_is_level() {
        let mut sandbox = Sandbox::new(Start::cluster("playground")).unwrap();
        let execute = suggestions::first_steps(&sandbox.cluster()).remove(1);
        enter(&mut sandbox, &format!("{execute}; sleep 80"));
        let rates: Vec<_> =
            sandbox.timeline().samples[30..].iter().map(|it| it.replication.0).collect();
        assert!(rates.iter().all(|rate| (14_000_000..26_000_000).contains(rate)), "{rates:?}");
    }
}
