//! How tools fail.

use kdrill_shell::{Status, limits};

use crate::Failure;

/// The lines, words or matches into which a tool cuts a text that it holds.
const MAX_PIECES: usize = 2_000_000;
const MAX_PROGRAM_SIZE: usize = 1 << 20;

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

/// Refuses a program whose tree could take all memory.
pub(crate) fn check_program(source: &str) -> Outcome {
    if source.len() > MAX_PROGRAM_SIZE {
        let mebibytes = MAX_PROGRAM_SIZE >> 20;
        return Err(format!("the program is longer than the limit of {mebibytes} MiB").into());
    }
    Ok(())
}

/// Collects the pieces of a text, which take many times its memory if they are short.
pub(crate) fn gather<T>(pieces: impl Iterator<Item = T>) -> Outcome<Vec<T>> {
    let pieces: Vec<_> = pieces.take(MAX_PIECES + 1).collect();
    if pieces.len() > MAX_PIECES {
        return Err(format!("the text has more than {MAX_PIECES} lines, words or matches").into());
    }
    Ok(pieces)
}

/// Joins pieces that together may be far longer than the text that they came from.
pub(crate) fn joined(
    pieces: impl Iterator<Item = impl AsRef<str>>,
    joint: &str,
) -> Outcome<String> {
    let mut text = String::new();
    for (index, piece) in pieces.enumerate() {
        text.extend([if index > 0 { joint } else { "" }, piece.as_ref()]);
        within_limit(text.len())?;
    }
    Ok(text)
}
