//! The state is a function of the start, the seed and the actions.

use std::time::Duration;

use kdrill_sim::*;

use crate::action::Action;
use crate::chooser::Chooser;
use crate::dice::Dice;
use crate::seeds::{Seed, Seeds};

const DEFAULT_SEEDS: u64 = 100;

/// Plays the seed's actions without checks, and returns the cluster at the end.
fn play(seed: Seed, mut apply: impl FnMut(&Action, &mut Cluster)) -> Cluster {
    let (mut cluster, mut chooser) = Chooser::with_cluster(seed);
    while let Some(action) = chooser.next_action(&cluster) {
        apply(&action, &mut cluster);
    }
    cluster
}

fn apply_whole(action: &Action, cluster: &mut Cluster) {
    action.apply(cluster);
}

#[test]
fn how_time_is_cut_does_not_matter() {
    Seeds::from_env_or_first(DEFAULT_SEEDS).try_each(|seed| {
        let mut dice = Dice::new(seed);
        let sliced = play(seed, |action, cluster| {
            let Action::Wait(duration) = *action else { return apply_whole(action, cluster) };
            let end = cluster.now() + duration;
            while cluster.now() < end {
                let slice = Duration::from_millis(dice.roll(0..=900));
                cluster.advance_to(end.min(cluster.now() + slice));
            }
        });
        assert!(sliced == play(seed, apply_whole));
    });
}

#[test]
fn a_fork_leaves_its_origin_untouched() {
    Seeds::from_env_or_first(DEFAULT_SEEDS).try_each(|seed| {
        let forked_at_each_step = play(seed, |action, cluster| {
            apply_whole(action, &mut cluster.clone());
            apply_whole(action, cluster);
        });
        assert!(forked_at_each_step == play(seed, apply_whole));
    });
}
