//! The daily rise and fall of all steady traffic.

use super::Clients;
use crate::env::Env;
use crate::spec::{Factor, Peak, Workload};
use crate::timers::Timer;
use crate::topic::TopicSlot;

impl Clients {
    /// Takes what holds for all topics. Call it before any is added.
    pub(crate) fn load_workload(&mut self, workload: &Workload, env: &mut Env) {
        (self.fan_out, self.peak) = (workload.fan_out, workload.peak);
        self.follow_peak([], env);
    }

    pub(crate) fn peak(&self) -> Option<Peak> {
        self.peak
    }

    pub(crate) fn is_at_peak(&self) -> bool {
        self.is_at_peak
    }

    pub(crate) fn fan_out(&self) -> Factor {
        self.fan_out
    }

    /// The peak's traffic, as a multiple of the present.
    pub(crate) fn rise_to_peak(&self) -> f64 {
        f64::from(self.peak.map_or(Factor::ONE, Peak::factor)) / f64::from(self.surge())
    }

    /// Begins or ends the peak in these topics, and sets the timer for the next time. It takes
    /// effect in each partition when that is next served.
    pub(crate) fn follow_peak(
        &mut self,
        slots: impl IntoIterator<Item = TopicSlot>,
        env: &mut Env,
    ) {
        let Some((is_on, changes)) = self.peak.map(|peak| peak.at(env.now())) else { return };
        self.is_at_peak = is_on;
        env.timers.set(Timer::Peak, changes);
        for slot in slots {
            self.topics[slot].surge = self.surge();
        }
    }

    /// The present traffic, as a multiple of that outside the peak.
    pub(super) fn surge(&self) -> Factor {
        self.peak.filter(|_| self.is_at_peak).map_or(Factor::ONE, Peak::factor)
    }
}
