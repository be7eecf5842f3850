//! A cluster that is checked after everything that happens to it.

use kdrill_sim::*;

use crate::action::{Action, Outcome};
use crate::checker::{Checker, Step};
use crate::tally::Tally;

pub(crate) struct Run<'a> {
    cluster: Cluster,
    checker: Checker,
    events_seen: u64,
    tally: &'a mut Tally,
    narrated: bool,
}

impl<'a> Run<'a> {
    pub(crate) fn new(cluster: Cluster, tally: &'a mut Tally, narrated: bool) -> Self {
        let mut run =
            Self { cluster, checker: Checker::default(), events_seen: 0, tally, narrated };
        if narrated {
            let quorum = run.cluster.controller_quorum();
            let voters: Vec<_> = quorum.voters().iter().map(|voter| voter.id).collect();
            let version = run.cluster.features().metadata_version();
            println!("{:?} quorum of {} at {version}", quorum.kind(), broker_list(&voters));
            run.cluster.partitions().for_each(|it| println!("{}: {:?}", it.name(), it.state()));
        }
        run.check(None);
        run
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub(crate) fn checker(&self) -> &Checker {
        &self.checker
    }

    pub(crate) fn act(&mut self, action: &Action) {
        self.narrate(format_args!("> {action:?}"));
        if let Action::Wait(duration) = *action {
            return self.wait_until(self.cluster.now() + duration);
        }
        let outcome = action.apply(&mut self.cluster);
        match outcome {
            Outcome::Refused => self.narrate(format_args!("  refused")),
            _ => self.tally.count_action(action),
        }
        self.check(Some((action, outcome)).filter(|_| outcome != Outcome::Refused));
    }

    fn wait_until(&mut self, end: Timestamp) {
        while self.cluster.now() < end {
            self.cluster.advance_to(self.cluster.next_timer().map_or(end, |due| due.min(end)));
            self.check(None);
        }
    }

    fn check(&mut self, done: Option<(&Action, Outcome)>) {
        let history = self.cluster.events();
        let mut events: Vec<Event> = history.newer_than(self.events_seen).cloned().collect();
        events.reverse();
        self.events_seen = history.count();
        for event in &events {
            self.narrate(format_args!("  {event}"));
            self.tally.count_event(event);
        }
        self.checker.check(&mut self.cluster, &Step { done, events: &events }, self.tally);
    }

    fn narrate(&self, line: std::fmt::Arguments<'_>) {
        if self.narrated {
            println!("{:8.3} {line}", self.cluster.now().since(Timestamp::START).as_secs_f64());
        }
    }
}
