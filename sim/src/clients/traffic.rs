//! The steady clients of each topic and partition, and the rates at which they are served.

use std::rc::Rc;

use super::inflow::Inflow;
use super::sharing::Pressure;
use super::{Clients, Harm, Reader};
use crate::error::ensure;
use crate::limits::FASTEST_RATE;
use crate::prefetch::{Hop, prefetch};
use crate::replication::{LostRecords, Partition, SteadyLoad};
use crate::spec::{DEFAULT_RECORD_SIZE, Factor, ProducerSpec, TopicSpec, Workload};
use crate::topic::{PartitionKey, TopicSlot};
use crate::units::scale;
use crate::{Acks, Batch, ByteRate, Bytes, PartitionIndex, SpecError, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TopicClients {
    /// What producers offer outside the daily peak.
    off_peak: ByteRate,
    /// How many times as much they offer now.
    pub(super) surge: Factor,
    /// The proportions in which the first partitions share the traffic. Any others have the mean.
    weights: Rc<[u64]>,
    /// It is never zero.
    mean_weight: u64,
    /// The sum over all partitions.
    total_weight: u64,
    /// The traffic comes in batches like this, each of one record.
    batch: Batch,
    producer: ProducerSpec,
    /// Whom the producer logs in as, if anyone.
    pub(super) user: Option<Rc<str>>,
    pub(super) partitions: Vec<PartitionClients>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PartitionClients {
    inflow: Inflow,
    /// One for each group that has an offset here, in order of name.
    pub(super) readers: Vec<Reader>,
    pub(super) pressure: Pressure,
}

impl TopicClients {
    pub(super) fn readers(&self) -> impl Iterator<Item = &super::Reader> {
        self.partitions.iter().flat_map(|partition| &partition.readers)
    }

    pub(super) fn idle(surge: Factor) -> Self {
        Self {
            off_peak: ByteRate(0),
            surge,
            weights: Rc::default(),
            mean_weight: 1,
            total_weight: 0,
            batch: Batch::filler(1, DEFAULT_RECORD_SIZE),
            producer: ProducerSpec::default(),
            user: None,
            partitions: Vec::new(),
        }
    }

    pub(super) fn grow(&mut self, partitions: usize) {
        self.partitions.resize_with(partitions, PartitionClients::default);
        self.weigh(partitions);
    }

    fn weigh(&mut self, partitions: usize) {
        self.total_weight = (0..partitions).map(|it| self.weight(it)).fold(0, u64::saturating_add);
    }

    pub(super) fn weight(&self, place: usize) -> u64 {
        self.weights.get(place).copied().unwrap_or(self.mean_weight)
    }

    /// One partition's part of a rate that holds for the whole topic.
    pub(crate) fn share_of(&self, rate: ByteRate, key: PartitionKey) -> ByteRate {
        ByteRate(scale(rate.0, self.weight(key.place()), self.total_weight))
    }

    pub(crate) fn check_traffic(rate: ByteRate) -> Result<(), SpecError> {
        ensure(rate <= FASTEST_RATE, || format!("traffic is limited to {FASTEST_RATE}"))
    }

    /// What producers offer now.
    pub(crate) fn traffic(&self) -> ByteRate {
        self.surge.of(self.off_peak).min(FASTEST_RATE)
    }

    /// The client id under which the traffic of the topic with this name is written.
    pub(crate) fn producer_id(&self, topic: &str) -> String {
        self.producer.client_id.clone().unwrap_or_else(|| format!("{topic}-producer"))
    }

    pub(crate) fn harm_in(&self, index: PartitionIndex, now: Timestamp) -> Harm {
        self.partitions[index.0 as usize].inflow.at(now).harm(self.batch.size())
    }

    pub(super) fn harm(&self, now: Timestamp) -> Harm {
        self.partitions.iter().map(|it| it.inflow.at(now).harm(self.batch.size())).sum()
    }

    /// What the producer sends to one partition, where its quota allows `quota`.
    pub(super) fn offered(&self, key: PartitionKey, quota: Option<ByteRate>) -> ByteRate {
        let share = self.share_of(self.traffic(), key);
        quota.map_or(share, |quota| quota.min(share))
    }

    /// How fast a group that can read the whole topic at `rate` can read one partition. It keeps
    /// up with a hot one, and still works off its lag in one that has no traffic.
    pub(super) fn reading_capacity(&self, rate: ByteRate, key: PartitionKey) -> ByteRate {
        self.share_of(rate, key).max(ByteRate(rate.0 / self.partitions.len() as u64))
    }
}

impl PartitionClients {
    /// The traffic that is offered and does not get in.
    pub(crate) fn refused_rate(&self) -> ByteRate {
        self.inflow.shortfall()
    }
}

impl Clients {
    /// Weights that are all zero say nothing, and so mean even shares.
    pub(crate) fn load_producer(&mut self, slot: TopicSlot, spec: &TopicSpec, workload: &Workload) {
        let topic = &mut self.topics[slot];
        topic.user = workload.producer_users.get(&spec.name).map(|user| user.as_str().into());
        self.have_users |= topic.user.is_some();
        let weights = workload.weights.get(&spec.name).map_or(&[][..], Vec::as_slice);
        if let total @ 1.. = weights.iter().copied().fold(0, u64::saturating_add) {
            (topic.weights, topic.mean_weight) =
                (weights.into(), total.div_ceil(weights.len() as u64));
        }
        topic.weigh(spec.replicas.len());
        topic.off_peak = spec.traffic;
        topic.batch = Batch::filler(1, spec.record_size.unwrap_or(DEFAULT_RECORD_SIZE));
        topic.producer = spec.producer.clone();
    }

    /// Sets the rate outside the peak, and returns whether it is new. It takes effect in each
    /// partition when that is next served.
    pub(crate) fn set_traffic(&mut self, slot: TopicSlot, rate: ByteRate) -> bool {
        std::mem::replace(&mut self.topics[slot].off_peak, rate) != rate
    }

    /// Gives a partition so many hundredths of its topic's traffic or, with none, the mean of the
    /// others' shares. It takes effect in each partition when that is next served.
    pub(crate) fn skew_traffic(
        &mut self,
        key: PartitionKey,
        percent: Option<u8>,
    ) -> Result<(), SpecError> {
        let topic = &mut self.topics[key.topic];
        let count = topic.partitions.len();
        ensure(count > 1, || "a topic's only partition has all of its traffic".to_owned())?;
        ensure(percent.is_none_or(|it| (1..100).contains(&it)), || {
            "a share is from 1 to 99 per cent".to_owned()
        })?;
        let others =
            (topic.total_weight - topic.weight(key.place()).min(topic.total_weight)).max(1);
        // The others keep their proportions, on a scale that is fine enough for any share.
        const SCALE: u64 = 1 << 40;
        let mut weights =
            Vec::from_iter((0..count).map(|place| scale(topic.weight(place), SCALE, others)));
        topic.mean_weight = SCALE / (count as u64 - 1);
        weights[key.place()] =
            percent.map_or(topic.mean_weight, |it| scale(SCALE, it.into(), (100 - it).into()));
        topic.weights = weights.into();
        topic.weigh(count);
        Ok(())
    }

    #[inline]
    pub(crate) fn prefetch(&self, key: PartitionKey, hop: Hop) {
        match hop {
            Hop::Topic => prefetch(self.topic(key.topic)),
            Hop::Partition => {
                prefetch(self.partition(key));
                self.topic(key.topic).weights.get(key.place()).into_iter().for_each(prefetch);
            }
            Hop::Entry | Hop::Replicas | Hop::Brokers | Hop::Files => {}
        }
    }

    /// Writes down what time has done since the partition was last served. Call it before any edit
    /// of the partition, since the old rates hold only for the partition as it was.
    pub(crate) fn settle(&mut self, key: PartitionKey, partition: &Partition, now: Timestamp) {
        let clients = self.partition_mut(key);
        clients.readers.iter_mut().for_each(|reader| reader.settle(partition, now));
        clients.inflow = clients.inflow.at(now);
    }

    /// Counts the records that the producer had been told were written.
    pub(crate) fn count_lost(&mut self, key: PartitionKey, lost: LostRecords) {
        let acknowledged = match self.topics[key.topic].producer.acks {
            Acks::All => lost.old_high_watermark,
            Acks::Leader | Acks::None => lost.old_end,
        };
        self.partition_mut(key).inflow.lose(acknowledged.0.saturating_sub(lost.kept.0));
    }

    /// Sets the rates of a settled partition's producer and consumers to what its condition allows.
    pub(crate) fn serve(
        &mut self,
        key: PartitionKey,
        partition: &Partition,
        now: Timestamp,
    ) -> SteadyLoad<'_> {
        let offered = self.topic(key.topic).offered(key, self.partition(key).pressure.quota());
        let TopicClients { batch, producer, partitions, .. } = &mut self.topics[key.topic];
        let PartitionClients { inflow, readers, pressure } = &mut partitions[key.place()];

        let leaderless = partition.working_leader().is_none();
        let refuses = leaderless
            || pressure.is_denied()
            || producer.acks == Acks::All && partition.is_under_min_isr()
            || offered > ByteRate(0) && !partition.can_take(Bytes(0), now);
        let produced = if refuses { ByteRate(0) } else { pressure.on_writing(offered) };
        // What has been waiting gets in only once there is room for all that is offered.
        let has_room = !refuses && produced == offered;
        let backlog = if has_room { inflow.take_backlog(batch.size()) } else { 0 };
        inflow.set_terms(offered, produced, producer.retries && !pressure.is_denied(), leaderless);

        let mut consumed = self.fan_out.of(pressure.on_reading(produced, produced));
        for reader in readers {
            let speed = pressure.on_reading(reader.capacity, produced);
            reader.speed = if leaderless { ByteRate(0) } else { speed };
            if reader.poison_ahead(partition, now).is_none() {
                consumed += produced.min(reader.speed);
            }
        }
        SteadyLoad { batch, backlog, produced, consumed }
    }
}
