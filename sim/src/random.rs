//! The cluster's only source of chance.

use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg32;

use crate::Uuid;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Random(Pcg32);

impl Random {
    /// The stream that has no name, which ids and placement share. Stored work depends on each of
    /// its numbers, so no draw may be added to it, or taken from it.
    pub(crate) fn new(seed: u64) -> Self {
        Self::stream(seed, "")
    }

    /// A generator for one kind of draw. A new kind gets a name of its own, and shifts no other.
    pub(crate) fn stream(seed: u64, kind: &str) -> Self {
        let mix = |seed: u64, byte: u8| Pcg32::seed_from_u64(seed ^ u64::from(byte)).next_u64();
        Self(Pcg32::seed_from_u64(kind.bytes().fold(seed, mix)))
    }

    /// An index into `length` items. It is drawn as a `u64`, so that wasm and native agree.
    pub(crate) fn index(&mut self, length: usize) -> usize {
        (self.0.next_u64() % (length as u64).max(1)) as usize
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1));
        }
    }

    /// A version 4 UUID. Like Kafka's, it never prints with a leading dash.
    pub(crate) fn uuid(&mut self) -> Uuid {
        loop {
            let high = self.0.next_u64() & !0xf000 | 0x4000;
            let low = self.0.next_u64() >> 2 | 1 << 63;
            let id = Uuid(u128::from(high) << 64 | u128::from(low));
            if !id.to_string().starts_with('-') {
                return id;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_and_seed_has_a_stream_of_its_own() {
        let streams = [(7, ""), (7, "quorum"), (7, "quorun"), (8, "quorum")];
        let ids = streams.map(|(seed, kind)| Random::stream(seed, kind).uuid().0);
        assert_eq!(std::collections::BTreeSet::from(ids).len(), streams.len());
    }
}
