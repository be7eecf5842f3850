//! Recordings of real Kafka: the recorder writes them, and the conformance tests replay them.

mod format;
mod redact;

pub use format::{Command, Outcome, Transcript, files};
pub use redact::redact;
