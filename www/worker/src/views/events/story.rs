//! Events grouped by their cause.
//!
//! One dead broker changes every partition that it held, and those changes would bury the two events
//! that explain them. So a cause and all that came of it make one *story*, and within a story, like
//! events make one *line*.

use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use kdrill_sim::{BrokerEvent, BrokerId, Cause, Event, EventKind, PartitionEvent, Severity};

/// Events of one origin that are further apart than this are separate stories.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Story<'a> {
    origin: Origin,
    /// Its oldest event, and that event's number in the cluster's history.
    pub(super) first: &'a Event,
    pub(super) number: u64,
    /// Whether `first` is what began it, so that nothing older belongs to it.
    is_whole: bool,
    /// In the order in which they began.
    pub(super) lines: Vec<Line<'a>>,
}

pub(super) struct Line<'a> {
    likeness: Likeness<'a>,
    number: u64,
    /// Oldest first.
    pub(super) events: Vec<&'a Event>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// The node stopped, died, froze or lost a disk.
    Departure(BrokerId),
    /// The node started or resumed.
    Return(BrokerId),
    Other(Cause),
}

/// What events must share to be told in one line.
#[derive(Clone, Copy, PartialEq)]
enum Likeness<'a> {
    Partition(Discriminant<PartitionEvent>, Severity),
    /// A config of this name, and whether it was set.
    Config(&'a str, bool),
    Group(&'a str),
    Topic(Discriminant<kdrill_sim::TopicEvent>),
    /// The event with this number is like no other.
    Single(u64),
}

/// The latest `most` stories, the newest first, of events that are given newest first.
pub(super) fn stories<'a>(
    events: impl Iterator<Item = (&'a Event, u64)>,
    most: usize,
) -> Vec<Story<'a>> {
    let mut stories: Vec<Story> = Vec::new();
    for (event, number) in events {
        let origin = Origin::of(event);
        let is_full = stories.len() == most;
        match stories.iter().rposition(|it| it.origin == origin && it.reaches(event)) {
            Some(index) => stories[index].prepend(event, number),
            None if !is_full => {
                let lines = Vec::new();
                let mut story = Story { origin, first: event, number, is_whole: false, lines };
                story.prepend(event, number);
                stories.push(story);
            }
            None if stories.iter().any(|story| story.reaches(event)) => {}
            None => break,
        }
    }
    for story in &mut stories {
        // A tool sets a throttle before it starts the move that the throttle is for.
        let is_config = |line: &Line| matches!(line.likeness, Likeness::Config(..));
        story.lines.sort_by_key(|line| (is_config(line), line.number));
        story.lines.iter_mut().for_each(|line| line.events.reverse());
    }
    stories.sort_by_key(|story| std::cmp::Reverse(story.number));
    stories
}

impl<'a> Story<'a> {
    /// The cause, unless the first line tells it.
    pub(super) fn untold_cause(&self) -> Option<Cause> {
        let is_told = matches!(
            self.first.kind,
            EventKind::Broker(..) | EventKind::Controller(..) | EventKind::Quorum(_)
        );
        Some(self.first.cause).filter(|&cause| !is_told && cause != Cause::Operator)
    }

    /// Whether an older event is recent enough to belong to it.
    fn reaches(&self, event: &Event) -> bool {
        // What an operator does at another moment is another command.
        let is_command = self.origin == Origin::Other(Cause::Operator);
        let longest = if is_command { Duration::ZERO } else { LONGEST_PAUSE };
        !self.is_whole && self.first.at.since(event.at) <= longest
    }

    fn prepend(&mut self, event: &'a Event, number: u64) {
        use BrokerEvent as B;
        (self.first, self.number) = (event, number);
        // A broker that crashes for want of a disk has an earlier event that says so.
        self.is_whole = match of_node(event) {
            Some((_, B::Launched | B::Resumed | B::Paused | B::ShutdownBegan)) => true,
            Some((_, B::Crashed)) => event.cause == Cause::Operator,
            _ => false,
        };
        let likeness = Likeness::of(event, number);
        match self.lines.iter_mut().find(|line| line.likeness == likeness) {
            Some(line) => {
                line.number = number;
                line.events.push(event);
            }
            None => self.lines.push(Line { likeness, number, events: vec![event] }),
        }
    }
}

/// What has happened to a broker or a controller, if that is what the event tells.
fn of_node(event: &Event) -> Option<(BrokerId, &BrokerEvent)> {
    match &event.kind {
        EventKind::Broker(id, change) | EventKind::Controller(id, change) => Some((*id, change)),
        _ => None,
    }
}

impl Origin {
    fn of(event: &Event) -> Self {
        use {BrokerEvent as B, Cause as C};
        match (of_node(event), event.cause) {
            // A node that exits as it starts has never returned.
            (Some((id, B::Crashed)), C::StartUp(_)) => Self::Return(id),
            (
                Some((id, B::Crashed | B::Paused | B::ShutdownBegan | B::Stopped | B::DisksLost)),
                _,
            )
            | (_, C::Shutdown(id) | C::Outage(id) | C::SessionExpired(id))
            | (_, C::DiskFull(id) | C::FilesMissing(id)) => Self::Departure(id),
            (Some((id, B::Launched | B::Resumed)), _)
            | (_, C::StartUp(id) | C::Resumption(id) | C::UncleanRestart(id)) => Self::Return(id),
            (Some((id, B::Unregistered)), _) => Self::Other(C::Unregistration(id)),
            (_, cause) => Self::Other(cause),
        }
    }
}

impl<'a> Likeness<'a> {
    fn of(event: &'a Event, number: u64) -> Self {
        match &event.kind {
            EventKind::Partition(_, change) => {
                Self::Partition(discriminant(change), event.severity())
            }
            EventKind::ConfigChanged { name, value, .. } => Self::Config(name, value.is_some()),
            EventKind::Group(name, _) => Self::Group(name),
            EventKind::Topic(_, change) => Self::Topic(discriminant(change)),
            _ => Self::Single(number),
        }
    }
}
