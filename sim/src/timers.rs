//! What the cluster will do next if left alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::units::millis;
use crate::{BrokerId, Timestamp};

/// Timers that fall due together fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    /// The controller fences a broker whose heartbeats have stopped.
    SessionExpiry(BrokerId),
    /// The next stage of a broker's start or shutdown.
    LifeCycle(BrokerId),
    /// A broker that had found no active controller tells the new one how things stand.
    Heartbeat(BrokerId),
    /// Replicas that are behind fetch a round.
    Fetch,
    /// Networks and quotas are shared out anew among the steady clients.
    Reshare,
    /// Leaders look for followers that have lagged for too long.
    LagCheck,
    /// The controller hands partitions back to their preferred leaders.
    LeaderRebalance,
    /// The controller holds unclean elections where a topic allows them.
    UncleanElection,
    /// Brokers delete old segments.
    Retention,
    /// A broker removes the `-delete` directories whose time is up.
    DirCleanup(BrokerId),
    /// A disk may be full by now.
    DiskCheck,
    /// The controllers have noticed that they have no leader, and have voted.
    QuorumElection,
}

/// Whether a task with this period has a [turn](Timers::set_next_turn) now.
pub(crate) fn is_turn(period: Duration, now: Timestamp) -> bool {
    now.0.abs_diff(Timestamp::START.0).is_multiple_of(millis(period).max(1))
}

/// Each timer is pending at most once.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Timers {
    due: BTreeMap<Timer, Timestamp>,
    /// The same pairs as `due`, soonest first.
    queue: BTreeSet<(Timestamp, Timer)>,
}

impl Timers {
    pub(crate) fn set(&mut self, timer: Timer, at: Timestamp) {
        self.cancel(timer);
        self.due.insert(timer, at);
        self.queue.insert((at, timer));
    }

    /// Makes sure that the timer fires at `at` or sooner.
    pub(crate) fn set_by(&mut self, timer: Timer, at: Timestamp) {
        if self.due.get(&timer).is_none_or(|&due| at < due) {
            self.set(timer, at);
        }
    }

    /// Arms a periodic task for its next turn. Kafka runs these all the time; here they run only
    /// when there may be something to do, at the moments when Kafka would.
    pub(crate) fn set_next_turn(&mut self, timer: Timer, period: Duration, now: Timestamp) {
        let period = millis(period).max(1);
        let wait = match now.0.checked_sub(Timestamp::START.0) {
            Some(elapsed) => period - elapsed % period,
            None => (Timestamp::START.0 - now.0 - 1) % period + 1,
        };
        self.set_by(timer, now + Duration::from_millis(wait));
    }

    pub(crate) fn cancel(&mut self, timer: Timer) {
        if let Some(at) = self.due.remove(&timer) {
            self.queue.remove(&(at, timer));
        }
    }

    pub(crate) fn is_set(&self, timer: Timer) -> bool {
        self.due.contains_key(&timer)
    }

    /// Brings a pending timer forward, though not to before `earliest`.
    pub(crate) fn hasten(&mut self, timer: Timer, by: Duration, earliest: Timestamp) {
        if let Some(&due) = self.due.get(&timer) {
            self.set_by(timer, (due - by).max(earliest));
        }
    }

    pub(crate) fn is_due_by(&self, timer: Timer, at: Timestamp) -> bool {
        self.due.get(&timer).is_some_and(|&due| due <= at)
    }

    pub(crate) fn next(&self) -> Option<(Timestamp, Timer)> {
        self.queue.first().copied()
    }
}
