//! Sharing networks and quotas out among the steady clients.
//!
//! A link is divided in proportion to demand, and copies that saturate it demand all of it. This
//! takes a pass over every partition, so it is done only when the answer may have changed.

use std::collections::BTreeMap;

use super::quotas::producer_quota;
use super::{Brokers, Clients, Reader};
use crate::env::Env;
use crate::replication::{FETCH_INTERVAL, Link, Partition};
use crate::roster::Roster;
use crate::timers::Timer;
use crate::topic::PartitionKey;
use crate::units::scale;
use crate::{BrokerId, ByteRate, OFFSETS_TOPIC, Timestamp};

/// A fraction, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Share(u16);

impl Share {
    const WHOLE: Self = Self(1000);

    fn of_link(link: &Link, demand: ByteRate) -> Self {
        if demand == ByteRate(0) {
            return Self::WHOLE;
        }
        let copies = if link.is_saturated() { link.bandwidth() } else { ByteRate(0) };
        Self(scale(1000, link.bandwidth().0, (demand + copies).0).min(1000) as u16)
    }

    fn of(self, rate: ByteRate) -> ByteRate {
        ByteRate(scale(rate.0, self.0.into(), 1000))
    }
}

/// What holds a partition's clients back, besides the partition's own health.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pressure {
    /// A producer over its quota is slowed down, which is not a failure.
    quota: Option<ByteRate>,
    writing: Share,
    reading: Share,
}

/// Nothing holds them back.
impl Default for Pressure {
    fn default() -> Self {
        Self { quota: None, writing: Share::WHOLE, reading: Share::WHOLE }
    }
}

impl Pressure {
    pub(super) fn quota(self) -> Option<ByteRate> {
        self.quota
    }

    /// How much of what a producer offers the networks carry.
    pub(super) fn on_writing(self, offered: ByteRate) -> ByteRate {
        self.writing.of(offered)
    }

    /// How fast a consumer can read. On a full link it gets only its share of the traffic.
    pub(super) fn on_reading(self, capacity: ByteRate, produced: ByteRate) -> ByteRate {
        match self.reading {
            Share::WHOLE => capacity,
            squeezed => capacity.min(squeezed.of(produced)),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Links<T> {
    incoming: T,
    outgoing: T,
}

/// How all quotas and links are divided at one moment.
pub(crate) struct Shares {
    quotas: BTreeMap<PartitionKey, ByteRate>,
    links: Roster<Links<Share>>,
}

/// What [`Shares`] give the clients of one partition.
pub(crate) struct Allotment {
    pressure: Pressure,
    /// For every group that reads the partition or has an offset in it.
    capacities: BTreeMap<String, ByteRate>,
}

impl Shares {
    fn pressure_on(&self, key: PartitionKey, partition: &Partition) -> Pressure {
        let quota = self.quotas.get(&key).copied();
        let Some(leader) = partition.working_leader() else {
            return Pressure { quota, ..Pressure::default() };
        };
        let Links { incoming, outgoing } = self.links[leader];
        // A write is only as fast as the slowest link on its way to the followers.
        let replication =
            partition.caught_up_followers().map(|id| self.links[id].incoming.min(outgoing));
        Pressure { quota, writing: replication.fold(incoming, Ord::min), reading: outgoing }
    }
}

impl Clients {
    /// Sets the timer for a reshare, if an edit of this partition may have changed anyone's share.
    /// One of `__consumer_offsets` may have stalled a group, or freed it.
    pub(crate) fn plan_reshare(&self, key: PartitionKey, brokers: Brokers<'_>, env: &mut Env) {
        let Brokers { metadata, replication } = brokers;
        let partition = replication.partition(key);
        let is_overloaded = |id: BrokerId| {
            let network = &replication.networks()[id];
            [network.incoming(), network.outgoing()].iter().any(|it| it.steady() > it.bandwidth())
        };
        if self.under_pressure
            || !metadata.quotas().is_empty()
            || metadata.topic(key.topic).name() == OFFSETS_TOPIC
            || partition.log().flow() > ByteRate(0)
                && partition.replicas().iter().any(|replica| is_overloaded(replica.broker()))
        {
            env.timers.set_by(Timer::Reshare, env.now() + FETCH_INTERVAL);
        }
    }

    /// Begins a reshare.
    pub(crate) fn shares(&self, brokers: Brokers<'_>) -> Shares {
        let quotas = self.quota_of_each_partition(brokers);
        Shares { links: self.link_shares(&quotas, brokers), quotas }
    }

    /// What a partition's clients are to get, or `None` if they have that already.
    pub(crate) fn allotment(
        &self,
        key: PartitionKey,
        shares: &Shares,
        brokers: Brokers<'_>,
    ) -> Option<Allotment> {
        let clients = self.partition(key);
        let pressure = shares.pressure_on(key, brokers.replication.partition(key));
        let idle = clients.readers.iter().map(|reader| (&*reader.group, ByteRate(0)));
        let mut capacities = BTreeMap::new();
        for (group, rate) in idle.chain(self.reading_capacities(key, brokers)) {
            capacities.insert(group.to_owned(), rate);
        }
        let is_set = |(group, &rate): (&String, _)| {
            clients.reader(group).is_some_and(|reader| reader.capacity == rate)
        };
        let is_unchanged = pressure == clients.pressure && capacities.iter().all(is_set);
        (!is_unchanged).then_some(Allotment { pressure, capacities })
    }

    /// Gives the clients of a settled partition their allotment. A group with no offset there
    /// begins at the start of the log.
    pub(crate) fn allot(
        &mut self,
        key: PartitionKey,
        allotment: &Allotment,
        partition: &Partition,
        now: Timestamp,
    ) {
        let clients = self.partition_mut(key);
        clients.pressure = allotment.pressure;
        for group in allotment.capacities.keys() {
            if clients.reader(group).is_none() {
                clients.readers.push(Reader::at(
                    group,
                    partition.log().start().offset,
                    partition,
                    now,
                ));
            }
        }
        for reader in &mut clients.readers {
            reader.capacity = allotment.capacities[&*reader.group];
        }
    }

    /// Ends a reshare, whose own edits call for no other.
    pub(crate) fn finish_reshare(&mut self, env: &mut Env) {
        let mut partitions = self.topics.values().flat_map(|topic| &topic.partitions);
        self.under_pressure = partitions.any(|clients| clients.pressure != Pressure::default());
        env.timers.cancel(Timer::Reshare);
    }

    /// A quota holds for each broker, so the partitions that one broker leads divide it.
    fn quota_of_each_partition(&self, brokers: Brokers<'_>) -> BTreeMap<PartitionKey, ByteRate> {
        let (metadata, mut quotas) = (brokers.metadata, BTreeMap::new());
        for slot in metadata.slots() {
            let topic = metadata.topic(slot);
            let producer = self.topic(slot).producer_id(topic.name());
            let Some(quota) = producer_quota(metadata.quotas(), &producer) else { continue };
            let mut led: BTreeMap<Option<BrokerId>, u64> = BTreeMap::new();
            topic.partitions().iter().for_each(|state| *led.entry(state.leader).or_default() += 1);
            for (key, state) in metadata.keys_of(slot).zip(topic.partitions()) {
                quotas.insert(key, ByteRate(quota.0 / led[&state.leader]));
            }
        }
        quotas
    }

    /// How much of what its clients ask each broker's links can carry.
    fn link_shares(
        &self,
        quotas: &BTreeMap<PartitionKey, ByteRate>,
        brokers: Brokers<'_>,
    ) -> Roster<Links<Share>> {
        let networks = brokers.replication.networks();
        let mut demands = networks.map(|_, _| Links::<ByteRate>::default());
        for key in brokers.metadata.keys() {
            let partition = brokers.replication.partition(key);
            let Some(leader) = partition.working_leader() else { continue };
            let rate = self.topic(key.topic).offered(quotas.get(&key).copied());
            let receivers = partition.caught_up_followers().count()
                + self.reading_capacities(key, brokers).count();
            demands[leader].outgoing += ByteRate(rate.0 * receivers as u64);
            for id in partition.caught_up_followers().chain([leader]) {
                demands[id].incoming += rate;
            }
        }
        demands.map(|id, demand| Links {
            incoming: Share::of_link(networks[id].incoming(), demand.incoming),
            outgoing: Share::of_link(networks[id].outgoing(), demand.outgoing),
        })
    }
}
