//! Which seeds run, and how a failure names its seed.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

const VARIABLE: &str = "KDRILL_SEEDS";
const MOST_FAILURES_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed(pub u64);

pub(crate) struct Seeds(Range<u64>);

impl Seeds {
    pub(crate) fn from_env_or_first(count: u64) -> Self {
        let Ok(text) = std::env::var(VARIABLE) else { return Self(0..count) };
        let range = match text.split_once("..") {
            Some((from, to)) => from.parse().ok().zip(to.parse().ok()),
            None => text.parse().ok().and_then(|only: u64| Some((only, only.checked_add(1)?))),
        };
        match range {
            Some((from, to)) if from < to => Self(from..to),
            _ => panic!("{VARIABLE} must be a seed such as 17, or a range such as 0..1000"),
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.end - self.0.start
    }

    pub(crate) fn is_replay(&self) -> bool {
        self.count() == 1
    }

    /// A panic in the model fails its seed just as a failed check does.
    pub(crate) fn try_each(&self, mut test: impl FnMut(Seed)) {
        let failed = self.0.clone().filter(|&seed| {
            let failed = catch_unwind(AssertUnwindSafe(|| test(Seed(seed)))).is_err();
            if failed {
                eprintln!(
                    "Seed {seed} failed. Replay it with\n    \
                     {VARIABLE}={seed} cargo test -p kdrill-sim --test simulation"
                );
            }
            failed
        });
        let failed: Vec<u64> = failed.take(MOST_FAILURES_SHOWN).collect();
        assert!(failed.is_empty(), "the first seeds that failed: {failed:?}");
    }
}
