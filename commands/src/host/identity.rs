//! Who and where one is: `hostname`, `whoami`, `id` and `uname`.

use kdrill_shell::fs::USER;

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const HOSTNAME: Tool =
    Tool::new("hostname", "Print the host's name", |call| Box::pin(hostname(call)))
        .usage("[OPTION]")
        .options("f|fqdn s|short");

pub(super) const WHOAMI: Tool =
    Tool::new("whoami", "Print the user's name", |call| Box::pin(whoami(call))).usage("");

pub(super) const ID: Tool = Tool::new("id", "Print the user's ids", |call| Box::pin(id(call)))
    .usage("[OPTION]...")
    .options("u|user g|group n|name");

pub(super) const UNAME: Tool =
    Tool::new("uname", "Print the kind of system", |call| Box::pin(uname(call)))
        .usage("[OPTION]...")
        .options("a|all s|kernel-name n|nodename m|machine o|operating-system");

pub(super) fn user(call: &Call) -> &str {
    call.env().get("USER").map_or(USER, String::as_str)
}

async fn answer(call: &Call, line: &str) -> Outcome {
    if let Some(extra) = call.operands().first() {
        return Err(call.misuse(format!("extra operand ‘{extra}’")));
    }
    call.println(line).await;
    Ok(())
}

async fn hostname(call: &Call) -> Outcome {
    let short = call.host().split('.').next().filter(|_| call.has(opt!("s" in HOSTNAME)));
    answer(call, short.unwrap_or(call.host())).await
}

async fn whoami(call: &Call) -> Outcome {
    answer(call, user(call)).await
}

async fn id(call: &Call) -> Outcome {
    let name = user(call);
    let number = if name == "root" { "0" } else { "1000" };
    let whole = ["uid", "gid", "groups"].map(|kind| format!("{kind}={number}({name})")).join(" ");
    let part = if call.has(opt!("n" in ID)) { name } else { number };
    answer(call, if call.has(opt!("u" in ID)) || call.has(opt!("g" in ID)) { part } else { &whole })
        .await
}

async fn uname(call: &Call) -> Outcome {
    let facts = [
        (opt!("s" in UNAME), "Linux"),
        (opt!("n" in UNAME), call.host()),
        (opt!("m" in UNAME), "x86_64"),
        (opt!("o" in UNAME), "GNU/Linux"),
    ];
    let asked: Vec<_> = facts
        .iter()
        .filter(|it| call.has(it.0) || call.has(opt!("a" in UNAME)))
        .map(|it| it.1)
        .collect();
    answer(call, &if asked.is_empty() { "Linux".to_owned() } else { asked.join(" ") }).await
}
