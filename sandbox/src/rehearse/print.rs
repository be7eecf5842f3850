//! A report as text and as JSON.

use serde_json::{Value, json};

use super::report::{BrokerReport, Change, Ending, Report};
use crate::words::wrapped;

const JSON_VERSION: u32 = 1;
const COLUMNS: usize = 80;

pub(super) fn text(report: &Report) -> String {
    let mut text = format!("Rehearsal of {}: {}\n\n", report.plan, report.verdict());
    for (name, figure) in report.figures() {
        text += &format!("{name:20}{figure}\n");
    }
    text += &format!("\n{}", table(&report.brokers));
    if !report.concerns.is_empty() {
        text.push('\n');
    }
    for concern in &report.concerns {
        text += &wrapped(&format!("{:9}", format!("{}:", concern.label())), &concern.text, COLUMNS);
    }
    text
}

fn table(brokers: &[BrokerReport]) -> String {
    let pair = |[before, after]: [u64; 2]| format!("{before} -> {after}");
    let heads =
        ["BROKER", "RACK", "REPLICAS", "LEADERS", "PREFERRED", "PEAK DISK", "PEAK IN", "PEAK OUT"];
    let mut rows = vec![heads.map(String::from)];
    rows.extend(brokers.iter().map(|broker| {
        [
            broker.id.to_string(),
            broker.rack.as_deref().unwrap_or("-").escape_debug().to_string(),
            pair(broker.replicas),
            pair(broker.leaders),
            broker.preferred_leaders.to_string(),
            format!("{} {}%", broker.disk_peak, broker.disk_percent()),
            broker.incoming_peak.to_string(),
            broker.outgoing_peak.to_string(),
        ]
    }));
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..heads.len()).filter_map(widest).collect();
    let line = |row: &[String; 8]| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// Sizes are in bytes, rates in bytes a second and times in seconds.
pub(super) fn json(report: &Report) -> String {
    let changes = |changes: &[Change]| -> Value {
        let change = |Change { partition, count: [before, after] }: &Change| {
            let (topic, partition) = (&partition.topic, partition.partition.0);
            json!({ "topic": topic, "partition": partition, "before": before, "after": after })
        };
        changes.iter().map(change).collect()
    };
    let brokers = report.brokers.iter().map(|it| {
        let (before, after) = (it.disk[0].0, it.disk[1].0);
        json!({
            "id": it.id.0,
            "rack": it.rack,
            "replicas": { "before": it.replicas[0], "after": it.replicas[1] },
            "leaders": { "before": it.leaders[0], "after": it.leaders[1], "preferred": it.preferred_leaders },
            "disk": { "before": before, "peak": it.disk_peak.0, "after": after, "capacity": it.disk_capacity.0 },
            "network": { "peak_in": it.incoming_peak.0, "peak_out": it.outgoing_peak.0, "capacity": it.bandwidth.0 },
        })
    });
    let concerns = (report.concerns.iter())
        .map(|concern| json!({ "level": concern.label().to_lowercase(), "text": concern.text }));
    let duration = match report.ending {
        Ending::After(duration) => Some(duration.as_secs_f64()),
        Ending::Never | Ending::NotWithin(_) => None,
    };
    let document = json!({
        "version": JSON_VERSION,
        "plan": report.plan,
        "verdict": report.verdict().to_string(),
        "duration": report.ending.to_string(),
        "duration_seconds": duration,
        "partitions": report.partitions,
        "bytes_moved": report.moved.0,
        "throttle": report.throttle.map(|rate| rate.0),
        "standing_throttle": report.standing_throttle.map(|rate| rate.0),
        "least_throttle": report.throttle_floor.map(|rate| rate.0),
        "under_min_isr_seconds": report.under_min_isr.as_secs_f64(),
        "replication_factor_changes": changes(&report.factor_changes),
        "rack_spread_changes": changes(&report.rack_changes),
        "brokers": brokers.collect::<Value>(),
        "concerns": concerns.collect::<Value>(),
    });
    format!("{document:#}\n")
}
