//! Estimating the throttle below which a plan never ends.
//!
//! Just above that rate a move takes almost for ever, so it cannot be found by trying rates on the
//! simulator. It is found on a model of rates alone. A broker's throttle first pays for the listed
//! replicas that keep up, and its copies share the rest. A copy ends if its share exceeds its
//! partition's writes; it then joins those that keep up, and its partition may change leader.

use std::collections::BTreeMap;
use std::time::Duration;

use kdrill_commands::{Context, Throttles, launch_plan};
use kdrill_sim::{BrokerId, ByteRate, Cluster, PartitionView, ReplicaStatus};

use super::cost_of_launch;

/// Long enough for the controller to have handed each partition to its preferred leader.
const SETTLING_SECONDS: u64 = 310;
/// The model ends this fraction of the copies that can end, soonest first, and then looks again.
const ROUNDS: usize = 8;

/// A throttle: that of a broker as leader or as follower.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Budget {
    Leader(BrokerId),
    Follower(BrokerId),
}

#[derive(Clone, Copy, Default)]
struct Load {
    steady: f64,
    copies: f64,
}

#[derive(Clone)]
struct Move {
    leader: BrokerId,
    /// The brokers that have yet to catch up.
    behind: Vec<BrokerId>,
    write_rate: f64,
    size: f64,
    /// How many followers the leader feeds, those that are behind included.
    followers: f64,
    /// Who leads afterwards and how many it feeds, if the leaders' throttle lists it.
    heir: Option<(BrokerId, f64)>,
}

/// `None` if the plan cannot be throttled.
pub(super) async fn estimate(cx: &Context, before: &Cluster, plan: &[u8]) -> Option<ByteRate> {
    let mut stalling = Throttles::default();
    stalling.between_brokers = Some(ByteRate(1));
    let mut fork = launch_plan(before, plan, stalling).ok()?.cluster;
    let moving = fork.health().moving;
    cx.work(cost_of_launch(&fork)).await;
    for _ in 0..SETTLING_SECONDS {
        fork.advance_to(fork.now() + Duration::from_secs(1));
        cx.work(1 + moving).await;
    }
    let moves: Vec<_> = fork.partitions().filter_map(|view| Move::of(view, &fork)).collect();
    let mut steady = BTreeMap::new();
    for broker in fork.brokers() {
        steady.insert(Budget::Leader(broker.id()), broker.outgoing().steady_under_throttle);
        steady.insert(Budget::Follower(broker.id()), broker.incoming().steady_under_throttle);
    }
    let all_traffic =
        moves.iter().map(|it| it.write_rate * (it.followers + it.heir.map_or(0.0, |heir| heir.1)));
    let most = steady.values().max().map_or(0, |rate| rate.0) as f64 + all_traffic.sum::<f64>();
    if moves.is_empty() || most == 0.0 {
        return Some(ByteRate(0));
    }
    let (mut stalls, mut ends) = (0.0, 2.0 * most);
    while ends - stalls > (ends / 1000.0).max(1.0) {
        let rate = f64::midpoint(stalls, ends);
        *(if all_end(rate, moves.clone(), &steady) { &mut ends } else { &mut stalls }) = rate;
        cx.work(4 * moving * ROUNDS as u64).await;
    }
    Some(ByteRate(if stalls == 0.0 { 0 } else { rounded_up(ends as u64) }))
}

/// To three figures, which is more than the estimate is good for.
fn rounded_up(rate: u64) -> u64 {
    rate.next_multiple_of(10_u64.pow(rate.max(1).ilog10().saturating_sub(2)))
}

impl Move {
    fn of(view: PartitionView, cluster: &Cluster) -> Option<Self> {
        let state = Some(view.state()).filter(|state| state.is_moving())?;
        let (leader, target) = (state.leader?, state.target());
        let config = cluster.broker(leader)?.static_config();
        let stays = config.get("auto.leader.rebalance.enable").is_some_and(|on| on == "false");
        let heir = if stays && target.contains(&leader) { leader } else { *target.first()? };
        let behind = view.replicas().filter(|it| it.status == ReplicaStatus::CatchingUp);
        let behind: Vec<_> = behind.map(|replica| replica.broker).collect();
        Some(Self {
            leader,
            write_rate: view.write_rate().0 as f64,
            size: view.size().0 as f64,
            followers: (state.isr.len() + behind.len() - 1) as f64,
            heir: (!state.adding.contains(&heir)).then_some((heir, (target.len() - 1) as f64)),
            behind: Some(behind).filter(|behind| !behind.is_empty())?,
        })
    }
}

fn all_end(rate: f64, mut moves: Vec<Move>, steady: &BTreeMap<Budget, ByteRate>) -> bool {
    let load =
        |(&budget, rate): (_, &ByteRate)| (budget, Load { steady: rate.0 as f64, copies: 0.0 });
    let mut loads: BTreeMap<Budget, Load> = steady.iter().map(load).collect();
    let budgets = |of: &Move, follower| [Budget::Leader(of.leader), Budget::Follower(follower)];
    for budget in moves.iter().flat_map(|it| it.behind.iter().flat_map(|&id| budgets(it, id))) {
        loads.entry(budget).or_default().copies += 1.0;
    }
    loop {
        let mut gaining = Vec::new();
        for (place, it) in moves.iter().enumerate() {
            for &follower in &it.behind {
                let [sent, taken] = budgets(it, follower).map(|budget| {
                    let Load { steady, copies } = loads[&budget];
                    (rate - steady) / copies
                });
                let gain = sent.min(taken) - it.write_rate;
                gaining.extend((gain > 0.0).then_some((it.size / gain, place, follower)));
            }
        }
        if gaining.is_empty() {
            return moves.iter().all(|it| it.behind.is_empty());
        }
        gaining.sort_by(|one, other| one.0.total_cmp(&other.0));
        for &(_, place, follower) in &gaining[..gaining.len().div_ceil(ROUNDS)] {
            let it = &mut moves[place];
            it.behind.retain(|&id| id != follower);
            for budget in budgets(it, follower) {
                let load = loads.entry(budget).or_default();
                (load.steady, load.copies) = (load.steady + it.write_rate, load.copies - 1.0);
            }
            if it.behind.is_empty() {
                let handover = [Some((it.leader, -it.followers)), it.heir];
                for (leader, followers) in handover.into_iter().flatten() {
                    loads.entry(Budget::Leader(leader)).or_default().steady +=
                        followers * it.write_rate;
                }
            }
        }
    }
}
