//! `nc -z`, with which scripts wait for a node's port.

use kdrill_sim::ConnectError;

use super::ssh::Remote;
use crate::network::dial;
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
    Remote::find(call, name).ok_or_else(unknown)?;
    // The kernel accepts connections for a frozen process too.
    let is_open =
        port == SSH_PORT || matches!(dial(call, name, port), Ok(_) | Err(ConnectError::Silent));
    if call.has(opt!("v")) && is_open {
        call.eprintln(format!("Connection to {name} {port} port [tcp/*] succeeded!")).await;
    } else if call.has(opt!("v")) {
        call.warn(format!("connect to {name} port {port} (tcp) failed: Connection refused")).await;
    }
    call.answer(is_open);
    Ok(())
}
