//! Following the fork as it runs, and keeping the peaks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kdrill_shell::limits::WORK_PER_MILLISECOND;
use kdrill_sim::{
    BrokerEvent, BrokerId, ByteRate, Bytes, Cluster, EventKind, Finish, Forecast, NetworkUse,
    PartitionEvent, Task, Timestamp, TopicPartition,
};

use super::judge::{self, Incidents};
use super::leadership;
use super::report::{BrokerReport, Ending, Moment, Report, percent};

/// Looking at the disks visits every partition, so looks grow rarer as the run grows longer.
const LOOKS_PER_DOUBLING: u32 = 40;
const PARTITIONS_PER_STEP: u64 = 100;
const NETWORK_INTERVAL: Duration = Duration::from_secs(5);
/// By then brokers have deleted the replicas that they gave up.
const AFTERMATH: Duration = Duration::from_secs(90);

pub(super) struct Watch {
    forecast: Forecast,
    began: Timestamp,
    copied_before: Bytes,
    partitions: u64,
    /// The moves between brokers that have not ended.
    moving: BTreeSet<TopicPartition>,
    brokers: BTreeMap<BrokerId, BrokerReport>,
    course: Vec<Moment>,
    percent: u64,
    busiest_network: u64,
    next_network_look: Timestamp,
    steps_since_look: u64,
    has_move_ended: bool,
    under_min_isr: BTreeSet<TopicPartition>,
    time_under_min_isr: Duration,
    /// Since when each network that is full has been.
    saturated_since: BTreeMap<BrokerId, Timestamp>,
    standing_throttle: Option<ByteRate>,
    incidents: Incidents,
    work: u64,
    is_over: bool,
}

impl Watch {
    pub(super) fn new(before: &Cluster, started: Cluster, unthrottled: BTreeSet<BrokerId>) -> Self {
        let names = |wanted: fn(kdrill_sim::PartitionView) -> bool| -> BTreeSet<_> {
            started.partitions().filter(|it| wanted(*it)).map(|it| it.name()).collect()
        };
        let broker = |view: kdrill_sim::BrokerView| BrokerReport {
            id: view.id(),
            rack: view.rack().map(String::from),
            disk_capacity: view.disk_capacity(),
            bandwidth: view.incoming().bandwidth,
            ..BrokerReport::default()
        };
        let mut watch = Self {
            forecast: started.forecast(|task| !matches!(task, Task::CatchUp(..))),
            began: before.now(),
            copied_before: before.bytes_copied(),
            partitions: started.health().partitions,
            moving: names(|it| it.state().is_moving()),
            brokers: started.brokers().map(|view| (view.id(), broker(view))).collect(),
            course: Vec::new(),
            percent: 0,
            busiest_network: 0,
            next_network_look: before.now(),
            steps_since_look: 0,
            has_move_ended: false,
            under_min_isr: names(|it| it.is_under_min_isr()),
            time_under_min_isr: Duration::ZERO,
            saturated_since: BTreeMap::new(),
            standing_throttle: lowest_throttle(&started),
            incidents: Incidents { unthrottled, ..Incidents::default() },
            work: 0,
            is_over: false,
        };
        watch.incidents.under_min_isr.clone_from(&watch.under_min_isr);
        watch.look();
        watch
    }

    /// Runs a little, and says how much work that was. `None` once the forecast is complete.
    pub(super) fn step(&mut self) -> Option<u64> {
        if self.is_over {
            return None;
        }
        let fork = self.forecast.cluster();
        let (then, seen) = (fork.now(), fork.events().count());
        self.is_over = !self.forecast.step();
        let now = self.forecast.cluster().now();
        if !self.under_min_isr.is_empty() {
            self.time_under_min_isr += now.since(then);
        }
        self.read_events(seen);
        if now >= self.next_network_look {
            self.look_at_networks();
        }
        self.steps_since_look += 1;
        let mut work = 40 + 2 * self.brokers.len() as u64 + 4 * self.moving.len() as u64;
        let (elapsed, last) = (now.since(self.began), self.progress().0.elapsed);
        let is_due = (elapsed - last) * LOOKS_PER_DOUBLING >= elapsed || self.has_move_ended;
        if self.is_over || is_due && self.steps_since_look * PARTITIONS_PER_STEP >= self.partitions
        {
            self.look();
            work += 3 * self.partitions;
        }
        self.work += work;
        Some(work)
    }

    /// The last look, and how much of the copying had been done by then, in percent.
    pub(super) fn progress(&self) -> (Moment, u64) {
        (self.course.last().copied().unwrap_or_default(), self.percent)
    }

    pub(super) fn is_long(&self) -> bool {
        self.work > 8 * WORK_PER_MILLISECOND
    }

    fn read_events(&mut self, seen: u64) {
        let fork = self.forecast.cluster();
        for (id, since) in &self.saturated_since {
            let longest = self.incidents.saturated.entry(*id).or_default();
            *longest = fork.now().since(*since).max(*longest);
        }
        let newest_first: Vec<_> = fork.events().newer_than(seen).collect();
        for event in newest_first.into_iter().rev() {
            match &event.kind {
                EventKind::Broker(id, BrokerEvent::NetworkSaturated) => {
                    self.saturated_since.insert(*id, event.at);
                }
                EventKind::Broker(id, BrokerEvent::NetworkRelieved) => {
                    self.saturated_since.remove(id);
                }
                EventKind::Broker(id, BrokerEvent::LogDirFailed { path }) => {
                    let after = event.at.since(self.began);
                    self.incidents.full_disks.push((*id, path.clone(), after));
                }
                EventKind::Partition(name, PartitionEvent::ReassignmentCompleted { .. }) => {
                    self.has_move_ended |= self.moving.remove(name);
                }
                _ => {}
            }
            if let EventKind::Partition(
                name,
                PartitionEvent::IsrChanged { .. } | PartitionEvent::ReassignmentCompleted { .. },
            ) = &event.kind
            {
                if fork.partition(name).is_some_and(|it| it.is_under_min_isr()) {
                    self.under_min_isr.insert(name.clone());
                    self.incidents.under_min_isr.insert(name.clone());
                } else {
                    self.under_min_isr.remove(name);
                }
            }
        }
    }

    fn look_at_networks(&mut self) {
        let fork = self.forecast.cluster();
        self.next_network_look = fork.now() + NETWORK_INTERVAL;
        let load = |link: NetworkUse| (link.steady + link.copies).min(link.bandwidth);
        for (view, broker) in fork.brokers().zip(self.brokers.values_mut()) {
            let (incoming, outgoing) = (load(view.incoming()), load(view.outgoing()));
            broker.incoming_peak = broker.incoming_peak.max(incoming);
            broker.outgoing_peak = broker.outgoing_peak.max(outgoing);
            let busy = percent(incoming.max(outgoing).0, broker.bandwidth.0);
            self.busiest_network = self.busiest_network.max(busy);
        }
    }

    fn look(&mut self) {
        self.look_at_networks();
        let fork = self.forecast.cluster();
        let mut fullest_disk = 0;
        for (used, broker) in fork.disk_use().into_values().zip(self.brokers.values_mut()) {
            broker.disk_peak = broker.disk_peak.max(used);
            fullest_disk = fullest_disk.max(percent(used.0, broker.disk_capacity.0));
        }
        let moving = self.moving.iter().filter_map(|name| fork.partition(name));
        let left = moving.flat_map(|view| {
            view.replicas().filter(|it| it.adding).map(move |replica| view.size() - replica.size)
        });
        let moved = fork.bytes_copied() - self.copied_before;
        self.percent = percent(moved.0, (moved + left.sum()).0).min(99);
        self.course.push(Moment {
            elapsed: fork.now().since(self.began),
            moved,
            moving: self.moving.len() as u64,
            fullest_disk,
            busiest_network: std::mem::take(&mut self.busiest_network),
        });
        (self.steps_since_look, self.has_move_ended) = (0, false);
    }

    fn ending(&self) -> Ending {
        let elapsed = self.progress().0.elapsed;
        let open = self.forecast.finishes().find(|(_, finish)| !matches!(finish, Finish::At(_)));
        match open {
            None => Ending::After(elapsed),
            Some((_, Finish::BeyondHorizon)) => Ending::NotWithin(elapsed),
            Some(_) => Ending::Never,
        }
    }

    pub(super) fn into_report(
        mut self,
        before: &Cluster,
        plan: String,
        throttle: Option<ByteRate>,
        throttle_floor: Option<ByteRate>,
    ) -> Report {
        let (ending, after) = (self.ending(), self.forecast.cluster());
        let mut later = after.clone();
        leadership::elect_preferred(&mut later);
        later.advance_to(after.now() + AFTERMATH);
        for (side, cluster) in [before, &later].into_iter().enumerate() {
            for (used, broker) in cluster.disk_use().into_values().zip(self.brokers.values_mut()) {
                broker.disk[side] = used;
                broker.disk_peak = broker.disk_peak.max(used);
            }
        }
        let moves = judge::moves(before, &self.forecast, &mut self.brokers);
        let mut report = Report {
            plan,
            throttle,
            standing_throttle: self.standing_throttle.filter(|_| throttle.is_none()),
            ending,
            partitions: moves.partitions,
            moved: self.progress().0.moved,
            throttle_floor,
            under_min_isr: self.time_under_min_isr,
            factor_changes: moves.factors,
            rack_changes: moves.racks,
            brokers: self.brokers.into_values().collect(),
            concerns: Vec::new(),
            course: self.course,
        };
        report.concerns = judge::concerns(&report, before, &self.forecast, &later, &self.incidents);
        report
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
