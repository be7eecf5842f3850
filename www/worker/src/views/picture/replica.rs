//! How one replica is shown: by shape and words as well as by colour.

use kdrill_sim::{PartitionView, ReplicaStatus, ReplicaView};
use maud::{Markup, html};

use crate::views::icons::Icon;
use crate::views::words::{percent, share};

/// A status's class, icon and name.
fn look(status: ReplicaStatus) -> (&'static str, Icon, &'static str) {
    match status {
        ReplicaStatus::Leader => ("leader", Icon::Star, "leader"),
        ReplicaStatus::InSync => ("in-sync", Icon::Check, "in sync"),
        ReplicaStatus::CatchingUp => ("catching-up", Icon::Down, "catching up"),
        ReplicaStatus::Waiting => ("waiting", Icon::Pause, "waiting"),
        ReplicaStatus::Offline => ("offline", Icon::Close, "offline"),
    }
}

/// Whether it is first in the list, yet does not lead.
fn is_passed_over(partition: PartitionView, replica: &ReplicaView) -> bool {
    replica.status == ReplicaStatus::InSync
        && partition.state().replicas.first() == Some(&replica.broker)
}

fn progress(partition: PartitionView, replica: &ReplicaView) -> u64 {
    share(replica.size.0, partition.size().0, 100).min(99)
}

pub(crate) fn words(partition: PartitionView, replica: &ReplicaView) -> String {
    let mut words = look(replica.status).2.to_owned();
    if replica.status == ReplicaStatus::CatchingUp {
        words += &format!(" {}%", progress(partition, replica));
    }
    let extras = [
        (is_passed_over(partition, replica), ", preferred"),
        (replica.adding, ", being added"),
        (replica.removing, ", being removed"),
    ];
    words.extend(extras.into_iter().filter_map(|(applies, text)| applies.then_some(text)));
    words
}

pub(super) fn tile(partition: PartitionView, replica: &ReplicaView) -> Markup {
    let (class, icon, name) = look(replica.status);
    let words = words(partition, replica);
    html! {
        span.replica.(class).removing[replica.removing] role="img" aria-label=(words) title=(words)
            data-broker=(replica.broker) {
            @if replica.status == ReplicaStatus::CatchingUp {
                svg.fill { rect width=(percent(replica.size.0, partition.size().0)) height="100%" {} }
                span.mark { (icon) (progress(partition, replica)) "%" }
            } @else {
                span.mark {
                    (icon) span.word { (name) }
                    @if is_passed_over(partition, replica) { span.preferred { (Icon::Star) } }
                    @if replica.removing { (Icon::Leaving) }
                }
            }
            span.size { (replica.size) }
        }
    }
}

pub(super) fn legend() -> Markup {
    use ReplicaStatus::{CatchingUp, InSync, Leader, Offline, Waiting};
    html! {
        ul.legend aria-label="Legend" {
            @for (class, icon, name) in [Leader, InSync, CatchingUp, Waiting, Offline].map(look) {
                li { span.replica.(class) { (icon) } (name) }
            }
            li { span.replica.in-sync.removing { (Icon::Leaving) } "being removed" }
            li { span.preferred { (Icon::Star) } "preferred" }
            li { span.throttled { (Icon::Gauge) } "throttled" }
        }
    }
}
