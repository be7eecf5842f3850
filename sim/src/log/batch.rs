//! Record batches, and the room that they take on disk.

use std::rc::Rc;

use crate::random::Random;
use crate::{Bytes, Offset, Timestamp};

const BATCH_HEADER: u64 = 61;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

/// Records that are written and fetched together. Sizes are those of message format 2, uncompressed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    records: u64,
    size: Bytes,
    payload: Payload,
}

/// Only records that someone typed keep their contents.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Payload {
    Typed(Rc<[Record]>),
    Filler { value_size: u64 },
}

/// A record as a consumer gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredRecord {
    pub offset: Offset,
    pub timestamp: Timestamp,
    pub record: Record,
}

impl Batch {
    /// `None` if there are no records.
    pub fn of(records: Vec<Record>) -> Option<Self> {
        let size = Self::size_of(&records);
        let count = records.len() as u64;
        (count > 0).then(|| Self { records: count, size, payload: Payload::Typed(records.into()) })
    }

    /// The size that a batch of these records would have.
    pub fn size_of(records: &[Record]) -> Bytes {
        let sizes = records.iter().zip(0..).map(|(record, index)| {
            let headers = record.headers.iter().map(|(name, value)| {
                field_size(Some(name.len() as u64)) + field_size(length(value.as_deref()))
            });
            let fields = field_size(length(record.key.as_deref()))
                + field_size(length(record.value.as_deref()))
                + varint_size(record.headers.len() as u64);
            record_size(index, fields + headers.sum::<u64>())
        });
        Bytes(BATCH_HEADER + sizes.sum::<u64>())
    }

    /// Records with no key whose contents do not matter; at least one.
    pub fn filler(records: u32, value_size: Bytes) -> Self {
        let records = u64::from(records.max(1));
        let value_size = value_size.0.min(i32::MAX as u64);
        let fields = field_size(None) + field_size(Some(value_size)) + varint_size(0);
        // Records differ only in their offset delta, which takes one more byte at each of these.
        let stretches = [0, 1 << 6, 1 << 13, 1 << 20, 1 << 27, records].map(|at| at.min(records));
        let size = (stretches.windows(2))
            .map(|stretch| (stretch[1] - stretch[0]) * record_size(stretch[0], fields))
            .sum::<u64>();
        Self { records, size: Bytes(BATCH_HEADER + size), payload: Payload::Filler { value_size } }
    }

    pub fn records(&self) -> u64 {
        self.records
    }

    pub fn size(&self) -> Bytes {
        self.size
    }

    pub(crate) fn size_times(&self, count: u64) -> Bytes {
        Bytes(self.size.0.saturating_mul(count))
    }

    pub(crate) fn is_keyed(&self) -> bool {
        matches!(&self.payload, Payload::Typed(records) if records.iter().all(|record| record.key.is_some()))
    }

    /// Filler reads as capital letters, like the values of Kafka's own load generator.
    pub(super) fn record(&self, index: u64, offset: Offset) -> Record {
        match &self.payload {
            Payload::Typed(records) => records[index as usize].clone(),
            Payload::Filler { value_size } => {
                let mut random = Random::new(offset.0);
                let letters = (0..*value_size).map(|_| b'A' + random.index(26) as u8);
                Record { value: Some(letters.collect()), ..Record::default() }
            }
        }
    }
}

fn length(field: Option<&[u8]>) -> Option<u64> {
    field.map(|bytes| bytes.len() as u64)
}

/// A length, one byte each of attributes and time delta, the offset delta, and the fields.
fn record_size(index: u64, fields: u64) -> u64 {
    field_size(Some(2 + varint_size(index) + fields))
}

fn field_size(length: Option<u64>) -> u64 {
    length.map_or(1, |length| varint_size(length) + length)
}

/// Zigzag encoding spends one bit on the sign, and each byte holds seven.
fn varint_size(value: u64) -> u64 {
    u64::from((u64::BITS - value.leading_zeros() + 1).div_ceil(7))
}
