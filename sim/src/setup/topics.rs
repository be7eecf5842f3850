//! Putting a topic in place with its data, in whatever state its description gives.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::ensure;
use crate::broker::{DirIndex, FutureReplica};
use crate::limits::{self, FASTEST_RATE, LARGEST_DISK};
use crate::log::{Log, Writer};
use crate::partition::{Partition, Progress, Replica};
use crate::spec::{DEFAULT_RECORD_SIZE, PartitionSpec, StateSpec, TopicSpec};
use crate::units::scale;
use crate::{
    ApiError, Batch, BrokerId, ByteRate, Bytes, Cause, Cluster, LeaderEpoch, PartitionIndex,
    PartitionState, SpecError,
};

/// How long the starting data of a topic with no traffic took to write.
const IDLE_DATA_AGE: Duration = Duration::from_secs(3600);
/// Starting data is batched as a busy producer would have: `batch.size`.
const FULL_BATCH: Bytes = Bytes(16_384);

/// How many records take about `size` on disk, in batches like `batch`; at least one, unless empty.
fn records_in(size: Bytes, batch: &Batch) -> u64 {
    scale(size.0, batch.records(), batch.size().0).max(size.0.min(1))
}

fn refused(error: ApiError) -> SpecError {
    SpecError(error.message)
}

impl Cluster {
    pub(super) fn load_topic(&mut self, spec: &TopicSpec) -> Result<(), SpecError> {
        let count = spec.replicas.len();
        ensure(count > 0, || "it has no partitions".to_owned())?;
        ensure(spec.traffic <= FASTEST_RATE, || format!("traffic is limited to {FASTEST_RATE}"))?;
        self.check_new_topic(&spec.name, &spec.config).map_err(refused)?;
        self.topics.check_room_for(&spec.replicas)?;
        let mut sizes = spec
            .partitions
            .iter()
            .filter_map(|one| one.size)
            .chain([Bytes(spec.size.0 / count as u64)]);
        ensure(sizes.all(|size| size <= LARGEST_DISK), || {
            format!("a partition is limited to {LARGEST_DISK}")
        })?;
        let details: BTreeMap<_, _> = spec.partitions.iter().map(|one| (one.index, one)).collect();
        let exists = |index: &PartitionIndex| usize::try_from(index.0).is_ok_and(|i| i < count);
        ensure(details.len() == spec.partitions.len() && details.keys().all(exists), || {
            format!("a partition's index must be below {count}, and be given once")
        })?;

        let mut topic = self.new_topic(&spec.name, &spec.config);
        let record_size = spec.record_size.unwrap_or(DEFAULT_RECORD_SIZE);
        let batch = Batch::filler(1, record_size);
        ensure(spec.record_size.is_none() || batch.size() <= topic.settings.max_message, || {
            format!("a record of {record_size} is larger than max.message.bytes allows")
        })?;
        topic.id = spec.id.unwrap_or(topic.id);
        (topic.traffic, topic.traffic_batch) = (spec.traffic, batch.clone());
        topic.producer = spec.producer.clone();

        let writer = Writer { epoch: LeaderEpoch(0), roll: topic.settings.roll };
        let fitting = FULL_BATCH.min(topic.settings.max_message).0 / batch.size().0;
        let full = Batch::filler(fitting as u32, record_size);
        let records_each = spec.size.0 / record_size.0.max(1) / count as u64;
        // Data that is there has not expired, however long the traffic would have taken to write it.
        let oldest = topic.settings.retention_time.unwrap_or(Duration::MAX);
        let mut partitions = Vec::with_capacity(count);
        for (replicas, index) in spec.replicas.iter().zip((0..).map(PartitionIndex)) {
            let plain = PartitionSpec::default();
            let detail = details.get(&index).copied().unwrap_or(&plain);
            let records = detail.size.map_or(records_each, |size| records_in(size, &full));
            let age = match ByteRate(spec.traffic.0 / count as u64) {
                ByteRate(0) => IDLE_DATA_AGE,
                ByteRate(rate) => Duration::from_millis(scale(records, record_size.0 * 1000, rate)),
            };
            let mut log = Log::default();
            let (now, rest) = (self.now, (records % full.records()) as u32);
            log.append(&full, records / full.records(), writer, now - age.min(oldest), now);
            log.append(&Batch::filler(rest, record_size), u64::from(rest > 0), writer, now, now);
            let partition = self.load_partition(replicas, detail, log);
            partitions
                .push(partition.map_err(|fault| SpecError(format!("partition {index}: {fault}")))?);
        }
        let slot = self.topics.insert(topic);
        self.topics.add_partitions(slot, partitions);
        self.refresh_topic(slot, Cause::Operator);
        Ok(())
    }

    fn load_partition(
        &mut self,
        replicas: &[BrokerId],
        spec: &PartitionSpec,
        log: Log,
    ) -> Result<Partition, SpecError> {
        self.check_replica_list(replicas).map_err(refused)?;
        let state = match &spec.state {
            Some(given) => self.given_state(replicas, given)?,
            None => self.fresh_state(replicas.to_vec()),
        };
        ensure(spec.copies.iter().all(|copy| replicas.contains(&copy.broker)), || {
            "it has a copy on a broker that is not among its replicas".to_owned()
        })?;
        let mut partition = Partition::holding(state, log, self.now);
        for &broker in replicas {
            let replica = self.load_replica(broker, spec, &partition)?;
            partition.replicas.push(replica);
        }
        Ok(partition)
    }

    fn given_state(
        &self,
        replicas: &[BrokerId],
        spec: &StateSpec,
    ) -> Result<PartitionState, SpecError> {
        let StateSpec { leader, isr, adding, removing, elr, last_known_leader } = spec.clone();
        limits::REPLICA_LIST.allows(elr.len())?;
        for (name, ids) in [("isr", &isr), ("adding", &adding), ("removing", &removing)] {
            let is_sound = |(place, id)| replicas.contains(id) && !ids[..place].contains(id);
            ensure(ids.iter().enumerate().all(is_sound), || {
                format!("its {name} must name only its replicas, each once")
            })?;
        }
        ensure(adding.len().max(removing.len()) < replicas.len(), || {
            "not all of its replicas can be being added or removed".to_owned()
        })?;
        if let Some(id) = leader {
            ensure(isr.contains(&id), || format!("its leader {id} is not in its ISR"))?;
            ensure(self.brokers[id].is_up(), || format!("its leader {id} is down"))?;
        }
        let replicas = replicas.to_vec();
        Ok(PartitionState {
            replicas,
            isr,
            adding,
            removing,
            elr,
            last_known_leader,
            leader,
            ..PartitionState::default()
        })
    }

    fn load_replica(
        &mut self,
        broker: BrokerId,
        spec: &PartitionSpec,
        partition: &Partition,
    ) -> Result<Replica, SpecError> {
        let (now, Partition { state, log, .. }) = (self.now, partition);
        let copy = spec.copies.iter().find(|copy| copy.broker == broker);
        let machine = &self.brokers[broker];
        let find = |path: Option<&String>| -> Result<Option<DirIndex>, SpecError> {
            let missing = |path| SpecError(format!("broker {broker} has no log dir {path}"));
            path.map(|path| machine.find_dir(path).ok_or_else(|| missing(path))).transpose()
        };
        let dir = find(copy.and_then(|copy| copy.dir.as_ref()))?;
        let dir = dir.or(machine.dir_for_new_replica()).unwrap_or(DirIndex(0));
        let future_dir =
            find(copy.and_then(|copy| copy.moving_to.as_ref()))?.filter(|&to| to != dir);

        let progress = if state.isr.contains(&broker) {
            Progress::Level
        } else {
            let unless_given =
                if state.adding.contains(&broker) { Bytes(0) } else { log.size(now) };
            let end = log.point_at(copy.and_then(|copy| copy.size).unwrap_or(unless_given), now);
            Progress::Detached { log: Rc::new(log.up_to(end, now)), caught_up_at: now }
        };
        let future = future_dir.map(|dir| FutureReplica {
            dir,
            tag: self.random.uuid(),
            position: Bytes(0),
        });
        self.brokers[broker].dir_mut(dir).replicas += 1;
        Ok(Replica {
            broker,
            dir,
            created: now,
            progress,
            listed: Default::default(),
            has_expired_files: false,
            future: future.map(Box::new),
        })
    }
}
