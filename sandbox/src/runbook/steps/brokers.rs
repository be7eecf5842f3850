//! The steps that stop, start and unregister brokers.

use kdrill_sim::BrokerId;

use super::{Repeated, Writer};
use crate::runbook::change::{BrokerChange, Means};
use crate::runbook::files::joined;
use crate::runbook::invocation;
use crate::runbook::quoting::word;
use crate::words::brokers_named;

/// Asks for what the node is started with that it did not run with before.
pub(super) fn edit_line(change: &BrokerChange, it: &Repeated) -> Option<String> {
    let mut edits = it.before.situation.edits.get(&change.id).cloned().unwrap_or_default();
    let overrides =
        it.call.args.windows(2).filter(|pair| pair[0] == "--override").map(|pair| pair[1].as_str());
    let overrides =
        overrides.chain(it.call.args.iter().filter_map(|word| word.strip_prefix("--override=")));
    edits.extend(overrides.map(|line| format!("set {line}")));
    let words = joined(edits.iter().map(|edit| word(edit)), " ");
    (change.is_started && !edits.is_empty()).then(|| format!("edit_by_hand {} {words}", change.id))
}

impl Writer<'_> {
    pub(super) fn change_broker(
        &mut self,
        change: &BrokerChange,
        it: &Repeated,
        later: &[Repeated],
    ) {
        let BrokerChange { id, is_stopped, is_started, ref means, .. } = *change;
        let quoted = |words: &[String]| joined(words.iter().map(|it| word(it)), " ");
        let command = |verb: &str| match means {
            Means::Service(words) => format!("on_broker {id} {}", quoted(words)),
            Means::Container(words) => format!("run {}", quoted(words)),
            Means::ByHand => format!("by_hand {verb} {id}"),
        };
        let mut lines = Vec::from_iter(edit_line(change, it));
        if is_stopped {
            lines.extend(self.guard_stop(id, it, later));
            lines.push(command("stop"));
        }
        // A service manager restarts in one command, so the broker is never seen to be down.
        let is_restarted = is_stopped && is_started && !matches!(means, Means::ByHand);
        if is_stopped && !is_restarted {
            lines.push(format!("wait_until_down {id}"));
        }
        if is_started && !is_restarted {
            // What took the broker down may have been a fault, which the script has not repeated.
            let unless_up = match is_stopped || self.stopped.contains(&id) {
                true => String::new(),
                false => format!("is_up {id} || "),
            };
            lines.push(unless_up + &command("start"));
        }
        if is_started {
            lines.push(format!("wait_until_up {id}"));
            self.stopped.remove(&id);
            self.recovering.insert(id);
        } else {
            self.stopped.insert(id);
        }
        self.add_step(format!("{} broker {id}", change.verb()), lines);
    }

    fn guard_stop(&mut self, id: BrokerId, it: &Repeated, later: &[Repeated]) -> Vec<String> {
        let situation = &it.before.situation;
        self.finish_moves_before("stopped", id, later);
        // A replica that could catch up is waited for. A broker may be restarted because its own cannot.
        let is_excused = |other: &&BrokerId| situation.down.contains(other) || **other == id;
        let mut excused: Vec<_> =
            situation.out_of_sync.iter().filter(is_excused).copied().collect();
        excused.retain(|other| !self.recovering.contains(other));
        let away = situation.assigned.iter().filter(|other| {
            **other != id && (self.stopped.contains(other) || excused.contains(other))
        });
        if let Some(others) = brokers_named(away).filter(|_| situation.assigned.contains(&id)) {
            self.warn(format!(
                "Broker {id} is stopped with {others} down too, as in the rehearsal. Partitions may go \
                 offline or refuse writes."
            ));
        }
        let mut lines = vec![self.await_isrs(excused.into_iter().collect())];
        lines.extend(self.guard_quorum(id, it));
        lines.extend((!situation.assigned.contains(&id)).then(|| format!("check_empty {id}")));
        lines
    }

    /// Kafka unregisters a broker whatever it holds, and even while it runs.
    pub(super) fn unregister(&mut self, id: BrokerId, it: &Repeated, later: &[Repeated]) {
        let situation = &it.before.situation;
        self.finish_moves_before("unregistered", id, later);
        let mut lines = Vec::new();
        let mut check_or_warn = |holds: bool, check: &str, otherwise: &str| match holds {
            true => lines.push(format!("{check} {id}")),
            false => {
                self.warn(format!("Broker {id} is unregistered {otherwise}, as in the rehearsal."))
            }
        };
        check_or_warn(situation.down.contains(&id), "check_down", "while it runs");
        check_or_warn(!situation.assigned.contains(&id), "check_empty", "while it has replicas");
        lines.push(invocation::tool_line(it.call, &mut self.procedure.files, false));
        self.add_step(format!("Unregister broker {id}"), lines);
    }

    fn finish_moves_before(&mut self, done: &str, id: BrokerId, later: &[Repeated]) {
        if self.await_lasting_moves(later) {
            self.warn(format!(
                "The rehearsal {done} broker {id} while partitions were moving. The script waits for \
                 them first."
            ));
        }
    }
}
