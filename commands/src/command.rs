//! What a command is.

use std::fmt::Display;
use std::rc::Rc;

use kdrill_shell::fs::FsError;
use kdrill_shell::regex::RegexError;
use kdrill_shell::{LocalFuture, SpawnError, Status};
use kdrill_sim::Cluster;

use crate::Context;

/// An error that ends a command. It is printed on stderr as `NAME: MESSAGE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    pub status: Status,
}

impl Failure {
    /// Exits with 1.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), status: Status::FAILURE }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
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

/// What a command's function may return: `()`, a [`Status`], or either in a `Result`.
pub trait IntoOutcome {
    fn into_outcome(self) -> Result<Status, Failure>;
}

impl IntoOutcome for () {
    fn into_outcome(self) -> Result<Status, Failure> {
        Ok(Status::SUCCESS)
    }
}

impl IntoOutcome for Status {
    fn into_outcome(self) -> Result<Status, Failure> {
        Ok(self)
    }
}

impl<T: IntoOutcome> IntoOutcome for Result<T, Failure> {
    fn into_outcome(self) -> Result<Status, Failure> {
        self?.into_outcome()
    }
}

type Words = dyn Fn(&Cluster) -> Vec<String>;

/// An entry in the registry.
#[derive(Clone)]
pub struct Command {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) run: Rc<dyn Fn(Context) -> LocalFuture<'static, Status>>,
    pub(crate) words: Rc<Words>,
}

impl Command {
    /// `summary` is the command's line in `help`. A Kafka tool's `name` has no `.sh`.
    pub fn new<F>(
        name: &'static str,
        summary: &'static str,
        run: impl Fn(Context) -> F + 'static,
    ) -> Self
    where
        F: Future<Output: IntoOutcome> + 'static,
    {
        let run = Rc::new(move |cx: Context| -> LocalFuture<'static, Status> {
            let running = Box::pin(run(cx.clone()));
            Box::pin(async move { report(&cx, running.await.into_outcome()).await })
        });
        Self { name, summary, run, words: Rc::new(|_| Vec::new()) }
    }

    /// Gives Tab the command's options, with their dashes, and what its first operand may be.
    pub fn completing(self, words: impl Fn(&Cluster) -> Vec<String> + 'static) -> Self {
        Self { words: Rc::new(words), ..self }
    }
}

async fn report(cx: &Context, outcome: Result<Status, Failure>) -> Status {
    match outcome {
        Ok(status) => status,
        Err(Failure { message, status }) => {
            cx.eprintln(format!("{}: {message}", cx.name())).await;
            status
        }
    }
}
