//! What a command reaches when it opens a connection.

use kdrill_sim::spec::{CONTROLLER_PORT, PORT};
use kdrill_sim::{Address, Cluster, ConnectError, Endpoint};

use crate::{ADMIN_HOST, Context};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

pub(crate) fn dial(cx: &Context, host: &str, port: u16) -> Result<Endpoint, ConnectError> {
    let cluster = cx.cluster();
    if let Some(address) = stand_in(cx, host, port) {
        return cluster.connect(&address.host, address.port);
    } else if !LOOPBACK.contains(&host) && host != cx.host() {
        return cluster.connect(host, port);
    }
    // A host always finds itself, even one that runs no broker.
    cluster.connect(cx.host(), port).map_err(|error| match error {
        ConnectError::UnknownHost => ConnectError::Refused,
        other => other,
    })
}

/// Guides are written for one machine. Outside strict mode, the operator's host therefore passes
/// Kafka's two usual ports on to a node that answers.
pub(crate) fn stand_in(cx: &Context, host: &str, port: u16) -> Option<Address> {
    let cluster = cx.cluster();
    if cx.is_strict()
        || cx.host() != ADMIN_HOST
        || !LOOPBACK.contains(&host)
        || cluster.machine_at(ADMIN_HOST).is_some()
    {
        return None;
    }
    let candidates = match port {
        PORT => broker_addresses(&cluster),
        CONTROLLER_PORT => controller_addresses(&cluster),
        _ => return None,
    };
    candidates.into_iter().find(|address| answers(&cluster, address))
}

fn answers(cluster: &Cluster, address: &Address) -> bool {
    let host = if address.is_local() { ADMIN_HOST } else { &address.host };
    cluster.connect(host, address.port).is_ok()
}

pub(crate) fn broker_addresses(cluster: &Cluster) -> Vec<Address> {
    cluster.brokers().filter_map(|broker| broker.advertised_address()).collect()
}

pub(crate) fn controller_addresses(cluster: &Cluster) -> Vec<Address> {
    cluster
        .controllers()
        .filter_map(|it| Some(it.config().controller_listener()?.address))
        .collect()
}

/// A short bootstrap list that works, as long as any broker does.
pub(crate) fn bootstrap_servers(cluster: &Cluster) -> String {
    let mut addresses = broker_addresses(cluster);
    addresses.sort_by_key(|address| !answers(cluster, address));
    addresses.iter().take(3).map(Address::to_string).collect::<Vec<_>>().join(",")
}
