//! What `why` advises for moves that lose ground, or that will not end.

use std::time::Duration;

use kdrill_commands::Context;
use kdrill_sim::{ByteRate, Cluster, Forecast, Task};

use super::disks;
use super::trial::{self, Raising, Room};
use crate::words::{clock, span};

/// Cancelling is followed for this long after the time at which the move would fill a disk.
const LOOK_BEYOND: Duration = Duration::from_secs(24 * 3600);
/// Cancelling is not advised if it puts off the first full disk by less.
const WORTHWHILE_DELAY: Duration = Duration::from_secs(3600);

const NO_THROTTLE_HELPS: &str =
    "No throttle that leaves clients their part of the network was seen to end it.";
const MAKE_ROOM: &str = "The cluster needs more room or less data by then.";

/// `needed` is the throttle above which the copies that now lose ground would gain.
pub(super) async fn advice(
    cx: &Context,
    cluster: &Cluster,
    (forecast, is_complete): (&Forecast, bool),
    needed: Option<ByteRate>,
    is_awaited: impl Fn(&Task) -> bool,
) -> Option<String> {
    let has_stalled = trial::leads_to_stall(forecast, is_complete);
    if is_complete && !has_stalled {
        return needed.map(|_| "It will gain once other copies have ended.".to_owned());
    }
    // Copies that gain now may stall once others have ended, and take their part of the throttle.
    let needed = needed.max(trial::binding_throttle(forecast.cluster()));
    // A slow move may also lose a race with the growth of the logs.
    let filled =
        disks::filled_on(forecast.cluster(), cluster).first().copied().filter(|_| has_stalled);
    let needed = needed.or_else(|| filled.and(trial::binding_throttle(cluster)));
    let raising = match needed {
        Some(needed) => trial::higher_throttle(cx, cluster, needed, &is_awaited).await,
        None => Raising::Fails,
    };
    let (subject, (id, at)) = match (raising, filled) {
        (Raising::Ends { rate: ByteRate(rate), after }, _) => {
            return Some(format!(
                "Execute the plan again with `--additional --throttle {rate}`. On a fork, that ends it in {}.",
                span(after)
            ));
        }
        (_, Some(filled)) => ("The move", filled),
        (Raising::Fills(id, at), None) if has_stalled => {
            ("With a higher throttle, the move", (id, at))
        }
        _ => return needed.filter(|_| has_stalled).map(|_| no_known_way()),
    };
    let room = trial::room_after_cancelling(cx, cluster, (id, at + LOOK_BEYOND), is_awaited).await;
    let cancel = format!(
        "{subject} fills a disk of broker {id} at {}. Run `--cancel`: on a fork,",
        clock(at)
    );
    match room {
        Some(Room::Beyond(time)) if time >= at => {
            Some(format!("{cancel} every disk then still has room at {}.", clock(time)))
        }
        Some(Room::Until(next, time)) if time >= at + WORTHWHILE_DELAY => Some(format!(
            "{cancel} the disks then last until {}, when broker {next} fills. {MAKE_ROOM}",
            clock(time)
        )),
        Some(Room::Until(next, time)) => needed.map(|_| {
            format!(
                "{NO_THROTTLE_HELPS} Cancelling would not gain an hour: a disk of broker {next} then fills at {}. {MAKE_ROOM}",
                clock(time)
            )
        }),
        _ => needed.map(|_| no_known_way()),
    }
}

fn no_known_way() -> String {
    format!(
        "{NO_THROTTLE_HELPS} `--cancel` puts the replicas back, and `rehearse` then tells what is \
         in the plan's way."
    )
}
