//! A thin `kubectl`, for which each host is a pod of the same name, in every namespace.

use kdrill_sim::Process;

use super::service::{Service, container, exec};
use super::ssh::Remote;
use super::{container_names, copy};
use crate::tool::{Call, Outcome, Tool, fail, opt};

pub(super) const TOOL: Tool = Tool::new("kubectl", "Treat the hosts as pods", |call| {
    Box::pin(run(call))
})
.usage("VERB [OPTION]... POD [-- COMMAND...]")
.options(
    "n|namespace= c|container= context= i|stdin t|tty q|quiet f|follow tail= since= no-headers",
)
.verbs("exec cp logs get");

async fn run(call: &Call) -> Outcome {
    let operands = call.required_operands()?;
    match (operands[0].as_str(), &operands[1..]) {
        ("exec", [pod, words @ ..]) if !words.is_empty() => {
            run_in(call, &find(call, pod)?, words).await
        }
        ("exec", _) => Err(call.misuse("you must specify at least one command for the container")),
        ("cp", paths) => copy::between(call, paths, |pod| find(call, pod)).await,
        ("logs", [pod]) => match Service::on(call, &find(call, pod)?.host) {
            Some(service) => service.show_container_log().await,
            None => Ok(()),
        },
        ("get", [kind]) if matches!(&**kind, "pods" | "pod" | "po") => list(call).await,
        _ => Err(format!(
            "'{}' is not supported; there are exec, cp, logs and get pods",
            operands.join(" ")
        )
        .into()),
    }
}

/// Reads `name`, `pod/name` or `namespace/name`.
fn find(call: &Call, pod: &str) -> Outcome<Remote> {
    let name = pod.rsplit('/').next().unwrap_or(pod);
    Ok(container(call, name)
        .ok_or_else(|| format!("Error from server (NotFound): pods \"{name}\" not found"))?)
}

async fn run_in(call: &Call, pod: &Remote, words: &[String]) -> Outcome {
    if Service::on(call, &pod.host).is_some_and(Service::is_down) {
        return Err("error: unable to upgrade connection: container not found (\"kafka\")".into());
    }
    let failure = |error| fail(126, format!("exec: \"{}\": {error}", words[0]));
    let status = exec(call, pod, words, call.has(opt!("i"))).run().await.map_err(failure)?;
    if !status.is_success() {
        call.eprintln(format!("command terminated with exit code {status}")).await;
    }
    call.exit_with(status);
    Ok(())
}

async fn list(call: &Call) -> Outcome {
    let names = container_names(&call.cluster());
    let width = names.iter().map(String::len).max().unwrap_or(0) + 3;
    if !call.has(opt!("no-headers")) {
        call.println(format!("{:width$}READY   STATUS", "NAME")).await;
    }
    for name in &names {
        let (ready, status) = match Service::on(call, name).map(|service| service.state().0) {
            None | Some(Process::Running) => (1, "Running"),
            Some(Process::Starting | Process::Paused) => (0, "Running"),
            Some(Process::Stopping) => (1, "Terminating"),
            Some(Process::Stopped) => (0, "Completed"),
            Some(Process::Crashed) => (0, "Error"),
        };
        call.println(format!("{name:width$}{ready}/1     {status}")).await;
    }
    Ok(())
}
