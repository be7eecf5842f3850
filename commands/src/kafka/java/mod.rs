//! The parts of Java and its libraries that show in what Kafka's tools print.

mod exception;
mod hash;
pub(super) mod jackson;
pub(super) mod json;
pub(super) mod properties;
mod text;

pub(super) use exception::{Exception, class};
pub(crate) use hash::{JavaHash, Table, controller_bucket, duplicates, hash_set};
pub(super) use text::{joined, line_pieces, listed, parse_number, split};
