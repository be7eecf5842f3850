//! Taking on the brokers and topics that a cluster starts with, in whatever state they are in.

use std::rc::Rc;

use super::decision::MetadataRecord;
use super::state::is_selection;
use super::{Controller, Decision, Listing, PartitionState, Registration, RegistrationState};
use crate::error::ensure;
use crate::spec::{StateSpec, TopicSpec};
use crate::topic::TopicSlot;
use crate::{BrokerId, Cause, SpecError, Uuid, limits};

impl Controller {
    /// A broker that registered long ago, and is active unless it is `down`.
    pub(crate) fn load_broker(&self, id: BrokerId, listing: Listing, down: bool) -> Decision {
        let registration = Registration {
            state: if down { RegistrationState::Fenced } else { RegistrationState::Active },
            epoch: 0,
            listing: Rc::new(listing),
            offline_replicas: Default::default(),
        };
        let record = MetadataRecord::RegisterBroker { id, registration, after_clean_stop: true };
        Decision::of(record, Cause::Operator)
    }

    /// Checks that there can be a topic with this name, these configs and so many replicas.
    pub(crate) fn check_topic_spec(&self, spec: &TopicSpec) -> Result<(), SpecError> {
        self.check_new_topic(&spec.name, &spec.config).map_err(SpecError::refused)?;
        Ok(self.metadata.topics.check_room_for(&spec.replicas)?)
    }

    /// A topic that has passed [`Self::check_topic_spec`], as yet without its partitions.
    pub(crate) fn load_topic(&self, spec: &TopicSpec, id: Uuid) -> Decision {
        Decision::of(self.topic_record(&spec.name, id, &spec.config), Cause::Operator)
    }

    /// The partitions of a loaded topic, each as [`Self::starting_state`] has returned it.
    pub(crate) fn load_partitions(
        &self,
        slot: TopicSlot,
        states: Vec<Rc<PartitionState>>,
    ) -> Decision {
        Decision::of(MetadataRecord::Partitions(slot, states), Cause::Operator)
    }

    /// The state that a description gives a partition, or else that of a new one.
    pub(crate) fn starting_state(
        &self,
        replicas: &[BrokerId],
        given: Option<&StateSpec>,
    ) -> Result<PartitionState, SpecError> {
        self.check_replica_list(replicas).map_err(SpecError::refused)?;
        let Some(given) = given else {
            let mut state = self.first_state(replicas.to_vec());
            // Without ELR an ISR keeps its last member, or no replica could lead again.
            if state.isr.is_empty() && !self.has_elr() {
                state.isr.extend(replicas.first());
            }
            return Ok(state);
        };
        let StateSpec { leader, isr, adding, removing, elr, last_known_leader } = given.clone();
        limits::REPLICA_LIST.allows(elr.len())?;
        for (name, ids) in [("isr", &isr), ("adding", &adding), ("removing", &removing)] {
            ensure(is_selection(ids, replicas), || {
                format!("its {name} must name only its replicas, each once")
            })?;
        }
        ensure(adding.len().max(removing.len()) < replicas.len(), || {
            "not all of its replicas can be being added or removed".to_owned()
        })?;
        if let Some(id) = leader {
            ensure(isr.contains(&id), || format!("its leader {id} is not in its ISR"))?;
            ensure(self.metadata.is_active(id), || format!("its leader {id} is down"))?;
        }
        Ok(PartitionState {
            replicas: replicas.to_vec(),
            isr,
            adding,
            removing,
            elr,
            last_known_leader,
            leader,
            ..PartitionState::default()
        })
    }
}
