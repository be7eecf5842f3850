//! What a command reaches when it opens a connection.

use kdrill_sim::spec::{CONTROLLER_PORT, PORT};
use kdrill_sim::{Address, Cluster, ConnectError, Endpoint, Roles};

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

/// Guides are written for one machine. Outside strict mode, a host that has no broker therefore
/// passes the usual port on to one that answers, and likewise a host that has no controller.
pub(crate) fn stand_in(cx: &Context, host: &str, port: u16) -> Option<Address> {
    if cx.is_strict() || !LOOPBACK.contains(&host) {
        return None;
    }
    let cluster = cx.cluster();
    let roles = cluster.machine_at(cx.host()).map(|node| node.roles());
    let candidates = match port {
        PORT if !roles.is_some_and(Roles::has_broker) => broker_addresses(&cluster),
        CONTROLLER_PORT if !roles.is_some_and(Roles::has_controller) => {
            controller_addresses(&cluster)
        }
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
