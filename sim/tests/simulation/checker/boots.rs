//! A node's config, against the file that it was launched with.

use kdrill_sim::*;

use super::Step;
use crate::config_edits::{FATAL, text_of};

#[derive(Default)]
pub(super) struct BootWatch {
    /// Its `server.properties` at the latest launch.
    launched_with: Option<String>,
    /// What it has run with since it last started. There is none between a launch and a start.
    config: Option<NodeConfig>,
}

impl BootWatch {
    pub(super) fn check(&mut self, node: NodeView<'_>, step: &Step<'_>) {
        let id = node.id();
        for event in step.events_on(id) {
            let text = self.launched_with.as_deref().unwrap_or_default();
            let is_fatal = || text.lines().any(|line| FATAL.contains(&line));
            match event {
                BrokerEvent::Launched => {
                    (self.launched_with, self.config) = (Some(text_of(node)), None);
                }
                BrokerEvent::Started => {
                    assert!(!is_fatal(), "a bad config stops the boot: node {id}");
                    let lines = parse_properties(text.as_bytes()).unwrap();
                    assert_eq!(node.static_config(), lines, "a start reads the file: node {id}");
                }
                BrokerEvent::BootFailed(error) => {
                    let is_unformatted = node.disks().any(|dir| dir.id().is_none());
                    assert!(is_fatal() || is_unformatted, "a sound node boots: {id} says {error}");
                }
                _ => {}
            }
        }
        if node.process() == Process::Running {
            let config = self.config.get_or_insert_with(|| node.config().clone());
            assert!(config == node.config(), "an edit waits for a start: node {id}");
        }
    }
}
