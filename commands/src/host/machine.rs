//! What can be done to a broker's process and disk, by `lab` or by a service manager.

use std::time::Duration;

use kdrill_sim::{BrokerId, Cluster, Process};

use crate::{Context, Failure};

/// How often a stop looks whether the process has ended.
const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Stop,
    Kill,
    Start,
    Wipe,
    Pause,
    Resume,
}

impl Change {
    pub(super) const RESTART: &[Self] = &[Self::Stop, Self::Start];

    pub(super) fn of_signal(signal: &str) -> Result<Self, Failure> {
        match signal.trim_start_matches("SIG") {
            "TERM" | "15" | "INT" | "2" => Ok(Self::Stop),
            "KILL" | "9" => Ok(Self::Kill),
            "STOP" | "19" => Ok(Self::Pause),
            "CONT" | "18" => Ok(Self::Resume),
            _ => Err(Failure::new(format!("the signal {signal} is not supported"))),
        }
    }

    /// On each host in turn. A broker's id serves as its host.
    pub(crate) async fn make(self, cx: &Context, hosts: &[&str]) -> Result<(), Failure> {
        let ids: Vec<_> =
            hosts.iter().map(|host| find(&cx.cluster(), host)).collect::<Result<_, _>>()?;
        let change = match self {
            Self::Stop => Cluster::stop,
            Self::Kill => Cluster::kill,
            Self::Start => Cluster::start,
            Self::Wipe => Cluster::wipe,
            Self::Pause => Cluster::pause,
            Self::Resume => Cluster::resume,
        };
        for id in ids {
            change(&mut cx.cluster_mut(), id).map_err(Failure::new)?;
            while self == Self::Stop
                && cx.cluster().broker(id).is_some_and(|it| it.process() == Process::Stopping)
            {
                cx.sleep(POLL).await;
            }
        }
        Ok(())
    }
}

fn find(cluster: &Cluster, host: &str) -> Result<BrokerId, Failure> {
    let broker = cluster.broker_at(host).or_else(|| cluster.broker(host.parse().ok()?));
    let unknown = || Failure::new(format!("no broker runs on '{host}'; `lab ps` lists the hosts"));
    broker.map(|broker| broker.id()).ok_or_else(unknown)
}
