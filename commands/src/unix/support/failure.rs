//! How tools fail.

use kdrill_shell::fs::FsError;
use kdrill_shell::regex::RegexError;
use kdrill_shell::{SpawnError, Status, limits};

use crate::Failure;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// A failure whose exit code is not the tool's usual one.
pub(crate) fn fail(code: u8, message: String) -> Failure {
    Failure::new(message).with_status(Status(code))
}

/// Refuses to hold more than a file may.
pub(crate) fn within_limit(bytes: usize) -> Outcome {
    match bytes > limits::FILE_SIZE {
        true => {
            Err(format!("the text is larger than the limit of {} MiB", limits::FILE_SIZE >> 20)
                .into())
        }
        false => Ok(()),
    }
}

macro_rules! failures_from {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::new(error)
            }
        }
    )*};
}

failures_from!(&str, String, FsError, RegexError, SpawnError);
