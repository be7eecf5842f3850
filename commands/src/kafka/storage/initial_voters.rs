//! The value of `--initial-controllers` (Kafka's `DynamicVoters`).

use kdrill_sim::{Address, BrokerId, Listener, Voter};

use crate::kafka::java::{Exception, duplicates, parse_number, parse_uuid};

/// The voters, sorted by id, each with a listener of this name.
pub(super) fn parse(list: &str, listener: &str) -> Result<Vec<Voter>, Exception> {
    let items = list.trim().split(',').filter(|item| !item.is_empty());
    let mut voters =
        items.map(|item| voter(item.trim(), listener)).collect::<Result<Vec<_>, _>>()?;
    if voters.is_empty() {
        return Err(Exception::illegal_argument("No voters given."));
    } else if let Some(id) = duplicates(voters.iter().map(|voter| voter.id)).first() {
        return Err(Exception::illegal_argument(format!(
            "Node id {id} was specified more than once."
        )));
    }
    voters.sort_by_key(|voter| voter.id);
    Ok(voters)
}

/// Reads `id@host:port:directory-id`.
fn voter(text: &str, listener: &str) -> Result<Voter, Exception> {
    let wrong = |what: &str| Exception::illegal_argument(format!("{what} dynamic voter string."));
    let (id, rest) = text.split_once('@').ok_or_else(|| wrong("No @ found in"))?;
    if id.is_empty() {
        return Err(wrong("Invalid @ at beginning of"));
    }
    let id = BrokerId(
        parse_number(id).map_err(|cause| wrong("Failed to parse node id in").caused_by(cause))?,
    );
    if id.0 < 0 {
        return Err(wrong(&format!("Invalid negative node id {id} in")));
    }
    let (host, rest) = split_host(rest).map_err(Exception::illegal_argument)?;
    let (port, directory) = rest
        .split_once(':')
        .ok_or_else(|| Exception::illegal_argument("No colon following port could be found."))?;
    let port: i32 =
        parse_number(port).map_err(|cause| wrong("Failed to parse port in").caused_by(cause))?;
    let port = port.try_into().map_err(|_| wrong(&format!("Invalid port {port} in")))?;
    let directory_id = parse_uuid(directory)
        .map_err(|cause| wrong("Failed to parse directory ID in").caused_by(cause))?;
    Ok(Voter::new(id, Some(directory_id), Listener::new(listener, Address::new(host, port))))
}

/// The host, which may be in brackets, and what follows its colon.
fn split_host(text: &str) -> Result<(&str, &str), &'static str> {
    let Some(bracketed) = text.strip_prefix('[') else {
        let problem = if text.is_empty() {
            "No hostname found after node id."
        } else {
            "No colon following hostname could be found."
        };
        return text.split_once(':').ok_or(problem);
    };
    let (host, rest) = bracketed
        .split_once(']')
        .ok_or("Hostname began with left bracket, but no right bracket was found.")?;
    Ok((host, rest.strip_prefix(':').ok_or("Port section must start with a colon.")?))
}
