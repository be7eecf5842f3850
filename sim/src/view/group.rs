//! A consumer group.

use std::collections::BTreeMap;

use crate::clients::{Group, Reader};
use crate::{BrokerId, Cluster, Offset, PartitionView, TopicPartition};

#[derive(Clone, Copy, Debug)]
pub struct GroupView<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) name: &'a str,
    pub(super) group: &'a Group,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberView {
    pub id: String,
    pub client_id: String,
    pub host: String,
    pub assignment: Vec<TopicPartition>,
}

impl<'a> GroupView<'a> {
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The partition of `__consumer_offsets` that holds its state.
    pub fn home(self) -> Option<PartitionView<'a>> {
        let key = self.cluster.as_clients_see_it().home_of(self.name)?;
        Some(self.cluster.view_of(key))
    }

    /// The leader of its home, if that is in service.
    pub fn coordinator(self) -> Option<BrokerId> {
        self.home()?.partition.working_leader()
    }

    /// Sorted by id. A group with none is `Empty`, and any other `Stable`.
    pub fn members(self) -> Vec<MemberView> {
        let mut assignments: BTreeMap<&str, Vec<TopicPartition>> = BTreeMap::new();
        for view in self.cluster.partitions() {
            if let Some((id, _)) =
                self.group.owner(view.topic(), view.index(), view.topic.partitions().len())
            {
                assignments.entry(id).or_default().push(view.name());
            }
        }
        let members = self.group.members().iter().map(|(id, member)| MemberView {
            id: id.clone(),
            client_id: member.client_id().to_owned(),
            host: member.host().to_owned(),
            assignment: assignments.remove(id.as_str()).unwrap_or_default(),
        });
        members.collect()
    }

    fn reader_in(self, view: PartitionView<'_>) -> Option<&'a Reader> {
        self.cluster.clients().partition(view.key).reader(self.name)
    }

    /// Its committed offsets, sorted by topic and partition.
    pub fn offsets(self) -> impl Iterator<Item = (PartitionView<'a>, Offset)> {
        self.cluster.partitions().filter_map(move |view| {
            Some((view, self.reader_in(view)?.committed(view.partition, self.cluster.now())))
        })
    }

    /// Its lag without the records that it has read but not yet committed. Unlike the lag, this
    /// does not rise and fall with each commit.
    pub fn unread(self) -> u64 {
        let unread = |view: PartitionView<'_>| {
            Some(self.reader_in(view)?.unread(view.partition, self.cluster.now()))
        };
        self.cluster.partitions().filter_map(unread).fold(0, u64::saturating_add)
    }

    /// How many committed records lie beyond its offsets.
    pub fn lag(self) -> u64 {
        let lags =
            self.offsets().map(|(view, offset)| view.high_watermark().0.saturating_sub(offset.0));
        lags.fold(0, u64::saturating_add)
    }
}
