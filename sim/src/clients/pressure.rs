//! Sharing networks and quotas out among the steady clients.
//!
//! A link is divided in proportion to demand, and copies that saturate it demand all of it. This
//! takes a pass over every partition, so it is done only when the answer may have changed.

use std::collections::BTreeMap;

use crate::OFFSETS_TOPIC;
use crate::partition::{Partition, Progress};
use crate::replication::{FETCH_INTERVAL, Link};
use crate::timers::Timer;
use crate::topic::{PartitionKey, Topic};
use crate::units::scale;
use crate::{Acks, BrokerId, ByteRate, Bytes, Cause, Cluster};

/// A fraction, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Share(u16);

impl Share {
    const WHOLE: Self = Self(1000);

    fn of_link(link: &Link, demand: ByteRate) -> Self {
        if demand == ByteRate(0) {
            return Self::WHOLE;
        }
        let copies = if link.is_saturated() { link.bandwidth } else { ByteRate(0) };
        Self(scale(1000, link.bandwidth.0, (demand + copies).0).min(1000) as u16)
    }

    fn of(self, rate: ByteRate) -> ByteRate {
        ByteRate(scale(rate.0, self.0.into(), 1000))
    }
}

/// What holds a partition's clients back, besides the partition's own health.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pressure {
    /// A producer over its quota is slowed down, which is not a failure.
    quota: Option<ByteRate>,
    writing: Share,
    reading: Share,
}

impl Pressure {
    pub(crate) const NONE: Self =
        Self { quota: None, writing: Share::WHOLE, reading: Share::WHOLE };
}

#[derive(Clone, Copy, Default)]
struct Links<T> {
    incoming: T,
    outgoing: T,
}

fn offered(topic: &Topic, quota: Option<ByteRate>) -> ByteRate {
    let even_share = ByteRate(topic.traffic.0 / topic.partitions.len() as u64);
    quota.map_or(even_share, |quota| quota.min(even_share))
}

fn level_followers(partition: &Partition) -> impl Iterator<Item = BrokerId> {
    let level = partition.replicas.iter().filter(|replica| replica.progress == Progress::Level);
    level.map(|replica| replica.broker).filter(|&id| Some(id) != partition.working_leader)
}

impl Cluster {
    /// Sets the rates of a partition's producer and consumers to what its condition allows.
    pub(crate) fn serve_clients(&mut self, key: PartitionKey) {
        let (now, (topic, partition)) = (self.now, self.topics.get(key));
        let (offered, retries) = (offered(topic, partition.pressure.quota), topic.producer.retries);
        let leaderless = partition.working_leader.is_none();
        let writable = !(leaderless
            || topic.producer.acks == Acks::All && partition.is_under_min_isr())
            && (offered == ByteRate(0) || partition.can_take(Bytes(0), now));
        let (batch, writer) = (topic.traffic_batch.clone(), partition.writer(&topic.settings));

        let Partition { log, inflow, readers, pressure, .. } = self.topics.partition_mut(key);
        let accepted = if writable { pressure.writing.of(offered) } else { ByteRate(0) };
        let overdue = inflow.waiting.0 / batch.size().0;
        let is_burst = writable && accepted == offered && overdue > 0;
        if is_burst {
            log.append(&batch, overdue, writer, now, now);
            inflow.waiting = Bytes(0);
        }
        log.set_flow(accepted, &batch, writer, now);
        inflow.set_terms(offered, accepted, retries, leaderless);
        for reader in readers {
            reader.speed = match pressure.reading {
                _ if leaderless => ByteRate(0),
                Share::WHOLE => reader.capacity,
                squeezed => reader.capacity.min(squeezed.of(accepted)),
            };
        }
        if is_burst {
            self.check_disks_sooner_by(batch.size_times(overdue));
        }
    }

    /// For after a partition has changed.
    pub(crate) fn plan_reshare(&mut self, key: PartitionKey) {
        let (topic, partition) = self.topics.get(key);
        let overloaded = |replica: &crate::partition::Replica| {
            let broker = &self.brokers[replica.broker];
            [&broker.incoming, &broker.outgoing].iter().any(|link| link.steady > link.bandwidth)
        };
        if self.clients.under_pressure
            || !self.clients.quotas.is_empty()
            || topic.name == OFFSETS_TOPIC
            || partition.log.flow() > ByteRate(0) && partition.replicas.iter().any(overloaded)
        {
            self.timers.set_by(Timer::Reshare, self.now + FETCH_INTERVAL);
        }
    }

    pub(crate) fn reshare(&mut self) {
        let quotas = self.quota_of_each_partition();
        let shares = self.link_shares(&quotas);
        self.clients.under_pressure = false;
        for key in self.topics.keys_where(|_| true) {
            let pressure = self.pressure_on(key, quotas.get(&key).copied(), &shares);
            self.clients.under_pressure |= pressure != Pressure::NONE;
            self.impose(key, pressure);
        }
        self.timers.cancel(Timer::Reshare);
    }

    /// A quota holds for each broker, so the partitions that one broker leads divide it.
    fn quota_of_each_partition(&self) -> BTreeMap<PartitionKey, ByteRate> {
        let mut quotas = BTreeMap::new();
        for slot in self.topics.slots() {
            let topic = self.topics.topic(slot);
            let Some(quota) = self.producer_quota(&topic.producer_id()) else { continue };
            let mut led: BTreeMap<Option<BrokerId>, u64> = BTreeMap::new();
            topic.partitions.iter().for_each(|p| *led.entry(p.state.leader).or_default() += 1);
            for (key, partition) in self.topics.keys_of(slot).zip(&topic.partitions) {
                quotas.insert(key, ByteRate(quota.0 / led[&partition.state.leader]));
            }
        }
        quotas
    }

    /// How much of what its clients ask each broker's links can carry, in the roster's order.
    fn link_shares(&self, quotas: &BTreeMap<PartitionKey, ByteRate>) -> Vec<Links<Share>> {
        let mut demands = vec![Links::<ByteRate>::default(); self.brokers.len()];
        for key in self.topics.keys_where(|_| true) {
            let (topic, partition) = self.topics.get(key);
            let Some(leader) = partition.working_leader else { continue };
            let rate = offered(topic, quotas.get(&key).copied());
            let receivers = level_followers(partition).count() + self.reading_capacities(key).len();
            demands[self.brokers.place_of(leader)].outgoing += ByteRate(rate.0 * receivers as u64);
            for id in level_followers(partition).chain([leader]) {
                demands[self.brokers.place_of(id)].incoming += rate;
            }
        }
        let shares = self.brokers.iter().zip(demands).map(|(broker, demand)| Links {
            incoming: Share::of_link(&broker.incoming, demand.incoming),
            outgoing: Share::of_link(&broker.outgoing, demand.outgoing),
        });
        shares.collect()
    }

    fn pressure_on(
        &self,
        key: PartitionKey,
        quota: Option<ByteRate>,
        shares: &[Links<Share>],
    ) -> Pressure {
        let partition = self.topics.partition(key);
        let Some(leader) = partition.working_leader else {
            return Pressure { quota, ..Pressure::NONE };
        };
        let incoming = |id| shares[self.brokers.place_of(id)].incoming;
        let reading = shares[self.brokers.place_of(leader)].outgoing;
        // A write is only as fast as the slowest link on its way to the followers.
        let replication = level_followers(partition).map(|id| incoming(id).min(reading));
        Pressure { quota, writing: replication.fold(incoming(leader), Ord::min), reading }
    }

    fn impose(&mut self, key: PartitionKey, pressure: Pressure) {
        let partition = self.topics.partition(key);
        let mut capacities: BTreeMap<String, ByteRate> = partition
            .readers
            .iter()
            .map(|reader| (reader.group.to_string(), ByteRate(0)))
            .collect();
        capacities.extend(
            self.reading_capacities(key).into_iter().map(|(group, rate)| (group.into(), rate)),
        );
        let is_set = |(group, &rate): (&String, _)| {
            partition.reader(group).is_some_and(|r| r.capacity == rate)
        };
        if pressure == partition.pressure && capacities.iter().all(is_set) {
            return;
        }
        let now = self.now;
        self.update_partition(key, Cause::Operator, |partition| {
            partition.pressure = pressure;
            for group in capacities.keys() {
                if partition.reader(group).is_none() {
                    partition.commit(group, partition.log.start().offset, now);
                }
            }
            partition
                .readers
                .iter_mut()
                .for_each(|reader| reader.capacity = capacities[&*reader.group]);
        });
    }
}
