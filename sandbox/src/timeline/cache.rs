//! What is remembered of a branch to save replaying it. None of it is needed.

use std::rc::Rc;

use kdrill_sim::History;

use super::ReplayChange;
use super::samples::Series;
use super::state::{Snapshot, State};
use crate::journal::Place;

const MAX_SNAPSHOTS: usize = 128;
/// When snapshots are thinned, this many on each side of the newest are spared.
const SPARED: usize = 24;

/// The samples and events of a branch, as far as it has been visited.
#[derive(Clone)]
pub(super) struct Overview {
    pub(super) place: Place,
    pub(super) series: Series,
    pub(super) events: History,
}

impl Overview {
    fn of(state: &State) -> Self {
        let events = state.engine.cluster().events().clone();
        Self { place: state.place(), series: state.record.series.clone(), events }
    }
}

#[derive(Default)]
pub(super) struct Cache {
    /// In order.
    snapshots: Vec<Rc<Snapshot>>,
    furthest: Option<Overview>,
    /// The branch's first command that replays differently, once it has been reached.
    pub(super) change: Option<ReplayChange>,
}

impl Cache {
    pub(super) fn latest_before(&self, place: Place) -> Option<&Snapshot> {
        self.snapshots.iter().map(Rc::as_ref).rfind(|snapshot| snapshot.place.leads_to(place))
    }

    pub(super) fn keep(&mut self, state: &State) {
        let Err(index) = self.snapshots.binary_search_by_key(&state.place(), |it| it.place) else {
            return;
        };
        let Some(snapshot) = state.snapshot() else { return };
        self.snapshots.insert(index, Rc::new(snapshot));
        if self.snapshots.len() > MAX_SNAPSHOTS {
            let mut positions = 0_usize..;
            let is_kept =
                |position: usize| position.is_multiple_of(2) || position.abs_diff(index) <= SPARED;
            self.snapshots.retain(|_| positions.next().is_some_and(is_kept));
        }
    }

    /// What also holds for a branch that leaves this one at `place`.
    pub(super) fn up_to(&self, place: Place) -> Self {
        let snapshots = self.snapshots.iter().filter(|it| it.place.leads_to(place));
        Self { snapshots: snapshots.cloned().collect(), ..Self::default() }
    }

    pub(super) fn forget_after(&mut self, place: Place) {
        self.snapshots.retain(|snapshot| snapshot.place.leads_to(place));
    }

    pub(super) fn overview(&self, present: &State) -> Overview {
        let further = self.furthest.as_ref().filter(|it| it.place.at > present.place().at);
        further.map_or_else(|| Overview::of(present), Overview::clone)
    }

    /// Call this before jumping away from `state`.
    pub(super) fn leave(&mut self, state: &State) {
        self.keep(state);
        self.furthest = Some(self.overview(state));
    }
}
