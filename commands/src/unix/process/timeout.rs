//! `timeout`.

use std::time::Duration;

use kdrill_shell::{Child, Signal, Status, either};

use crate::tool::numbers::parse_duration;
use crate::tool::{Call, Order, Outcome, Tool, fail, opt};

pub(super) const TOOL: Tool =
    Tool::new("timeout", "Run a program with a time limit", |call| Box::pin(run(call)))
        .usage("[OPTION]... DURATION COMMAND [ARGUMENT]...")
        .options("s|signal= k|kill-after= preserve-status foreground")
        .order(Order::OptionsFirst)
        .error_status(125)
        .lacks("v verbose version");

const TIMED_OUT: Status = Status(124);

async fn run(call: &Call) -> Outcome {
    let [limit, words @ ..] = call.operands() else { return Err(call.misuse("missing operand")) };
    let program = words.first().ok_or_else(|| call.misuse("missing operand"))?;
    let duration = |text: &str| {
        parse_duration(text).ok_or_else(|| call.misuse(format!("invalid time interval ‘{text}’")))
    };
    let (limit, grace) = (duration(limit)?, duration(call.value(opt!("k")).unwrap_or("0"))?);
    let name = call.value(opt!("s")).unwrap_or("TERM");
    let signal =
        Signal::parse(name).ok_or_else(|| call.misuse(format!("{name}: invalid signal")))?;
    let child = call.command(words).spawn().map_err(|error| {
        fail(error.status().0, format!("failed to run command ‘{program}’: {error}"))
    })?;
    let late = signal_after(call, &child, limit, signal).await;
    signal_after(call, &child, grace, Signal::Kill).await;
    let status = child.wait().await;
    let keeps_status =
        !late || call.has(opt!("preserve-status")) || status == Signal::Kill.status();
    call.exit_with(if keeps_status { status } else { TIMED_OUT });
    Ok(())
}

/// Signals the child unless it ends within `limit`, and tells whether it did. Zero is no limit.
async fn signal_after(call: &Call, child: &Child, limit: Duration, signal: Signal) -> bool {
    let late = !limit.is_zero() && either(child.wait(), call.sleep(limit)).await.is_err();
    if late {
        call.signal(child, signal);
    }
    late
}
