//! `sudo` and `nohup`, which run a program much as it would run anyway.

use crate::tool::{Call, Order, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("sudo", "Run a program as another user", |call| Box::pin(sudo(call)))
        .usage("[OPTION]... [NAME=VALUE]... COMMAND [ARGUMENT]...")
        .options("u|user= i|login s|shell n|non-interactive E|preserve-env H|set-home v|validate")
        .order(Order::OptionsFirst);

pub(super) const NOHUP: Tool =
    Tool::new("nohup", "Run a program that outlives the terminal", |call| Box::pin(nohup(call)))
        .usage("COMMAND [ARGUMENT]...")
        .order(Order::OptionsFirst)
        .error_status(125);

/// Permissions are not enforced, so all that changes is the user's name.
async fn sudo(call: &Call) -> Outcome {
    let settings: Vec<_> = call.operands().iter().map_while(|word| word.split_once('=')).collect();
    let words = match &call.operands()[settings.len()..] {
        [] if call.has(opt!("v")) => return Ok(()),
        [] if !call.has(opt!("i")) && !call.has(opt!("s")) => {
            return Err(call.misuse("missing command"));
        }
        [] => &["bash".to_owned()][..],
        [su, ..] if su == "su" && !call.args().contains(&"-c".to_owned()) => {
            &["bash".to_owned()][..]
        }
        words => words,
    };
    let mut launch = call.command(words);
    if !call.has(opt!("E")) {
        launch = launch.on_host(call.host(), call.cwd());
    }
    let user = call.value(opt!("u")).unwrap_or("root");
    for (name, value) in
        [("USER", user), ("LOGNAME", user), ("SUDO_USER", super::identity::user(call))]
            .into_iter()
            .chain(settings)
    {
        launch = launch.env(name, value);
    }
    let status = launch.run().await.map_err(|_| format!("{}: command not found", words[0]))?;
    call.exit_with(status);
    Ok(())
}

async fn nohup(call: &Call) -> Outcome {
    let words = call.required_operands()?;
    let mut launch = call.command(words);
    if call.stdout().is_terminal() {
        let file = call.append("nohup.out")?;
        call.warn("ignoring input and appending output to 'nohup.out'").await;
        let errors = if call.stderr().is_terminal() { file.clone() } else { call.stderr() };
        launch = launch.stdin(call.stream_of([])).stdout(file).stderr(errors);
    }
    call.hand_over(&words[0], launch).await
}
