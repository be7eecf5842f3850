//! A plan as the batches in which it is executed. Without `--batch` there is one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kdrill_commands::{Context, Failure, ReassignmentPlan};
use kdrill_sim::{BrokerId, ByteRate, Bytes, Cluster};

use super::disks::NEARLY_FULL_PERCENT;
use super::floor::Estimator;
use super::ladder::Floor;
use super::moves::Move;
use super::options::Options;
use super::{misuse, order};

/// One operation of the controller holds this many records, and each partition that an `--execute`
/// changes takes one (`QuorumController.MAX_RECORDS_PER_USER_OP`).
pub(super) const MOST_PER_EXECUTE: usize = 10_000;
/// The batch for a plan that is too large. Its throttle takes up to two records for each partition.
pub(super) const LARGE_BATCH: usize = MOST_PER_EXECUTE / 2;
const MOST_BATCHES: usize = 10_000;
/// Estimating a least throttle and measuring the disks each pass over all partitions, so they are
/// done for only so many batches: those that promise the highest figures.
const BATCHES_EXAMINED: usize = 6;

pub(super) struct Batch {
    pub(super) plan: ReassignmentPlan,
    /// What it copies between brokers.
    pub(super) bytes: Bytes,
    /// The most of that which one broker sends, or receives.
    pub(super) busiest_bytes: Bytes,
    /// The most steady traffic that counts against one broker's throttle.
    busiest_traffic: ByteRate,
    /// What it copies from one log dir of a broker to another.
    pub(super) bytes_between_dirs: Bytes,
    /// Whether the disks are expected to be at their fullest as it ends.
    pub(super) is_peak: bool,
}

/// Batches leave out the entries that change nothing.
pub(super) fn cut(
    plan: ReassignmentPlan,
    moves: &[Move],
    cluster: &Cluster,
    options: &Options,
) -> Result<Vec<Batch>, Failure> {
    let needs_batches = options.ticket.is_some() && plan.targets().len() > MOST_PER_EXECUTE;
    let size = options.batch.or(needs_batches.then_some(LARGE_BATCH));
    let Some(size) = size.filter(|_| !moves.is_empty()) else {
        return Ok(vec![Batch::new(plan, moves.iter())]);
    };
    if moves.len().div_ceil(size) > MOST_BATCHES {
        let least = moves.len().div_ceil(MOST_BATCHES);
        return Err(misuse(format!(
            "that makes over {MOST_BATCHES} batches; use --batch {least} or more"
        )));
    }
    let cuts = order::cut(moves, cluster, size, options.max_disk.unwrap_or(NEARLY_FULL_PERCENT));
    let batch = |cut: &order::Cut| {
        let (moves, mut part) =
            (cut.moves.iter().map(|&it| &moves[it]), ReassignmentPlan::default());
        for (name, target) in moves.clone().map(|it| &plan.targets()[it.entry]) {
            part.add(name, target, |id| plan.log_dir(name, id));
        }
        Batch::new(part, moves)
    };
    let mut batches: Vec<_> = cuts.iter().map(batch).collect();
    for index in highest(&cuts, |cut| cut.fullest_disk) {
        batches[index].is_peak = true;
    }
    Ok(batches)
}

/// The indexes of the batches to examine.
fn highest<T>(batches: &[T], figure: impl Fn(&T) -> u64) -> Vec<usize> {
    let mut indexes: Vec<_> = (0..batches.len()).collect();
    indexes.sort_by_key(|&index| Reverse(figure(&batches[index])));
    indexes.truncate(BATCHES_EXAMINED);
    indexes
}

impl Batch {
    fn new<'m>(plan: ReassignmentPlan, moves: impl Iterator<Item = &'m Move> + Clone) -> Self {
        let bytes_between_dirs = moves.clone().map(Move::bytes_between_dirs).sum();
        let [mut sent, mut received] =
            [(); 2].map(|()| BTreeMap::<BrokerId, (Bytes, ByteRate)>::new());
        let mut bytes = Bytes(0);
        for it in moves.filter(|it| !it.adding.is_empty()) {
            bytes += it.bytes();
            if let Some(leader) = it.leader {
                let load = sent.entry(leader).or_default();
                *load = (load.0 + it.bytes(), load.1 + ByteRate(it.write_rate.0 * it.followers));
            }
            for &id in &it.adding {
                let load = received.entry(id).or_default();
                *load = (load.0 + it.size, load.1 + it.write_rate);
            }
        }
        let loads = || sent.values().chain(received.values());
        Self {
            plan,
            bytes,
            busiest_bytes: loads().map(|load| load.0).max().unwrap_or_default(),
            busiest_traffic: loads().map(|load| load.1).max().unwrap_or_default(),
            bytes_between_dirs,
            is_peak: false,
        }
    }
}

/// The throttle below which some batch never ends. `None` if the plan cannot be throttled.
///
/// A throttle counts only the partitions of its own batch, which no earlier batch has touched. So
/// each batch can be estimated on the cluster as it is now.
pub(super) async fn least_throttle(
    cx: &Context,
    before: &Cluster,
    batches: &[Batch],
) -> Option<Floor> {
    let (mut least, mut estimator) = (Floor::at(ByteRate(0)), Estimator::new(cx));
    for index in highest(batches, |batch| batch.busiest_traffic.0) {
        least = least.with(estimator.of_plan(before, &batches[index].plan).await?);
    }
    Some(least)
}
