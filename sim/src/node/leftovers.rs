//! The directories of replicas that a broker is no longer meant to have, and how they go away.

use super::{DirIndex, LogDir, Node};
use crate::env::Env;
use crate::log::Log;
use crate::timers::Timer;
use crate::{BrokerId, Bytes, Cause, PartitionEvent, Timestamp, TopicPartition, Uuid};

/// What a replica's directory held when its partition let go of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RemovedReplica {
    pub partition: TopicPartition,
    pub topic_id: Uuid,
    pub created: Timestamp,
    pub log: Log,
}

/// Such a directory, for as long as it stays on disk.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Leftover {
    replica: RemovedReplica,
    /// The random part of its name, once that has a suffix.
    tag: Uuid,
    state: LeftoverState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LeftoverState {
    /// It was removed while the broker or the dir was out of service, so it keeps its name.
    Unnoticed,
    /// The same for a future replica.
    UnnoticedFuture,
    /// Renamed to `-delete` (`LogManager.asyncDelete`).
    Deleted { gone_at: Timestamp },
    /// The broker found it at start-up, and renamed it to `-stray`. Kafka never removes these.
    Stray,
}

impl Leftover {
    pub(crate) fn replica(&self) -> &RemovedReplica {
        &self.replica
    }

    pub(crate) fn state(&self) -> LeftoverState {
        self.state
    }

    pub(crate) fn dir_name(&self) -> String {
        let suffix = match self.state {
            LeftoverState::Unnoticed => return self.replica.partition.to_string(),
            LeftoverState::UnnoticedFuture => "future",
            LeftoverState::Deleted { .. } => "delete",
            LeftoverState::Stray => "stray",
        };
        suffixed_name(&self.replica.partition, self.tag, suffix)
    }

    fn is_unnoticed(&self) -> bool {
        matches!(self.state, LeftoverState::Unnoticed | LeftoverState::UnnoticedFuture)
    }

    fn gone_at(&self) -> Option<Timestamp> {
        match self.state {
            LeftoverState::Deleted { gone_at } => Some(gone_at),
            _ => None,
        }
    }

    fn rename(&mut self, state: LeftoverState, broker: BrokerId, cause: Cause, env: &mut Env) {
        self.state = state;
        let event = PartitionEvent::ReplicaRetired { broker, dir_name: self.dir_name() };
        env.record_partition(self.replica.partition.clone(), event, cause);
    }
}

pub(crate) fn suffixed_name(partition: &TopicPartition, tag: Uuid, suffix: &str) -> String {
    format!("{partition}.{:032x}-{suffix}", tag.0)
}

impl LogDir {
    pub(crate) fn size_of_leftovers(&self, now: Timestamp) -> Bytes {
        self.leftovers.iter().map(|old| old.replica.log.size(now)).sum()
    }
}

impl Node {
    /// Keeps the directory of a removed replica, and marks it for deletion if it can get at it.
    /// A future replica comes with the tag that its name has.
    pub(crate) fn leave_behind(
        &mut self,
        dir: DirIndex,
        replica: RemovedReplica,
        future_tag: Option<Uuid>,
        cause: Cause,
        env: &mut Env,
    ) {
        let (state, tag) = match future_tag.filter(|_| !self.serves(dir)) {
            Some(tag) => (LeftoverState::UnnoticedFuture, tag),
            None => (LeftoverState::Unnoticed, env.random.uuid()),
        };
        let mut leftover = Leftover { replica, tag, state };
        if self.serves(dir) {
            let gone_at = env.now() + self.dynamic.delete_delay;
            env.timers.set_by(Timer::DirCleanup(self.id), gone_at);
            leftover.rename(LeftoverState::Deleted { gone_at }, self.id, cause, env);
        }
        self.dirs[dir.0].leftovers.push(leftover);
    }

    /// At start-up a broker cannot tell why it has a replica that the metadata does not give it,
    /// so it renames it and keeps it (`LogManager.isStrayKraftReplica`). The delay of each
    /// `-delete` directory begins again.
    pub(crate) fn set_aside_strays(&mut self, env: &mut Env) {
        let (id, gone_at) = (self.id, env.now() + self.dynamic.delete_delay);
        for old in self.reachable_leftovers() {
            if old.is_unnoticed() {
                old.rename(LeftoverState::Stray, id, Cause::StartUp(id), env);
            } else if old.state != LeftoverState::Stray {
                old.state = LeftoverState::Deleted { gone_at };
            }
        }
    }

    /// A broker that answers again deletes what was removed while it was paused.
    pub(crate) fn resume_housekeeping(&mut self, env: &mut Env) {
        let (id, gone_at) = (self.id, env.now() + self.dynamic.delete_delay);
        for old in self.reachable_leftovers().filter(|old| old.is_unnoticed()) {
            old.rename(LeftoverState::Deleted { gone_at }, id, Cause::Resumption(id), env);
        }
        self.clear_deleted_dirs(env);
    }

    /// Removes the `-delete` directories whose time is up (`LogManager.deleteLogs`).
    pub(crate) fn clear_deleted_dirs(&mut self, env: &mut Env) {
        if !self.is_up() {
            return;
        }
        for dir in self.dirs.iter_mut().filter(|dir| dir.is_usable()) {
            dir.leftovers.retain(|old| old.gone_at().is_none_or(|at| at > env.now()));
        }
        if let Some(next) = self.reachable_leftovers().filter_map(|old| old.gone_at()).min() {
            env.timers.set(Timer::DirCleanup(self.id), next);
        }
    }

    /// A broker touches neither an offline dir nor one that its config does not name.
    fn reachable_leftovers(&mut self) -> impl Iterator<Item = &mut Leftover> {
        self.dirs.iter_mut().filter(|dir| dir.is_usable()).flat_map(|dir| &mut dir.leftovers)
    }
}
