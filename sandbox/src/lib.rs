//! kdrill's sandbox: a simulated Kafka cluster and a shell with its tools, on one clock.
//!
//! [`Batch`] runs scripts. [`Sandbox`] is a terminal for a person, with a journal of their inputs;
//! its state is a function of the [`Start`] and that journal, which is how it undoes, branches,
//! saves and shares.

mod batch;
mod built_in;
mod console;
mod data_file;
mod diagnosis;
mod drill;
mod engine;
mod error;
mod forks;
mod import;
mod journal;
mod monitoring;
mod plan;
mod rehearse;
mod runbook;
mod scenario;
mod start;
pub mod suggestions;
mod table;
mod terminal_guard;
mod timeline;
mod undo;
mod whatif;
pub mod words;

#[cfg(feature = "cli")]
pub use batch::live::{Live, Step as LiveStep};
pub use batch::{Batch, Output, Streams};
pub use built_in::clusters;
pub use console::{Clock, FileInfo, OpenFile, PlanFile, Progress, Sandbox, Walkthrough};
pub use data_file::Mistake;
pub use diagnosis::Finding;
pub use drill::{Drill, DrillState};
pub use error::Error;
pub use import::{Assumed, Assumption, Export, Import};
pub use journal::BranchId;
pub use monitoring::{Alert, BrokerMetrics, BrokerScrape, Dashboard, GroupScrape, Scrape};
pub use plan::{PlanSummary, PlannedBroker, PlannedDir};
pub use rehearse::{
    BrokerReport, Concern, CurvePoint, Ending, Moment, Rehearsal, Report, TicketFile, Verdict,
};
pub use runbook::{Omission, OmissionReason, Runbook};
pub use scenario::{Action, Check, ConfigNote, Kind, Level, Reading, Scenario, Step};
pub use start::{SURPRISE, Setting, Source, Start, scenarios};
pub use terminal_guard::TerminalGuard;
pub use timeline::{
    BranchInfo, Comparison, Difference, Mark, MarkKind, Note, ReplayChange, Sample, Side, Timeline,
};

/// A program's name without its directory or `.sh`.
fn tool_name(path: &str) -> &str {
    let name = kdrill_shell::fs::base_name(path);
    name.strip_suffix(".sh").unwrap_or(name)
}
