//! Noticing that a disk is full.
//!
//! Logs grow by themselves, so no write finds a disk full. Instead all disks are checked together,
//! and the next check is set for the soonest that any could fill.

use std::time::Duration;

use super::{DirIndex, Node};
use crate::env::Env;
use crate::timers::Timer;
use crate::{ByteRate, Bytes};

/// How fast a broker copies between its disks when no throttle holds it back.
pub(crate) const DISK_SPEED: ByteRate = ByteRate(250_000_000);
/// A full disk is noticed within this time.
const RESOLUTION: Duration = Duration::from_secs(1);

impl Node {
    /// Returns whether a dir that is in service is full. If it is not, it sees to it that the next
    /// check comes in time, given that the network brings no more than `inflow`.
    pub(crate) fn check_disk(
        &self,
        dir: DirIndex,
        used: Bytes,
        inflow: ByteRate,
        env: &mut Env,
    ) -> bool {
        if !self.serves(dir) {
            return false;
        }
        let free = self.dir(dir).capacity() - used;
        if free > Bytes(0) {
            let soonest = Duration::from_secs(free.0 / (inflow + DISK_SPEED).0).max(RESOLUTION);
            env.timers.set_by(Timer::DiskCheck, env.now() + soonest);
        }
        free == Bytes(0)
    }
}

/// Brings the next check forward. Call it when data may arrive faster than the last one reckoned.
pub(crate) fn check_disks_soon(env: &mut Env) {
    env.timers.set_by(Timer::DiskCheck, env.now() + RESOLUTION);
}

/// Brings the next check forward for data that lands in an instant, on top of all that the last
/// one reckoned with.
pub(crate) fn check_disks_sooner_by(burst: Bytes, env: &mut Env) {
    let worth = Duration::from_millis(burst.0.div_ceil(DISK_SPEED.0 / 1000));
    env.timers.hasten(Timer::DiskCheck, worth, env.now() + RESOLUTION);
}

/// Returns whether a disk may be full already. If so, the check is the caller's to make, now.
pub(crate) fn take_disk_check_if_near(env: &mut Env) -> bool {
    let is_near = env.timers.is_due_by(Timer::DiskCheck, env.now() + RESOLUTION);
    if is_near {
        env.timers.cancel(Timer::DiskCheck);
    }
    is_near
}
