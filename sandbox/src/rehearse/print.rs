//! A report as text and as JSON.

use kdrill_sim::BrokerId;
use serde_json::{Value, json};

use super::assumptions::Assumptions;
use super::report::{BrokerReport, Change, CurvePoint, Ending, Report};
use super::run::PAUSE;
use crate::table::table;
use crate::words::wrapped;

const JSON_VERSION: u32 = 1;
const COLUMNS: usize = 80;
pub(super) const BROKER_HEADS: [&str; 8] =
    ["BROKER", "RACK", "REPLICAS", "LEADERS", "PREFERRED", "PEAK DISK", "PEAK IN", "PEAK OUT"];
pub(super) const CURVE_HEADS: [&str; 4] = ["THROTTLE", "IN BYTES", "DURATION", "PEAK NETWORK"];

pub(super) fn text(report: &Report) -> String {
    let mut text = format!("Rehearsal of {}: {}\n\n", report.plan, report.verdict());
    for (name, figure) in report.figures() {
        text += &format!("{name:20}{figure}\n");
    }
    text += &format!("\n{}", table(&BROKER_HEADS, broker_rows(&report.brokers)));
    if !report.curve.is_empty() {
        text += &format!("\n{}", table(&CURVE_HEADS, curve_rows(&report.curve)));
    }
    if !report.concerns.is_empty() {
        text.push('\n');
    }
    for concern in &report.concerns {
        text += &wrapped(&format!("{:9}", format!("{}:", concern.label())), &concern.text, COLUMNS);
    }
    text
}

pub(super) fn broker_rows(brokers: &[BrokerReport]) -> Vec<Vec<String>> {
    let pair = |[before, after]: [u64; 2]| format!("{before} -> {after}");
    let row = |broker: &BrokerReport| {
        vec![
            broker.id.to_string(),
            broker.rack.as_deref().unwrap_or("-").escape_debug().to_string(),
            pair(broker.replicas),
            pair(broker.leaders),
            broker.preferred_leaders.to_string(),
            format!("{} {}%", broker.disk_peak, broker.disk_percent()),
            broker.incoming_peak.to_string(),
            broker.outgoing_peak.to_string(),
        ]
    };
    brokers.iter().map(row).collect()
}

pub(super) fn curve_rows(curve: &[CurvePoint]) -> Vec<Vec<String>> {
    let row = |CurvePoint { throttle, ending, busiest_network }: &CurvePoint| {
        let network = format!("{busiest_network}%");
        vec![throttle.to_string(), throttle.0.to_string(), ending.to_string(), network]
    };
    curve.iter().map(row).collect()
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
    let curve = report.curve.iter().map(|it| {
        json!({
            "throttle": it.throttle.0,
            "duration": it.ending.to_string(),
            "duration_seconds": seconds(it.ending),
            "peak_network_percent": it.busiest_network,
        })
    });
    let document = json!({
        "version": JSON_VERSION,
        "plan": report.plan,
        "verdict": report.verdict().to_string(),
        "duration": report.ending.to_string(),
        "duration_seconds": seconds(report.ending),
        "finish_within_seconds": report.finish_within.map(|time| time.as_secs_f64()),
        "batches": report.batches,
        "partitions": report.partitions,
        "bytes_moved": report.moved.0,
        "bytes_planned": report.volume.planned.0,
        "bytes_needed": report.volume.needed.0,
        "bytes_between_dirs": report.volume.between_dirs.0,
        "max_disk_percent": report.max_disk,
        "throttle": report.throttle.map(|rate| rate.0),
        "standing_throttle": report.standing_throttle.map(|rate| rate.0),
        "dir_throttle": report.dir_throttle.map(|rate| rate.0),
        "least_throttle": report.throttle_floor.map(|rate| rate.0),
        "least_throttle_with_luck": report.lucky_throttle.map(|rate| rate.0),
        "under_min_isr_seconds": report.under_min_isr.as_secs_f64(),
        "replication_factor_changes": changes(&report.factor_changes),
        "rack_spread_changes": changes(&report.rack_changes),
        "brokers": brokers.collect::<Value>(),
        "concerns": concerns.collect::<Value>(),
        "assumptions": assumptions(&report.assumptions),
        "curve": curve.collect::<Value>(),
    });
    format!("{document:#}\n")
}

fn seconds(ending: Ending) -> Option<f64> {
    ending.duration().map(|it| it.as_secs_f64())
}

fn assumptions(of: &Assumptions) -> Value {
    let ids = |ids: &[BrokerId]| ids.iter().map(|id| id.0).collect::<Value>();
    let failures = (of.outages.iter())
        .map(|it| json!({ "brokers": ids(&it.brokers), "after_seconds": it.after.as_secs_f64() }));
    let imported = (of.imported.iter())
        .map(|it| json!({ "name": it.assumption.name(), "value": it.value, "basis": it.basis }));
    json!({
        "data": of.data.0,
        "traffic": of.traffic.0,
        "brokers_down": ids(&of.brokers_down),
        "failures": failures.collect::<Value>(),
        "seconds_between_batches": PAUSE.as_secs(),
        "imported": imported.collect::<Value>(),
    })
}
