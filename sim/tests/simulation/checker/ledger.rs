//! The checker's own record of a partition's writes, which it reads back as a consumer would.

use std::time::Duration;

use kdrill_sim::*;

use super::Step;
use crate::action::{Action, Mark, Outcome, client};
use crate::tally::Tally;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    /// With acks=all, and not yet answered.
    Awaited(Receipt),
    /// With fewer acks. It may vanish, until a consumer has seen it.
    Uncommitted,
    Committed,
    /// It was committed, but a flawed copy has led since it was last read.
    InDoubt,
}

#[derive(Debug)]
struct Entry {
    mark: Mark,
    /// That of the write's last record.
    offset: Offset,
    written: Timestamp,
    status: Status,
    /// Some replica may have lost it from the start of its log, and the others do when that leads.
    may_be_trimmed: bool,
}

#[derive(Default)]
pub(crate) struct Ledger(Vec<Entry>);

impl Ledger {
    pub(super) fn audit(
        &mut self,
        cluster: &mut Cluster,
        name: &TopicPartition,
        step: &Step<'_>,
        loss_is_excused: bool,
        tally: &mut Tally,
    ) {
        if let Some((Action::Write { partition, mark, copies, acks }, Outcome::Appended(receipt))) =
            step.done
            && partition == name
        {
            self.0.push(Entry {
                mark: *mark,
                offset: Offset(receipt.base_offset.0 + copies - 1),
                written: cluster.now(),
                may_be_trimmed: false,
                status: match acks {
                    Acks::All => Status::Awaited(receipt),
                    Acks::Leader | Acks::None => Status::Uncommitted,
                },
            });
        }
        self.0.retain_mut(|entry| entry.collect_answer(cluster, name, tally));
        if loss_is_excused {
            let committed = self.0.iter_mut().filter(|entry| entry.status == Status::Committed);
            committed.for_each(|entry| entry.status = Status::InDoubt);
        }
        if step.segment_deleted_from(name).is_some() {
            self.0.iter_mut().for_each(|entry| entry.may_be_trimmed = true);
        }
        for event in step.events_of(name) {
            match *event {
                PartitionEvent::SegmentsExpired { new_start } => {
                    self.expire_before(new_start, cluster, name, step, tally);
                }
                PartitionEvent::FollowerSegmentsExpired { broker, new_start } => {
                    self.expire_on_follower(broker, new_start, cluster, name);
                }
                _ => {}
            }
        }
        self.0.retain_mut(|entry| entry.read_back(cluster, name, tally));
    }

    fn expire_before(
        &mut self,
        start: Offset,
        cluster: &mut Cluster,
        name: &TopicPartition,
        step: &Step<'_>,
        tally: &mut Tally,
    ) {
        // The leader that made the check may have lost its place at the same instant.
        let deposed = step.events_of(name).filter_map(|event| match event {
            PartitionEvent::LeaderChanged { from, .. } => *from,
            _ => None,
        });
        let leaders: Vec<_> =
            deposed.chain(cluster.partition(name).unwrap().state().leader).collect();
        for entry in self.0.extract_if(.., |entry| entry.offset < start) {
            if entry.status == Status::Committed {
                let may_expire = leaders.iter().any(|&id| entry.may_expire(id, cluster, name));
                assert!(may_expire, "retention: {name} dropped {entry:?}");
                tally.count("WriteExpired");
            }
        }
    }

    fn expire_on_follower(
        &mut self,
        id: BrokerId,
        start: Offset,
        cluster: &mut Cluster,
        name: &TopicPartition,
    ) {
        // What the leader has dropped at the same instant is judged by the leader's limits.
        let dropped = cluster.partition(name).unwrap().start_offset()..start;
        for entry in self.0.iter_mut().filter(|entry| dropped.contains(&entry.offset)) {
            let is_allowed = entry.status != Status::Committed
                || entry.may_be_trimmed
                || entry.may_expire(id, cluster, name);
            assert!(is_allowed, "retention: broker {id} dropped {entry:?} of {name}");
            entry.may_be_trimmed = true;
        }
    }

    /// Whether the write with this mark is the last, and the fate of all writes is known.
    pub(crate) fn is_settled_up_to(&self, mark: Mark) -> bool {
        self.0.last().is_some_and(|entry| entry.mark == mark)
            && self.0.iter().all(|entry| entry.status == Status::Committed)
    }
}

impl Entry {
    /// Returns whether the write still stands.
    fn collect_answer(
        &mut self,
        cluster: &mut Cluster,
        name: &TopicPartition,
        tally: &mut Tally,
    ) -> bool {
        let Status::Awaited(receipt) = self.status else { return true };
        let Some(answer) = client(cluster).acknowledgement(name, receipt) else { return true };
        tally.count(if answer.is_ok() { "WriteAcknowledged" } else { "WriteRefusedLater" });
        self.status = Status::Committed;
        answer.is_ok()
    }

    /// Returns whether the write still stands.
    fn read_back(
        &mut self,
        cluster: &mut Cluster,
        name: &TopicPartition,
        tally: &mut Tally,
    ) -> bool {
        let found = match client(cluster).fetch(name, self.offset) {
            Ok(mut records) => records.next(),
            Err(error) if error.kind == ErrorKind::OffsetOutOfRange => None,
            Err(_leader_is_out_of_reach) => return true,
        };
        let is_there = found.is_some_and(|found| found.record == self.mark.record());
        let partition = cluster.partition(name).unwrap();
        let may_yet_be_committed =
            (partition.high_watermark()..partition.end_offset()).contains(&self.offset);
        match self.status {
            Status::Awaited(_) => true,
            _ if is_there => {
                self.status = Status::Committed;
                true
            }
            _ if self.may_be_trimmed && self.offset < partition.start_offset() => false,
            Status::Uncommitted => may_yet_be_committed,
            Status::Committed => panic!("no acknowledged write is lost: {name} lacks {self:?}"),
            Status::InDoubt => {
                tally.count("WriteLostWithExcuse");
                false
            }
        }
    }

    /// Whether the limits that hold on this broker let it go.
    fn may_expire(&self, broker: BrokerId, cluster: &mut Cluster, name: &TopicPartition) -> bool {
        let topic = ConfigResource::Topic(name.topic.clone());
        let configs = cluster.admin(Endpoint::Broker(broker)).describe_configs(&topic).unwrap();
        let value = |name| configs.iter().find(|it| it.name == name)?.value.as_deref();
        let limit = |name| value(name)?.parse::<u64>().ok();
        let (age, size) =
            (cluster.now().since(self.written), cluster.partition(name).unwrap().size());
        value("cleanup.policy") == Some("delete")
            && (limit("retention.ms").is_some_and(|limit| age > Duration::from_millis(limit))
                || limit("retention.bytes").is_some_and(|limit| size >= Bytes(limit)))
    }
}
