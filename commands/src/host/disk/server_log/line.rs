//! One line of a log, in the pattern of Kafka's log4j configuration.

use std::fmt;

use kdrill_shell::calendar::DateTime;
use kdrill_sim::{ServerError, Timestamp};

use crate::kafka::java::Exception;

pub(in crate::host) struct Line {
    pub(in crate::host) at: Timestamp,
    pub(super) entry: Entry,
}

#[derive(Clone)]
pub(super) struct Entry {
    level: &'static str,
    message: String,
    logger: &'static str,
    /// It follows on lines of its own.
    exception: Option<Exception>,
}

pub(super) fn info(message: String, logger: &'static str) -> Entry {
    Entry { level: "INFO", message, logger, exception: None }
}

pub(super) fn warn(message: String, logger: &'static str) -> Entry {
    Entry { level: "WARN", ..info(message, logger) }
}

pub(super) fn error(message: String, logger: &'static str) -> Entry {
    Entry { level: "ERROR", ..info(message, logger) }
}

/// The last words of a process that cannot start. `when` is empty, or starts with a space.
pub(super) fn fatal(cause: &ServerError, when: &str) -> Entry {
    match Exception::of_server(cause) {
        Err(not_simulated) => error(not_simulated.to_owned(), "kdrill"),
        Ok(exception) => Entry {
            exception: Some(exception),
            ..error(format!("Exiting Kafka due to fatal exception{when}"), "kafka.Kafka$")
        },
    }
}

impl Line {
    /// What a process logs that ends before it has read a config.
    pub(in crate::host) fn of_failure(at: Timestamp, cause: &ServerError) -> Self {
        Self { at, entry: fatal(cause, "") }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Entry { level, message, logger, exception } = &self.entry;
        let time = DateTime::from_millis(self.at.0 as i64);
        write!(f, "[{},{:03}] {level} {message} ({logger})", time.format("%F %T"), time.milli)?;
        exception.iter().try_for_each(|it| write!(f, "\n{}", it.stack_trace().trim_end()))
    }
}
