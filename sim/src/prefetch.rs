//! Going through many partitions without waiting for memory at each of them. No result depends on it.
//!
//! Work on a partition follows dozens of pointers, one after another. In a large cluster hardly any
//! of them leads into the cache, and the waits come to more than the work. But a processor can wait
//! for many addresses at once. So they are asked for beforehand, for a group of partitions together.

/// WebAssembly has no instruction for it.
const IS_POSSIBLE: bool = cfg!(not(target_family = "wasm"));
const CACHE_LINE: usize = 64;
/// All that so many partitions need fits into the second-level cache, with room to spare.
pub(crate) const GROUP: usize = 16;

/// A step on the way from a partition's key to its data. Each is found through the pointers that
/// the one before it has brought.
#[derive(Clone, Copy)]
pub(crate) enum Hop {
    Topic,
    /// The pointer to the partition, in its topic's list.
    Entry,
    Partition,
    /// Its lists of replicas, and its log.
    Replicas,
    /// What each replica points to, its broker included.
    Brokers,
    /// What those point to in turn.
    Files,
}

/// Has a value's own bytes brought into the cache, without waiting for them.
#[inline]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let skew = start.addr() % CACHE_LINE;
    for offset in (0..skew + size_of_val(value)).step_by(CACHE_LINE) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_sub(skew).wrapping_add(offset));
    }
}

/// Has `ask` prefetch each hop for all of a group, before the next.
#[inline]
pub(crate) fn prefetch_group<Key: Copy>(keys: impl Iterator<Item = Key>, ask: impl Fn(Key, Hop)) {
    if IS_POSSIBLE {
        let keys = Vec::from_iter(keys);
        use Hop::{Brokers, Entry, Files, Partition, Replicas, Topic};
        for hop in [Topic, Entry, Partition, Replicas, Brokers, Files] {
            keys.iter().for_each(|&key| ask(key, hop));
        }
    }
}

/// The same keys, of which each group is prefetched as it begins.
pub(crate) fn prefetching<Key: Copy>(
    keys: impl Iterator<Item = Key> + Clone,
    ask: impl Fn(Key, Hop),
) -> impl Iterator<Item = Key> {
    let mut ahead = keys.clone();
    keys.enumerate().map(move |(count, key)| {
        if count % GROUP == 0 {
            prefetch_group(ahead.by_ref().take(GROUP), &ask);
        }
        key
    })
}
