//! Leaving with a script for a real cluster.

use super::Sandbox;
use crate::{Runbook, Setting, runbook};

impl Sandbox {
    /// What this branch has done to the cluster up to the present moment, as a bash script for a
    /// real one, with all that the script leaves out.
    pub fn export_runbook(&self) -> Runbook {
        let real_servers = match &self.start().setting {
            Setting::Import(import) => import.bootstrap_servers.as_deref(),
            _ => None,
        };
        let navigator = &self.navigator;
        runbook::export(&navigator.setup, navigator.branch(), navigator.state.place(), real_servers)
    }

    /// The script of [`export_runbook`](Self::export_runbook).
    pub fn runbook(&self) -> String {
        self.export_runbook().script
    }
}
