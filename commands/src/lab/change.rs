//! The verbs of `lab` that change the cluster.

use std::time::Duration;

use kdrill_shell::regex::{Regex, Syntax};
use kdrill_sim::spec::BrokerSpec;
use kdrill_sim::{BrokerId, ByteRate, Cluster, Process};

use crate::{Context, Failure};

/// How often `stop` looks whether the process has ended.
const POLL: Duration = Duration::from_millis(100);

pub(crate) async fn machines(cx: &Context, verb: &str, hosts: &[&str]) -> Result<(), Failure> {
    let ids: Vec<_> =
        hosts.iter().map(|host| find(&cx.cluster(), host)).collect::<Result<_, _>>()?;
    let change = match verb {
        "stop" => Cluster::stop,
        "kill" => Cluster::kill,
        "start" => Cluster::start,
        "rm" => Cluster::wipe,
        "pause" => Cluster::pause,
        _ => Cluster::resume,
    };
    for id in ids {
        change(&mut cx.cluster_mut(), id).map_err(Failure::new)?;
        while verb == "stop"
            && cx.cluster().broker(id).is_some_and(|it| it.process() == Process::Stopping)
        {
            cx.sleep(POLL).await;
        }
    }
    Ok(())
}

pub(super) fn add(cx: &Context, id: &str, [rack]: [Option<&str>; 1]) -> Result<(), Failure> {
    let id =
        id.parse().map_err(|_| Failure::new(format!("'{id}' is not a broker id, such as 7")))?;
    let spec = BrokerSpec { id, rack: rack.map(String::from), ..BrokerSpec::default() };
    cx.cluster_mut().add_broker(&spec).map_err(Failure::new)
}

pub(super) fn load(cx: &Context, pattern: &str, rate: &str) -> Result<(), Failure> {
    let parsed = rate.parse().map(ByteRate).or_else(|_| rate.parse());
    let rate = parsed
        .map_err(|_| Failure::new(format!("'{rate}' is not a rate, such as 2000000 or 2MB/s")))?;
    let regex = Regex::new(pattern, Syntax::Extended)
        .map_err(|why| Failure::new(format!("{pattern}: {why}")))?;
    let mut cluster = cx.cluster_mut();
    let names = cluster.topics().map(|topic| topic.name().to_owned());
    let topics: Vec<_> = names.filter(|name| regex.matches_whole(name)).collect();
    if topics.is_empty() {
        return Err(Failure::new(format!("no topic matches '{pattern}'")));
    }
    topics.iter().try_for_each(|topic| cluster.set_traffic(topic, rate)).map_err(Failure::new)
}

fn find(cluster: &Cluster, host: &str) -> Result<BrokerId, Failure> {
    let broker = cluster.broker_at(host).or_else(|| cluster.broker(host.parse().ok()?));
    let unknown = || Failure::new(format!("no broker runs on '{host}'; `lab ps` lists the hosts"));
    broker.map(|broker| broker.id()).ok_or_else(unknown)
}
