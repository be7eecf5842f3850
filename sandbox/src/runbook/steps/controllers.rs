//! The steps for controllers and disks. No tool tells a controller's host or a disk's path, so
//! what must be done there is left to the operator, and the script checks the quorum around it.

use kdrill_sim::BrokerId;

use super::brokers::edit_line;
use super::{Repeated, Writer};
use crate::runbook::change::BrokerChange;
use crate::runbook::files::joined;
use crate::runbook::quoting::word;

/// Options of `kafka-storage format` whose values belong to the rehearsal's cluster.
const OWN_VALUES: [(&str, &str); 3] =
    [("cluster-id", "CLUSTER_ID"), ("config", "CONFIG"), ("initial-controllers", "VOTERS")];

impl Writer<'_> {
    pub(super) fn change_controller(&mut self, change: &BrokerChange, it: &Repeated) {
        let BrokerChange { id, is_stopped, is_started, .. } = *change;
        let mut lines = Vec::from_iter(edit_line(change, it));
        if is_stopped {
            lines.extend(self.guard_quorum(id, it));
        }
        let verb = change.verb();
        lines
            .push(format!("confirm {}", word(&format!("{} controller {id}", verb.to_lowercase()))));
        lines.extend(is_started.then(|| format!("wait_for_controllers any {id}")));
        self.add_step(format!("{verb} controller {id}"), lines);
    }

    /// Before a voter goes, the line that waits for the others which were up in the rehearsal.
    pub(super) fn guard_quorum(&mut self, id: BrokerId, it: &Repeated) -> Option<String> {
        let voters = &it.before.situation.voters;
        let others = joined(voters.iter().filter(|other| **other != id), " ");
        if voters.contains(&id) && voters.len() <= 2 {
            self.warn(format!(
                "Voter {id} goes with fewer than two others up, as in the rehearsal. The quorum may lose its majority."
            ));
        }
        (voters.contains(&id) && !others.is_empty())
            .then(|| format!("wait_for_controllers voter {others}"))
    }

    pub(super) fn change_voter(&mut self, id: BrokerId, is_added: bool, it: &Repeated) {
        if is_added {
            let request =
                format!("run kafka-metadata-quorum add-controller on the host of controller {id}");
            let lines = vec![
                format!("wait_for_controllers any {id}"),
                format!("confirm {}", word(&request)),
                format!("wait_for_controllers voter {id}"),
            ];
            return self.add_step(format!("Add controller {id} to the voters"), lines);
        }
        let others = joined(it.before.situation.voters.iter().filter(|other| **other != id), " ");
        let lines =
            vec![format!("wait_for_controllers voter {others}"), format!("remove_voter {id}")];
        self.add_step(format!("Remove controller {id} from the voters"), lines);
    }

    pub(super) fn format(&mut self, it: &Repeated) {
        let options = it.call.inputs.options.iter().map(|(name, value)| {
            let own = OWN_VALUES
                .iter()
                .find(|(option, _)| option == name)
                .map(|(_, placeholder)| *placeholder);
            own.or(value.as_deref())
                .map_or(format!("--{name}"), |value| format!("--{name} {value}"))
        });
        let (host, options) = (&it.call.host, joined(options, " "));
        let request =
            format!("on the host that {host} stands for, run kafka-storage format {options}");
        self.add_step(
            format!("Format the disks of {host}"),
            vec![format!("confirm {}", word(&request))],
        );
    }
}
