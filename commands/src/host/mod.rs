//! The machines: reaching them, their services, and what is on their disks.

mod copy;
mod df;
mod disk;
mod docker;
mod help;
mod identity;
mod journalctl;
mod kubectl;
mod machine;
mod nc;
mod scp;
mod server;
mod service;
mod ssh;
mod sudo;
mod systemctl;

use kdrill_shell::fs::{HOME, Image};
use kdrill_sim::Cluster;

pub(crate) use self::machine::Change;
use crate::tool::Tool;
use crate::{Command, World};

/// The host that has the tools but no broker.
pub const ADMIN_HOST: &str = "admin";
pub(crate) const KAFKA_HOME: &str = "/opt/kafka";

const TOOLS: &[Tool] = &[
    df::TOOL,
    docker::TOOL,
    docker::TOOL.alias("docker-compose"),
    help::TOOL,
    help::TOOL.alias("man"),
    identity::HOSTNAME,
    identity::ID,
    identity::UNAME,
    identity::WHOAMI,
    journalctl::TOOL,
    kubectl::TOOL,
    nc::TOOL,
    scp::TOOL,
    ssh::TOOL,
    sudo::NOHUP,
    sudo::TOOL,
    systemctl::SERVICE,
    systemctl::TOOL,
];

pub(crate) fn commands() -> Vec<Command> {
    TOOLS.iter().map(Tool::command).collect()
}

/// The scripts in Kafka's `bin` that act on the machine, not on the cluster.
pub(crate) fn server_scripts() -> Vec<Command> {
    const SCRIPTS: &[Tool] = &[server::START, server::STOP];
    SCRIPTS.iter().map(Tool::command).collect()
}

/// Where a login on `host` lands, or `None` if there is no such host.
pub fn login_directory(cluster: &Cluster, host: &str) -> Option<String> {
    match cluster.broker_at(host) {
        Some(broker) => broker.log_dirs().next().map(|dir| dir.path().to_owned()),
        None => (host == ADMIN_HOST).then(|| HOME.to_owned()),
    }
}

pub(crate) fn host_names(cluster: &Cluster) -> impl Iterator<Item = &str> {
    [ADMIN_HOST].into_iter().chain(cluster.brokers().map(|broker| broker.host()))
}

pub(crate) fn install(world: &World, host: &str, image: &mut Image) {
    image.file("/etc/hostname", &format!("{host}\n"));
    if let Some(broker) = world.cluster().borrow().broker_at(host) {
        disk::install(broker, image);
    }
}
