//! `basename`.

use kdrill_shell::fs::base_name;

use crate::tool::{Call, Order, Outcome, Tool, opt, opts};

pub(super) const TOOL: Tool =
    Tool::new("basename", "Print the last part of a path", |call| Box::pin(run(call)))
        .usage("[OPTION]... NAME [SUFFIX]")
        .options("a|multiple s|suffix=")
        .order(Order::OptionsFirst)
        .lacks("z zero version");

async fn run(call: &Call) -> Outcome {
    let mut names = call.required_operands()?;
    let mut suffix = call.value(opt!("s")).unwrap_or_default();
    if names.len() > 1 && call.last_of(&opts!["a", "s"]).is_none() {
        (names, suffix) = (&names[..1], call.two_operands()?[1]);
    }
    for name in names.iter().map(|name| base_name(name)) {
        call.println(name.strip_suffix(suffix).filter(|it| !it.is_empty()).unwrap_or(name)).await;
    }
    Ok(())
}
