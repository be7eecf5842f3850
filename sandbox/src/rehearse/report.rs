//! What a rehearsal found. Where a figure is a pair, it is before the plan and after it.

use std::fmt;
use std::time::Duration;

use kdrill_sim::{BrokerId, ByteRate, Bytes, TopicPartition};

use super::assumptions::Assumptions;
use super::moves::Volume;
use crate::journal::Digest;
use crate::words::{counted, share, span};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The name of the plan's file.
    pub plan: String,
    /// Of what that file held, once the command has ended.
    pub(crate) plan_digest: Option<Digest>,
    /// The one that was given, or that `--finish-within` chose.
    pub throttle: Option<ByteRate>,
    /// If none was given, the lowest that the cluster's configs already set for the move.
    pub(super) standing_throttle: Option<ByteRate>,
    /// The one between log dirs.
    pub(super) dir_throttle: Option<ByteRate>,
    pub(super) finish_within: Option<Duration>,
    /// In percent.
    pub(super) max_disk: Option<u64>,
    pub ending: Ending,
    /// The partitions that change, with any that were already being moved.
    pub(super) partitions: u64,
    /// In how many batches the plan is executed.
    pub batches: u64,
    /// What replicas had fetched by the end, or by the time that they stalled.
    pub moved: Bytes,
    pub(super) volume: Volume,
    /// An estimate of the throttle below which the move never ends; none if it cannot be set.
    pub throttle_floor: Option<ByteRate>,
    /// If some lower throttles were seen to end the move after all, about where those begin.
    pub(super) lucky_throttle: Option<ByteRate>,
    /// For how long at least one partition had fewer in-sync replicas than its minimum.
    pub(super) under_min_isr: Duration,
    pub(super) factor_changes: Vec<Change>,
    /// Changes in the number of racks that a partition's replicas are in.
    pub(super) rack_changes: Vec<Change>,
    pub brokers: Vec<BrokerReport>,
    /// The gravest first.
    pub concerns: Vec<Concern>,
    /// From the start to the end, at uneven intervals.
    pub course: Vec<Moment>,
    pub(super) assumptions: Assumptions,
    /// With `--curve`: the same plan at other throttles, the lowest first.
    pub curve: Vec<CurvePoint>,
    /// With `--ticket`: its files, the Markdown report first.
    pub ticket: Vec<TicketFile>,
}

/// One rehearsal of a curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CurvePoint {
    pub throttle: ByteRate,
    pub ending: Ending,
    /// In percent, at its peak.
    pub busiest_network: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TicketFile {
    /// Such as `batch-2.json`. It holds no user's text, and no slash.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    After(Duration),
    Never,
    /// It was still gaining when the forecast gave up.
    NotWithin(Duration),
}

impl Ending {
    /// How long the move took, if it ended.
    pub fn duration(self) -> Option<Duration> {
        match self {
            Self::After(duration) => Some(duration),
            Self::Never | Self::NotWithin(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Safe,
    Unsafe,
    Endless,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Concern {
    /// What it makes of the plan: `Safe` for a mere warning.
    pub verdict: Verdict,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Change {
    pub(super) partition: TopicPartition,
    pub(super) count: [usize; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrokerReport {
    pub id: BrokerId,
    pub rack: Option<String>,
    pub replicas: [u64; 2],
    pub leaders: [u64; 2],
    /// What it leads after the plan and a preferred election.
    pub preferred_leaders: u64,
    pub disk: [Bytes; 2],
    pub disk_peak: Bytes,
    pub disk_capacity: Bytes,
    pub incoming_peak: ByteRate,
    pub outgoing_peak: ByteRate,
    pub bandwidth: ByteRate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    pub elapsed: Duration,
    pub moved: Bytes,
    /// Moves that have not ended.
    pub moving: u64,
    /// In percent, of the broker whose disks are fullest.
    pub fullest_disk: u64,
    /// In percent, of the broker whose network is busiest.
    pub busiest_network: u64,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        self.concerns.iter().map(|concern| concern.verdict).max().unwrap_or(Verdict::Safe)
    }

    /// The main figures in words, each with its name.
    pub fn figures(&self) -> [(&'static str, String); 7] {
        let floor = match self.throttle_floor {
            None => "unknown: the plan cannot be throttled".to_owned(),
            Some(ByteRate(0)) => "none: steady traffic does not hold these copies back".to_owned(),
            Some(rate) => match self.lucky_throttle {
                None => format!("never ends below about {rate} (--throttle {})", rate.0),
                Some(lucky) => {
                    format!("about {rate} (--throttle {}), or {lucky} with luck", rate.0)
                }
            },
        };
        let under_min_isr = match self.under_min_isr {
            Duration::ZERO => "at no time".to_owned(),
            time => format!("for {}", span(time.max(Duration::from_secs(1)))),
        };
        let mut throttle = match (self.throttle, self.standing_throttle) {
            (Some(rate), _) if self.finish_within.is_some() => {
                format!("{rate} (--throttle {})", rate.0)
            }
            (Some(rate), _) => rate.to_string(),
            (None, Some(rate)) => format!("{rate}, by configs that are already set"),
            (None, None) => "none given".to_owned(),
        };
        let mut moved = format!("{} for {}", self.moved, counted(self.partitions, "partition"));
        if self.batches > 1 {
            moved += &format!(", in {} batches", self.batches);
        }
        if self.volume.between_dirs > Bytes(0) {
            moved += &format!("; {} between log dirs", self.volume.between_dirs);
            let rate = self.dir_throttle.map_or("none".to_owned(), |rate| rate.to_string());
            throttle += &format!("; {rate} between log dirs");
        }
        [
            ("Duration", self.ending.to_string()),
            ("Moved", moved),
            ("Throttle", throttle),
            ("Least throttle", floor),
            ("Under min ISR", under_min_isr),
            ("Replication factor", changes(&self.factor_changes, "replica")),
            ("Rack spread", changes(&self.rack_changes, "rack")),
        ]
    }
}

/// `3 to 2 racks for 14 partitions`, for each pair of counts.
fn changes(changes: &[Change], noun: &str) -> String {
    let mut counts: Vec<_> = changes.iter().map(|change| change.count).collect();
    counts.sort_unstable();
    let group = |same: &[[usize; 2]]| {
        let [from, to] = same[0];
        format!("{from} to {} for {}", counted(to, noun), counted(same.len(), "partition"))
    };
    let groups: Vec<_> = counts.chunk_by(PartialEq::eq).map(group).collect();
    if groups.is_empty() { "unchanged".to_owned() } else { groups.join("; ") }
}

impl BrokerReport {
    pub(super) fn disk_percent(&self) -> u64 {
        percent(self.disk_peak.0, self.disk_capacity.0)
    }
}

pub(super) fn percent(part: u64, whole: u64) -> u64 {
    share(part, whole, 100)
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::After(duration) => f.write_str(&span(duration)),
            Self::Never => f.write_str("never"),
            Self::NotWithin(duration) => write!(f, "over {} days", duration.as_secs() / 86_400),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Safe => "safe",
            Self::Unsafe => "unsafe",
            Self::Endless => "endless",
        })
    }
}

impl Concern {
    pub fn label(&self) -> &'static str {
        match self.verdict {
            Verdict::Safe => "Warning",
            Verdict::Unsafe => "Unsafe",
            Verdict::Endless => "Endless",
        }
    }
}
