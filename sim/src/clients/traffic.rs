//! The steady clients of each topic and partition, and the rates at which they are served.

use super::inflow::Inflow;
use super::sharing::Pressure;
use super::{Clients, Harm, Reader};
use crate::error::ensure;
use crate::limits::FASTEST_RATE;
use crate::replication::{LostRecords, Partition, SteadyLoad};
use crate::spec::{DEFAULT_RECORD_SIZE, ProducerSpec, TopicSpec};
use crate::topic::{PartitionKey, TopicSlot};
use crate::{Acks, Batch, ByteRate, Bytes, PartitionIndex, SpecError, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TopicClients {
    /// What producers offer, spread evenly over the partitions.
    traffic: ByteRate,
    /// The traffic comes in batches like this, each of one record.
    batch: Batch,
    producer: ProducerSpec,
    pub(super) partitions: Vec<PartitionClients>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PartitionClients {
    inflow: Inflow,
    /// One for each group that has an offset here.
    pub(super) readers: Vec<Reader>,
    pub(super) pressure: Pressure,
}

impl Default for TopicClients {
    fn default() -> Self {
        Self {
            traffic: ByteRate(0),
            batch: Batch::filler(1, DEFAULT_RECORD_SIZE),
            producer: ProducerSpec::default(),
            partitions: Vec::new(),
        }
    }
}

impl TopicClients {
    pub(crate) fn check_traffic(rate: ByteRate) -> Result<(), SpecError> {
        ensure(rate <= FASTEST_RATE, || format!("traffic is limited to {FASTEST_RATE}"))
    }

    pub(crate) fn traffic(&self) -> ByteRate {
        self.traffic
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
    pub(super) fn offered(&self, quota: Option<ByteRate>) -> ByteRate {
        let even_share = ByteRate(self.traffic.0 / self.partitions.len() as u64);
        quota.map_or(even_share, |quota| quota.min(even_share))
    }
}

impl PartitionClients {
    /// The traffic that is offered and does not get in.
    pub(crate) fn refused_rate(&self) -> ByteRate {
        self.inflow.shortfall()
    }
}

impl Clients {
    pub(crate) fn load_producer(&mut self, slot: TopicSlot, spec: &TopicSpec) {
        let topic = &mut self.topics[slot];
        topic.traffic = spec.traffic;
        topic.batch = Batch::filler(1, spec.record_size.unwrap_or(DEFAULT_RECORD_SIZE));
        topic.producer = spec.producer.clone();
    }

    /// It takes effect in each partition when that is next served.
    pub(crate) fn set_traffic(&mut self, slot: TopicSlot, rate: ByteRate) {
        self.topics[slot].traffic = rate;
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
        let offered = self.topic(key.topic).offered(self.partition(key).pressure.quota());
        let TopicClients { batch, producer, partitions, .. } = &mut self.topics[key.topic];
        let PartitionClients { inflow, readers, pressure } = &mut partitions[key.place()];

        let leaderless = partition.working_leader().is_none();
        let refuses = leaderless
            || producer.acks == Acks::All && partition.is_under_min_isr()
            || offered > ByteRate(0) && !partition.can_take(Bytes(0), now);
        let produced = if refuses { ByteRate(0) } else { pressure.on_writing(offered) };
        // What has been waiting gets in only once there is room for all that is offered.
        let has_room = !refuses && produced == offered;
        let backlog = if has_room { inflow.take_backlog(batch.size()) } else { 0 };
        inflow.set_terms(offered, produced, producer.retries, leaderless);

        let mut consumed = ByteRate(0);
        for reader in readers {
            let speed = pressure.on_reading(reader.capacity, produced);
            reader.speed = if leaderless { ByteRate(0) } else { speed };
            consumed += produced.min(reader.speed);
        }
        SteadyLoad { batch, backlog, produced, consumed }
    }
}
