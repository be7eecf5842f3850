//! `nc -z`, with which scripts wait for a broker's port.

use kdrill_sim::Process;
use kdrill_sim::spec::PORT;

use super::service::Service;
use super::ssh::Remote;
use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("nc", "Tell whether a port is open", |call| Box::pin(run(call)))
        .usage("-z [OPTION]... HOST PORT")
        .options("z v w=");

const SSH_PORT: u16 = 22;

async fn run(call: &Call) -> Outcome {
    if !call.has(opt!("z")) {
        return Err("only -z is supported".into());
    }
    let [name, port] = call.two_operands()?;
    let port: u16 = port.parse().map_err(|_| format!("port number invalid: {port}"))?;
    let unknown =
        || format!("getaddrinfo for host \"{name}\" port {port}: Name or service not known");
    let host = Remote::find(call, name).ok_or_else(unknown)?.host;
    // The kernel accepts connections for a frozen process too.
    let listens = |it: Service<'_>| {
        matches!(it.state().0, Process::Running | Process::Stopping | Process::Paused)
    };
    let is_open =
        port == SSH_PORT || (port == PORT && Service::on(call, &host).is_some_and(listens));
    if call.has(opt!("v")) && is_open {
        call.eprintln(format!("Connection to {name} {port} port [tcp/*] succeeded!")).await;
    } else if call.has(opt!("v")) {
        call.warn(format!("connect to {name} port {port} (tcp) failed: Connection refused")).await;
    }
    call.answer(is_open);
    Ok(())
}
