//! The latest events in plain words, each under its cause.

mod story;

use kdrill_sim::{Cluster, Event, EventKind, PartitionEvent, Severity, Timestamp};
use maud::{Markup, html};

use self::story::{Line, Story, stories};
use super::icons::Icon;
use super::picture::INTERNAL;
use super::words::{clock, counted};

const STORIES_SHOWN: usize = 15;
/// How many events a line lists when it is opened.
const EVENTS_SHOWN: usize = 8;
/// A redraw reads this many events, and more for each partition, since one outage can give a
/// partition a new ISR, ELR and leader.
const EVENTS_READ: usize = 2_000;
const EVENTS_READ_PER_PARTITION: usize = 3;

/// A drill that is silent keeps back what happened before its start, which is the answer.
pub(super) fn view(cluster: &Cluster, is_silent: bool) -> Markup {
    let history = cluster.events();
    let partitions: usize = cluster.topics().map(|topic| topic.partitions().len()).sum();
    let read = EVENTS_READ + EVENTS_READ_PER_PARTITION * partitions;
    let events = history.iter().rev().zip((0..history.count()).rev()).take(read);
    let events = events.take_while(|(event, _)| !is_silent || event.at >= Timestamp::START);
    let events = events.filter(|(event, _)| event.severity() > Severity::Detail);
    let stories = stories(events, STORIES_SHOWN);
    html! {
        @if stories.is_empty() { li.empty { "Nothing has happened since the start." } }
        @for it in &stories { li id={ "event-" (it.number) } { (story(it)) } }
    }
}

fn story(story: &Story) -> Markup {
    html! {
        @if let Some(cause) = story.untold_cause() {
            (row(story.first.at, Severity::Notice, html! { p { (capitalised(cause.to_string())) } }))
        }
        @for it in &story.lines { (line(it)) }
    }
}

fn line(Line { events, .. }: &Line) -> Markup {
    let first = events[0];
    if events.len() == 1 {
        return row(first.at, first.severity(), html! { p { (sentence(first)) } });
    }
    let of_kind = |internal| events.iter().filter(move |event| is_internal(event) == internal);
    let text = html! {
        details {
            summary { (summary(first, events.len())) }
            @for event in of_kind(false).chain(of_kind(true)).take(EVENTS_SHOWN) { p { (sentence(event)) } }
            @if events.len() > EVENTS_SHOWN { p { "and " (events.len() - EVENTS_SHOWN) " more" } }
        }
    };
    row(first.at, first.severity(), text)
}

fn row(at: Timestamp, severity: Severity, text: Markup) -> Markup {
    html! {
        .event.warn[severity == Severity::Warning].bad[severity == Severity::Alarm] {
            time { (clock(at)) }
            @if severity > Severity::Notice { (Icon::Alert) } @else { (Icon::Dot) }
            (text)
        }
    }
}

/// A partition's event is told without its cause, which stands above it.
fn sentence(event: &Event) -> String {
    match &event.kind {
        EventKind::Partition(partition, change) => format!("{partition}: {change}"),
        _ => event.to_string(),
    }
}

/// What `count` events like this one come to. A partition may have several, so events are counted.
fn summary(event: &Event, count: usize) -> String {
    use PartitionEvent as P;
    let (noun, verb) = match &event.kind {
        EventKind::Partition(_, change) => match change {
            P::LeaderChanged { .. } if event.severity() == Severity::Alarm => {
                ("partition", "went offline or had an unclean election")
            }
            P::LeaderChanged { .. } => ("leader", "changed"),
            P::IsrChanged { .. } if event.severity() == Severity::Warning => ("ISR", "shrank"),
            P::IsrChanged { .. } => ("ISR", "changed"),
            P::ReassignmentStarted { .. } => ("move", "began"),
            P::ReassignmentCompleted { .. } => ("move", "finished"),
            P::ReassignmentCancelled { .. } => ("move", "were cancelled"),
            P::Reordered { .. } => ("replica list", "were reordered"),
            P::Truncated { .. } => ("log", "were cut back"),
            P::RecordsLost { .. } => ("partition", "lost committed records"),
            P::DirMoveStarted { .. } => ("move", "between disks began"),
            P::DirMoveCompleted { .. } => ("move", "between disks finished"),
            P::DirMoveCancelled { .. } => ("move", "between disks were given up"),
            _ => ("partition", "changed"),
        },
        EventKind::ConfigChanged { name, value, .. } => {
            let verb = if value.is_some() { "set" } else { "removed" };
            return format!("{name} {verb} in {count} places");
        }
        EventKind::Group(name, _) => return format!("Group {name} changed {count} times"),
        _ => return format!("{event}, and {} more like it", count - 1),
    };
    format!("{} {verb}", counted(count, noun))
}

fn is_internal(event: &Event) -> bool {
    matches!(&event.kind, EventKind::Partition(name, _) if name.topic.starts_with(INTERNAL))
}

fn capitalised(mut text: String) -> String {
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

#[cfg(test)]
mod tests {
    use kdrill::{Batch, Start};

    /// The rows of each story after `script`, without their times and folded parts.
    fn told(start: Start, script: &str) -> Vec<Vec<String>> {
        let mut batch = Batch::new(&start).unwrap();
        assert_eq!(batch.run(script).status, 0);
        let html = super::view(&batch.cluster(), false).0;
        let text = |row: &str| {
            let tags = row.split_once("</svg>").unwrap().1.split(['<', '>']);
            tags.step_by(2).find(|text| !text.is_empty()).unwrap().to_owned()
        };
        let rows = |story: &str| story.split("<time>").skip(1).map(text).collect();
        html.split("<li ").skip(1).map(rows).collect()
    }

    #[test]
    fn a_crash_comes_before_its_effects_which_are_folded() {
        let stories = told(Start::cluster("playground"), "lab kill broker-3; sleep 20");
        assert_eq!(
            stories[0][..2],
            ["Broker 3 crashed", "Broker 3 was fenced: its session expired"]
        );
        assert!(stories[0].len() <= 5, "{stories:?}");
        assert!(stories[0].iter().any(|row| row.ends_with(" ISRs shrank")), "{stories:?}");
    }

    #[test]
    fn a_crash_is_still_found_under_thousands_of_effects() {
        let create = "kafka-topics --create --topic wide --partitions 3000 --replication-factor 4";
        let stories = told(Start::cluster("bare"), &format!("{create}; lab kill 3; sleep 20"));
        assert_eq!(stories[0][0], "Broker 3 crashed");
        assert!(stories[0].contains(&"3000 ISRs shrank".into()), "{stories:?}");
    }

    #[test]
    fn two_brokers_that_die_together_have_a_story_each() {
        let script = "lab kill broker-3; lab kill broker-6; sleep 20; lab start broker-3; sleep 90";
        let stories = told(Start::cluster("playground"), script);
        let causes = stories.iter().map(|rows| rows[0].as_str());
        let causes: Vec<_> = causes.filter(|cause| !cause.contains("network")).take(4).collect();
        assert_eq!(
            causes,
            ["Broker 3 caught up", "Broker 3 is starting", "Broker 6 crashed", "Broker 3 crashed"]
        );
    }

    #[test]
    fn a_move_comes_before_its_throttle() {
        let plan =
            r#"{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[4,2,3]}]}"#;
        let script = format!(
            "kafka-reassign-partitions --execute --throttle 9 --reassignment-json '{plan}'"
        );
        let stories = told(Start::cluster("playground"), &script);
        assert_eq!(stories[0][0], "orders-0: began moving to 4,2,3");
        assert!(stories[0].contains(&"leader.replication.throttled.rate set in 4 places".into()));
    }

    #[test]
    fn a_full_disk_comes_before_the_crash_that_it_causes() {
        let stories = told(Start::scenario("disk-filling"), "sleep 3600");
        assert!(stories[0][0].ends_with("offline: the disk is full"), "{stories:?}");
        assert!(stories[0][1].starts_with("Broker 1 crashed"), "{stories:?}");
    }
}
