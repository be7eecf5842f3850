//! The records of a batch that is being sent.

use kdrill_sim::{Batch, Bytes, Record};

/// What one batch holds; never nothing.
#[derive(Clone)]
pub(crate) enum Contents {
    Typed(Vec<Record>),
    Filler { records: u32, value_size: Bytes },
}

impl Contents {
    pub(super) fn batch(&self) -> Batch {
        match self {
            Self::Typed(records) => Batch::of(records.clone()).expect("batches are never empty"),
            Self::Filler { records, value_size } => Batch::filler(*records, *value_size),
        }
    }

    pub(super) fn halves(&self) -> Option<[Self; 2]> {
        match *self {
            Self::Typed(ref records) if records.len() > 1 => {
                let (first, second) = records.split_at(records.len() / 2);
                Some([first, second].map(|half| Self::Typed(half.to_vec())))
            }
            Self::Filler { records, value_size } if records > 1 => {
                let halves = [records / 2, records.div_ceil(2)];
                Some(halves.map(|records| Self::Filler { records, value_size }))
            }
            _ => None,
        }
    }
}
