//! Following the fork as it runs, and keeping the peaks.
//!
//! A step costs no more than its events. What passes over all brokers is done once in so many
//! steps, and what passes over all partitions some sixty times in a large rehearsal.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kdrill_sim::{
    BrokerEvent, BrokerId, BrokerView, ByteRate, Bytes, Cluster, EventKind, NetworkUse,
    PartitionEvent, Timestamp, TopicPartition,
};

use super::disks::Disks;
use super::judge::Incidents;
use super::report::{BrokerReport, Moment, percent};
use super::run::Run;

/// A look is due when another such part of the copying is expected to be done, or the time has doubled.
const PARTS: f64 = 30.0;
/// A cluster of up to this many partitions is also looked at as moves end, and many times in each
/// doubling, as long as there has been a step for each `PARTITIONS_PER_STEP` of it.
const SMALL_CLUSTER: u64 = 2_000;
const LOOKS_PER_DOUBLING: u32 = 40;
const PARTITIONS_PER_STEP: u64 = 100;
const NETWORK_INTERVAL: Duration = Duration::from_secs(5);
const BROKERS_PER_STEP: u64 = 8;

/// What things cost, in the shell's units of work.
const WORK_PER_STEP: u64 = 100;
const WORK_PER_EVENT: u64 = 20;
const WORK_PER_PARTITION: u64 = 5;

pub(super) struct Watch<'a> {
    pub(super) run: Run<'a>,
    pub(super) brokers: BTreeMap<BrokerId, BrokerReport>,
    pub(super) disks: Disks,
    pub(super) course: Vec<Moment>,
    pub(super) time_under_min_isr: Duration,
    pub(super) standing_throttle: Option<ByteRate>,
    pub(super) incidents: Incidents,
    partitions: u64,
    copied_before: Bytes,
    /// How much of the copying had been done at the last look, from 0 to 1.
    done: f64,
    next_look: Duration,
    steps_since_look: u64,
    has_move_ended: bool,
    busiest_network: u64,
    next_network_look: Timestamp,
    steps_since_network_look: u64,
    under_min_isr: BTreeSet<TopicPartition>,
    /// Since when each network that is full has been.
    saturated_since: BTreeMap<BrokerId, Timestamp>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(run: Run<'a>) -> Self {
        let (before, started) = (&run.job.before, run.cluster());
        let broker = |view: BrokerView| BrokerReport {
            id: view.id(),
            rack: view.rack().map(String::from),
            disk_capacity: view.disk_capacity(),
            bandwidth: view.incoming().bandwidth,
            ..BrokerReport::default()
        };
        let under_min_isr: BTreeSet<_> =
            started.partitions().filter(|it| it.is_under_min_isr()).map(|it| it.name()).collect();
        let mut watch = Self {
            brokers: started.brokers().map(|view| (view.id(), broker(view))).collect(),
            disks: Disks::of(before),
            course: Vec::new(),
            time_under_min_isr: Duration::ZERO,
            standing_throttle: lowest_throttle(started),
            incidents: Incidents { under_min_isr: under_min_isr.clone(), ..Incidents::default() },
            partitions: started.topics().map(|topic| topic.partitions().len() as u64).sum(),
            copied_before: before.bytes_copied(),
            done: 0.0,
            next_look: Duration::ZERO,
            steps_since_look: 0,
            has_move_ended: false,
            busiest_network: 0,
            next_network_look: before.now(),
            steps_since_network_look: 0,
            under_min_isr,
            saturated_since: BTreeMap::new(),
            run,
        };
        watch.look();
        watch
    }

    /// Runs a little, and says how much work that was. `None` once the run has ended.
    pub(super) fn step(&mut self) -> Option<u64> {
        let (then, seen) = (self.run.cluster().now(), self.run.cluster().events().count());
        if self.run.ending.is_some() {
            return self.run.await_fencing().then(|| WORK_PER_STEP + self.follow(then, seen));
        }
        let was_pausing = self.run.ended().is_some();
        let timer = self.run.cluster().effort_of_next_timer();
        let mut work = WORK_PER_STEP.max(timer) + self.run.step(self.partitions);
        let now = self.run.cluster().now();
        work += self.follow(then, seen);
        self.steps_since_look += 1;
        self.steps_since_network_look += 1;
        let is_peak = !was_pausing && self.run.ended().is_some_and(|batch| batch.is_peak);
        if self.run.ending.is_some() || is_peak || self.is_look_due() {
            self.look();
            work += WORK_PER_PARTITION * (self.partitions + 2 * self.run.open.len() as u64);
        } else if now >= self.next_network_look
            && self.steps_since_network_look * BROKERS_PER_STEP >= self.brokers.len() as u64
        {
            self.look_at_networks();
        }
        Some(work)
    }

    /// The last look, and how much of the copying had been done by then, in percent.
    pub(super) fn progress(&self) -> (Moment, u64) {
        (self.course.last().copied().unwrap_or_default(), ((self.done * 100.0) as u64).min(99))
    }

    fn is_look_due(&self) -> bool {
        let (elapsed, last) = (self.run.elapsed(), self.progress().0.elapsed);
        let is_cheap = self.partitions <= SMALL_CLUSTER
            && self.steps_since_look * PARTITIONS_PER_STEP >= self.partitions;
        let has_news = self.has_move_ended || (elapsed - last) * LOOKS_PER_DOUBLING >= elapsed;
        elapsed >= self.next_look || is_cheap && has_news && elapsed > last
    }

    /// Takes in the time and the events of a step, and returns the work that this took.
    fn follow(&mut self, then: Timestamp, seen: u64) -> u64 {
        let (fork, began) = (self.run.cluster(), self.run.job.before.now());
        if !self.under_min_isr.is_empty() {
            self.time_under_min_isr += fork.now().since(then);
        }
        let newest_first: Vec<_> = fork.events().newer_than(seen).collect();
        for event in newest_first.into_iter().rev() {
            match &event.kind {
                EventKind::Broker(id, BrokerEvent::NetworkSaturated) => {
                    self.saturated_since.insert(*id, event.at);
                }
                EventKind::Broker(id, BrokerEvent::NetworkRelieved) => {
                    if let Some(since) = self.saturated_since.remove(id) {
                        self.incidents.note_saturation(*id, event.at.since(since));
                    }
                }
                EventKind::Broker(id, BrokerEvent::LogDirFailed { path }) => {
                    self.incidents.full_disks.push((*id, path.clone(), event.at.since(began)));
                }
                EventKind::Partition(
                    name,
                    change @ (PartitionEvent::IsrChanged { .. }
                    | PartitionEvent::ReassignmentCompleted { .. }),
                ) => {
                    self.has_move_ended |= !matches!(change, PartitionEvent::IsrChanged { .. });
                    if fork.partition(name).is_some_and(|it| it.is_under_min_isr()) {
                        self.under_min_isr.insert(name.clone());
                        self.incidents.under_min_isr.insert(name.clone());
                    } else {
                        self.under_min_isr.remove(name);
                    }
                }
                _ => {}
            }
        }
        WORK_PER_EVENT * (fork.events().count() - seen)
    }

    fn look_at_networks(&mut self) {
        let fork = self.run.cluster();
        (self.next_network_look, self.steps_since_network_look) =
            (fork.now() + NETWORK_INTERVAL, 0);
        let load = |link: NetworkUse| (link.steady + link.copies).min(link.bandwidth);
        for (view, broker) in fork.brokers().zip(self.brokers.values_mut()) {
            let (incoming, outgoing) = (load(view.incoming()), load(view.outgoing()));
            broker.incoming_peak = broker.incoming_peak.max(incoming);
            broker.outgoing_peak = broker.outgoing_peak.max(outgoing);
            let busy = percent(incoming.max(outgoing).0, broker.bandwidth.0);
            self.busiest_network = self.busiest_network.max(busy);
        }
        for (&id, &since) in &self.saturated_since {
            self.incidents.note_saturation(id, fork.now().since(since));
        }
    }

    fn look(&mut self) {
        self.look_at_networks();
        let (fork, waiting) = (self.run.cluster(), self.run.waiting());
        let (survey, mut fullest_disk) = (fork.survey_disks(), 0);
        for (used, broker) in self.disks.look(&survey).into_values().zip(self.brokers.values_mut())
        {
            broker.disk_peak = broker.disk_peak.max(used);
            fullest_disk = fullest_disk.max(percent(used.0, broker.disk_capacity.0));
        }
        let left = survey.left_to_copy + waiting.iter().map(|batch| batch.bytes).sum();
        let moved = fork.bytes_copied() - self.copied_before;
        let (elapsed, done) = (self.run.elapsed(), moved.0 as f64 / (moved + left).0.max(1) as f64);
        let not_begun: usize = waiting.iter().map(|batch| batch.plan.targets().len()).sum();
        self.plan_next_look(elapsed, done);
        self.course.push(Moment {
            elapsed,
            moved,
            moving: (self.run.open.len() + not_begun) as u64,
            fullest_disk,
            busiest_network: std::mem::take(&mut self.busiest_network),
        });
        (self.done, self.steps_since_look, self.has_move_ended) = (done, 0, false);
    }

    /// Assumes that the copying goes on at the pace that it has had since the last look.
    fn plan_next_look(&mut self, elapsed: Duration, done: f64) {
        let (interval, gain) = (elapsed - self.progress().0.elapsed, done - self.done);
        let for_a_part = Duration::try_from_secs_f64(interval.as_secs_f64() / (gain * PARTS));
        let wait = for_a_part.ok().filter(|_| gain > 0.0).map_or(elapsed, |it| it.min(elapsed));
        self.next_look = elapsed + wait.max(NETWORK_INTERVAL);
    }
}

/// The lowest rate that configs set for any of the copies between brokers.
fn lowest_throttle(cluster: &Cluster) -> Option<ByteRate> {
    let moving = cluster.partitions().filter(|it| it.state().is_moving());
    let rates = moving.flat_map(|view| {
        view.replicas().filter(|it| it.throttle_listed).filter_map(move |replica| {
            let broker = cluster.broker(replica.broker)?;
            match view.state().leader == Some(replica.broker) {
                true => broker.outgoing().throttle,
                false => broker.incoming().throttle.filter(|_| replica.adding),
            }
        })
    });
    rates.min()
}
