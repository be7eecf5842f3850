//! A partition as it exists on the brokers: its log, and how much of that each replica has.

mod reconcile;
mod replica;
mod retention;
mod writes;

use std::rc::Rc;

pub(crate) use replica::{Lag, Progress, Replica};

use crate::clients::{Inflow, Pressure, Reader};
use crate::log::Log;
use crate::{BrokerId, Offset, PartitionState, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Partition {
    /// What the controller has decided. The other fields are what the brokers have made of it.
    pub state: PartitionState,
    /// The log of the working leader, or of the last one.
    pub log: Log,
    /// The leader, if it is in service. One that has died unnoticed is not.
    pub working_leader: Option<BrokerId>,
    /// Where the log ended when the working leader's epoch began.
    pub epoch_start: Offset,
    /// The copies on disk, including those on stopped brokers that the partition has since left.
    pub replicas: Vec<Replica>,
    pub inflow: Inflow,
    pub readers: Vec<Reader>,
    pub pressure: Pressure,
    /// The high watermark as of the last change.
    committed: Offset,
    /// The minimum in force, which is never more than the number of replicas.
    min_isr: usize,
    expired: Option<Rc<retention::Expired>>,
}

impl Partition {
    /// A partition with no replicas on disk yet, all of whose log is committed.
    pub(crate) fn holding(state: PartitionState, log: Log, now: Timestamp) -> Self {
        Self {
            committed: log.end(now).offset,
            replicas: Vec::with_capacity(state.replicas.len()),
            state,
            log,
            working_leader: None,
            epoch_start: Offset(0),
            inflow: Inflow::default(),
            readers: Vec::new(),
            pressure: Pressure::NONE,
            min_isr: 1,
            expired: None,
        }
    }

    /// Writes down what time has done since the last change, before the next alters the rates.
    fn settle(&mut self, now: Timestamp) {
        self.readers = self.readers.iter().map(|reader| reader.at(self, now)).collect();
        self.inflow = self.inflow.at(now);
        self.committed = self.high_watermark(now);
    }

    pub(crate) fn replica(&self, broker: BrokerId) -> Option<&Replica> {
        self.replicas.iter().find(|replica| replica.broker == broker)
    }

    pub(crate) fn replica_mut(&mut self, broker: BrokerId) -> Option<&mut Replica> {
        self.replicas.iter_mut().find(|replica| replica.broker == broker)
    }

    pub(crate) fn take_replica(&mut self, broker: BrokerId) -> Option<Replica> {
        let place = self.replicas.iter().position(|replica| replica.broker == broker)?;
        Some(self.replicas.remove(place))
    }

    pub(crate) fn involves(&self, broker: BrokerId) -> bool {
        self.state.replicas.contains(&broker) || self.replica(broker).is_some()
    }

    pub(crate) fn is_under_min_isr(&self) -> bool {
        self.state.isr.len() < self.min_isr
    }

    /// The lowest log end in the ISR. It stands still while the ISR is too small.
    pub(crate) fn high_watermark(&self, now: Timestamp) -> Offset {
        if self.working_leader.is_none() || self.is_under_min_isr() {
            return self.committed;
        }
        let ends = self.state.isr.iter().map(|&member| {
            self.replica(member)
                .map_or(Offset(0), |replica| replica.agreed_end(&self.log, now).offset)
        });
        ends.min().unwrap_or_default().max(self.committed)
    }

    pub(crate) fn high_watermark_of(&self, replica: &Replica, now: Timestamp) -> Offset {
        self.high_watermark(now).min(replica.end(&self.log, now).offset)
    }

    /// Whether a follower has what it takes to join the ISR, as far as its log goes.
    pub(crate) fn has_caught_up(&self, end: Offset, now: Timestamp) -> bool {
        end >= self.epoch_start && end >= self.high_watermark(now)
    }
}
