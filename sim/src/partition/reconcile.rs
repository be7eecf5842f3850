//! Making the brokers do what the controller has decided, as far as each of them can.

use std::rc::Rc;

use super::{Lag, Partition, Progress, Replica};
use crate::controller::Proposal;
use crate::log::Log;
use crate::replication::{Listed, Pace};
use crate::topic::{PartitionKey, TopicSlot};
use crate::{Acks, BrokerId, Bytes, Cause, Cluster, PartitionEvent, Standing};

impl Cluster {
    /// The one door through which a partition is edited, apart from a fetch's progress. It brings
    /// the brokers into line afterwards, and keeps their loads and fetch queues true.
    pub(crate) fn update_partition<T>(
        &mut self,
        key: PartitionKey,
        cause: Cause,
        edit: impl FnOnce(&mut Partition) -> T,
    ) -> T {
        self.withdraw_from_replication(key);
        let partition = self.topics.partition_mut(key);
        partition.settle(self.now);
        let old_leadership = partition.working_leader.zip(Some(partition.state.leader_epoch));
        let result = edit(partition);
        let is_new = partition.state.partition_epoch == 0 && partition.replicas.is_empty();
        let leadership = partition.state.leader.zip(Some(partition.state.leader_epoch));

        self.create_and_retire_replicas(key, !is_new, cause);
        self.seat_leader(key, leadership != old_leadership, cause);
        self.attach_followers(key, cause);
        self.apply_topic_settings(key);
        self.serve_clients(key);
        self.enrol_in_replication(key);
        self.plan_reshare(key);
        self.plan_elections(key);
        self.admit_level_follower(key);
        result
    }

    pub(crate) fn refresh_topic(&mut self, slot: TopicSlot, cause: Cause) {
        for key in self.topics.keys_of(slot) {
            self.update_partition(key, cause, |_| ());
        }
    }

    /// For when a broker or one of its disks has come or gone.
    pub(crate) fn refresh_partitions_of(&mut self, broker: BrokerId, cause: Cause) {
        for key in self.topics.keys_where(|partition| partition.involves(broker)) {
            self.update_partition(key, cause, |_| ());
        }
    }

    /// For a partition whose topic is being deleted.
    pub(crate) fn dissolve_partition(&mut self, key: PartitionKey) {
        self.withdraw_from_replication(key);
        let (topic, partition) = self.topics.get(key);
        let harm = partition.inflow.at(self.now).harm(topic.traffic_batch.size());
        self.clients.past_harm = self.clients.past_harm + harm;
        for replica in std::mem::take(&mut self.topics.partition_mut(key).replicas) {
            self.retire(key, &replica, Cause::Operator);
        }
    }

    /// The replica's files are gone without a trace.
    pub(crate) fn destroy_replica(&mut self, key: PartitionKey, broker: BrokerId) {
        if let Some(replica) =
            self.update_partition(key, Cause::Operator, |p| p.take_replica(broker))
        {
            self.brokers[broker].dir_mut(replica.dir).replicas -= 1;
        }
    }

    fn is_in_service(&self, replica: &Replica) -> bool {
        self.brokers[replica.broker].serves(replica.dir)
    }

    fn create_and_retire_replicas(&mut self, key: PartitionKey, announce: bool, cause: Cause) {
        let partition = self.topics.partition(key);
        let assigned = &partition.state.replicas;
        let unwanted: Vec<BrokerId> = (partition.replicas.iter())
            .filter(|replica| !assigned.contains(&replica.broker) && self.is_in_service(replica))
            .map(|replica| replica.broker)
            .collect();
        let missing: Vec<BrokerId> = (assigned.iter().copied())
            .filter(|&id| partition.replica(id).is_none() && self.brokers[id].is_up())
            .filter(|&id| !self.brokers[id].lost_replicas.contains(&key))
            .collect();

        for broker in unwanted {
            if let Some(replica) = self.topics.partition_mut(key).take_replica(broker) {
                self.retire(key, &replica, cause);
            }
        }
        for broker in missing {
            let Some(dir) = self.brokers[broker].dir_for_new_replica() else { continue };
            self.brokers[broker].dir_mut(dir).replicas += 1;
            self.topics.partition_mut(key).replicas.push(Replica {
                broker,
                dir,
                created: self.now,
                progress: Progress::Detached { log: Rc::default(), caught_up_at: self.now },
                listed: Listed::default(),
                has_expired_files: false,
                future: None,
            });
            if announce {
                self.record_for(key, PartitionEvent::ReplicaCreated { broker }, cause);
            }
        }
    }

    /// A new leader's own log becomes the partition's, however little it holds.
    fn seat_leader(&mut self, key: PartitionKey, new_leadership: bool, cause: Cause) {
        let (now, partition) = (self.now, self.topics.partition(key));
        let leader = partition.state.leader.and_then(|id| partition.replica(id));
        let leader = leader.filter(|replica| self.is_in_service(replica));
        let other_log: Option<Log> = (leader.filter(|replica| replica.progress != Progress::Level))
            .map(|replica| replica.own_log(&partition.log, now));
        let leader = leader.map(|replica| replica.broker);
        let acks = self.topics.topic(key.topic).producer.acks;

        let partition = self.topics.partition_mut(key);
        partition.working_leader = leader;
        let mut lost = None;
        if let Some(log) = other_log {
            let Partition { replicas, log: old, committed, inflow, .. } = partition;
            let kept = log.agreement_with(old, now).offset;
            lost = (kept < *committed)
                .then_some(PartitionEvent::RecordsLost { from: kept, to: *committed });
            let acknowledged = if acks == Acks::All { *committed } else { old.end(now).offset };
            inflow.lost_records += acknowledged.0.saturating_sub(kept.0);
            *committed = kept.min(*committed).clamp(log.start().offset, log.end(now).offset);
            for replica in replicas {
                match Some(replica.broker) == leader {
                    true => replica.progress = Progress::Level,
                    false => replica.detach(old, now),
                }
            }
            *old = log;
            partition.expired = None;
        }
        if leader.is_some() && new_leadership {
            partition.epoch_start = partition.log.end(now).offset;
        }
        if let Some(event) = lost {
            self.record_for(key, event, cause);
        }
    }

    /// A follower in service first drops what the leader does not have, then fetches the rest.
    fn attach_followers(&mut self, key: PartitionKey, cause: Cause) {
        let now = self.now;
        let Partition { replicas, log, state, working_leader, .. } = self.topics.partition_mut(key);
        let mut truncations = Vec::new();
        for replica in replicas {
            if !self.brokers[replica.broker].serves(replica.dir) {
                replica.detach(log, now);
            } else if let Progress::Detached { log: own, caught_up_at } = &replica.progress
                && working_leader.is_some()
            {
                let (agreed, own_end) = (own.agreement_with(log, now), own.end(now));
                if agreed.offset < own_end.offset {
                    let (broker, from, to) = (replica.broker, own_end.offset, agreed.offset);
                    truncations.push(PartitionEvent::Truncated { broker, from, to });
                }
                let end = agreed.max(log.start());
                replica.progress = if end == log.end(now) && state.isr.contains(&replica.broker) {
                    Progress::Level
                } else {
                    Progress::Behind(Box::new(Lag {
                        end,
                        caught_up_at: *caught_up_at,
                        fetched: Bytes(0),
                        pace: Pace::from(now),
                    }))
                };
            }
        }
        for event in truncations {
            self.record_for(key, event, cause);
        }
    }

    fn apply_topic_settings(&mut self, key: PartitionKey) {
        let topic = self.topics.topic_mut(key.topic);
        let (settings, partition) = (&topic.settings, &mut topic.partitions[key.index.0 as usize]);
        partition.min_isr = settings.min_isr.min(partition.state.replicas.len());
        for replica in &mut partition.replicas {
            replica.listed = Listed {
                as_leader: settings.throttled_leaders.names(key.index, replica.broker),
                as_follower: settings.throttled_followers.names(key.index, replica.broker),
            };
        }
    }

    /// The change that admits one follower comes back here for the next.
    fn admit_level_follower(&mut self, key: PartitionKey) {
        let partition = self.topics.partition(key);
        let ready = partition.replicas.iter().find(|replica| {
            replica.progress == Progress::Level && self.may_join_isr(partition, replica.broker)
        });
        if let Some(id) = ready.map(|replica| replica.broker) {
            self.change_partition(key, &Proposal::Admit(id), Cause::CaughtUp(id));
        }
    }

    pub(crate) fn may_join_isr(&self, partition: &Partition, broker: BrokerId) -> bool {
        !partition.state.isr.contains(&broker)
            && partition.working_leader.is_some()
            && self.standing(broker) == Standing::Active
    }
}
