//! When retention must next look at each partition, so that a check visits only those that are due.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::Timestamp;
use crate::topic::PartitionKey;

/// Times are rounded down to this many milliseconds. A partition that is looked at early costs a
/// look, and nothing else.
const PAGE: u64 = 30_000;
/// Pages are kept together for as long as Kafka's default waits between two checks, since a list
/// for each would mostly hold one entry.
const BUNDLE: u64 = 300_000;

/// A page, and a partition that is on it.
type Entry = (Timestamp, PartitionKey);

/// Entries are never taken back. One counts only if its partition still names that page.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Calendar {
    /// None is empty.
    bundles: Rc<BTreeMap<u64, Rc<Vec<Entry>>>>,
}

impl Calendar {
    pub(super) fn page_of(time: Timestamp) -> Timestamp {
        Timestamp(time.0 - time.0 % PAGE)
    }

    pub(super) fn add(&mut self, page: Timestamp, key: PartitionKey) {
        let bundle = Rc::make_mut(&mut self.bundles).entry(page.0.div_ceil(BUNDLE)).or_default();
        Rc::make_mut(bundle).push((page, key));
    }

    pub(super) fn first_page(&self) -> Option<Timestamp> {
        self.bundles.values().next()?.iter().map(|&(page, _)| page).min()
    }

    /// Tears off the pages that have begun.
    pub(super) fn take_due(&mut self, now: Timestamp) -> Vec<Entry> {
        let mut due = Vec::new();
        while self.first_page().is_some_and(|page| page <= now)
            && let Some(mut first) = Rc::make_mut(&mut self.bundles).first_entry()
        {
            due.extend(Rc::make_mut(first.get_mut()).extract_if(.., |&mut (page, _)| page <= now));
            if first.get().is_empty() {
                first.remove();
            }
        }
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PartitionIndex;
    use crate::topic::TopicTable;

    #[test]
    fn only_pages_that_have_begun_are_torn_off_even_from_one_bundle() {
        let slot = TopicTable::<()>::default().next_slot();
        let entry = |page: u64| (Timestamp(page * PAGE), slot.key(PartitionIndex(page as i32)));
        let mut calendar = Calendar::default();
        [12, 3, 25, 11, 13].map(entry).into_iter().for_each(|(page, key)| calendar.add(page, key));
        assert_eq!(calendar.take_due(Timestamp(12 * PAGE)), [3, 12, 11].map(entry));
        assert_eq!(calendar.first_page(), Some(Timestamp(13 * PAGE)));
        assert_eq!(calendar.take_due(Timestamp(13 * PAGE - 1)), []);
    }
}
