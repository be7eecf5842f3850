//! What a front end shows beside the terminal: warnings, and how a drill stands.

use kdrill_sim::Severity;

use super::Sandbox;
use crate::diagnosis::diagnose;
use crate::{DrillState, Finding};

impl Sandbox {
    /// What is wrong now, the worst first. A drill says nothing until its user has run `why`.
    pub fn advice(&self) -> Vec<Finding> {
        if self.traveller.state.engine.is_silent() {
            return Vec::new();
        }
        let mut findings = diagnose(&self.cluster());
        findings.retain(|finding| finding.severity >= Severity::Warning);
        findings
    }

    pub fn drill(&self) -> Option<DrillState> {
        let engine = &self.traveller.state.engine;
        let state = DrillState { solved: engine.attempt.get().solved, silent: engine.is_silent() };
        engine.setup.drill().map(|_| state)
    }
}
