//! Deciding when the page is sent work to store, and why.

use std::time::Duration;

use kdrill::{Sandbox, Setting};
use kdrill_wire::{Cause, Keep, OtherWork};

/// How often work is stored in which only the clock has moved.
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Large work waits longer, since its whole body is written each time.
const BYTES_PER_SAVE_PAUSE: usize = 250_000;

/// How a sandbox stands to the work that the tab had before it.
#[derive(Default)]
pub(crate) struct Provenance {
    pub(crate) other_work: Option<OtherWork>,
    /// The user brought it, so it is stored before they have given it any input.
    pub(crate) is_brought: bool,
    pub(crate) name: Option<String>,
}

/// What the page has of one sandbox.
pub(crate) struct Keeper {
    /// Until the first save, which also carries the head.
    provenance: Option<Provenance>,
    revision: u64,
    inputs: u64,
    has_original: bool,
    /// Real time until the clock is stored again.
    due_in: Duration,
}

impl Keeper {
    pub(crate) fn new(sandbox: &Sandbox, provenance: Provenance) -> Self {
        let (revision, inputs) = (sandbox.journal_revision(), sandbox.inputs_taken());
        Self {
            provenance: Some(provenance),
            revision,
            inputs,
            has_original: false,
            due_in: Duration::ZERO,
        }
    }

    /// Whether the page has every input, so that it could recover from one that traps.
    pub(crate) fn is_sent(&self, sandbox: &Sandbox) -> bool {
        self.provenance.is_none() && self.revision == sandbox.journal_revision()
    }

    pub(crate) fn pass(&mut self, elapsed: Duration) {
        self.due_in = self.due_in.saturating_sub(elapsed);
    }

    /// The body of the session and what the page must know of it, if it is time to store it.
    pub(crate) fn next(&mut self, sandbox: &Sandbox) -> Option<(Keep, String)> {
        let original = sandbox.original().filter(|_| !self.has_original);
        if self.is_sent(sandbox) && !self.due_in.is_zero() && original.is_none() {
            return None;
        }
        let (head, body) = sandbox.save_in_parts();
        let head = self.provenance.is_some().then(|| head.to_owned());
        let Provenance { other_work, is_brought, name } =
            self.provenance.take().unwrap_or_default();
        let cause = match () {
            () if is_brought || self.inputs != sandbox.inputs_taken() => Cause::Input,
            () if self.revision != sandbox.journal_revision() => Cause::Move,
            () => Cause::Clock,
        };
        let name = name.unwrap_or_else(|| usual_name(sandbox));
        let mut keep = Keep::new(cause, name, sandbox.start().label().to_owned());
        (keep.head, keep.original, keep.other_work) =
            (head, original.map(str::to_owned), other_work);
        (self.revision, self.inputs) = (sandbox.journal_revision(), sandbox.inputs_taken());
        self.has_original |= original.is_some();
        self.due_in = SAVE_EVERY * (1 + body.len() / BYTES_PER_SAVE_PAUSE) as u32;
        Some((keep, body))
    }
}

pub(crate) fn usual_name(sandbox: &Sandbox) -> String {
    match (sandbox.scenario(), &sandbox.start().setting, sandbox.cluster().brokers().next()) {
        (Some(scenario), ..) => scenario.title.clone(),
        (_, Setting::Import(_), Some(broker)) => format!("The cluster of {}", broker.host()),
        _ => sandbox.start().label().to_owned(),
    }
}
