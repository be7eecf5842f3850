//! The options of `kafka-reassign-partitions`, and which action takes which.

use crate::kafka::args::ValueType::Long;
use crate::kafka::args::{
    Args, BOOTSTRAP_CONTROLLER, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, Support, jopt,
};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::jvm::Jvm;

pub(super) const PLAN_FILE: &str = "reassignment-json-file";
const INLINE_PLAN: &str = "reassignment-json";

pub(super) const OPTIONS: &[Opt] = &[
    BOOTSTRAP_SERVER.value_optional(),
    BOOTSTRAP_CONTROLLER.value_optional(),
    COMMAND_CONFIG,
    Opt::flag("generate", "Propose a plan, placing every partition afresh. Moves nothing."),
    Opt::flag("execute", "Start the moves of a plan, and print a plan that undoes them."),
    Opt::flag("verify", "Report on a plan. Once nothing is moving, also remove the throttles."),
    Opt::flag("cancel", "Stop the moves of a plan, and remove the throttles."),
    Opt::flag("list", "Print the moves in flight."),
    Opt::text(
        PLAN_FILE,
        "file",
        "The plan: {\"version\":1, \"partitions\":[{\"topic\":\"orders\", \"partition\":0, \
         \"replicas\":[4,2,3]}]}. An entry may add \"log_dirs\", with a path or \"any\" for each replica.",
    ),
    Opt::text(INLINE_PLAN, "json", "The plan itself, in place of a file.")
        .support(Support::Convenience),
    Opt::text(
        "topics-to-move-json-file",
        "file",
        "What to generate a plan for: {\"version\":1, \"topics\":[{\"topic\":\"orders\"}]}.",
    ),
    Opt::text("broker-list", "1,2,3", "The brokers that a generated plan may use."),
    Opt::flag("disable-rack-aware", "Ignore racks when generating."),
    Opt::text(
        "throttle",
        "bytes/s",
        "Limit each broker's copying to other brokers, and from them.",
    )
    .of(Long)
    .or("-1"),
    Opt::text(
        "replica-alter-log-dirs-throttle",
        "bytes/s",
        "Limit copying between a broker's disks.",
    )
    .of(Long)
    .or("-1"),
    Opt::text("timeout", "ms", "How long to keep trying to start moves between disks.")
        .of(Long)
        .or("10000"),
    Opt::flag(
        "additional",
        "Execute even though moves are in flight, as when changing their throttle.",
    ),
    Opt::flag("preserve-throttles", "Leave the throttles in place after verifying or cancelling."),
    Opt::flag(
        "disallow-replication-factor-change",
        "Refuse entries that change the number of replicas.",
    ),
];

struct Action {
    name: &'static str,
    needs: &'static [&'static str],
    takes: &'static [&'static str],
}

const ACTIONS: [Action; 5] = [
    Action {
        name: "generate",
        needs: &["topics-to-move-json-file", "broker-list"],
        takes: &["disable-rack-aware"],
    },
    Action {
        name: "execute",
        needs: &[PLAN_FILE],
        takes: &[
            "additional",
            "throttle",
            "replica-alter-log-dirs-throttle",
            "timeout",
            "disallow-replication-factor-change",
        ],
    },
    Action { name: "verify", needs: &[PLAN_FILE], takes: &["preserve-throttles"] },
    Action {
        name: "cancel",
        needs: &[PLAN_FILE],
        takes: &["preserve-throttles", "timeout", BOOTSTRAP_CONTROLLER.name],
    },
    Action { name: "list", needs: &[], takes: &[BOOTSTRAP_CONTROLLER.name] },
];

/// Returns the name of the action, and the options.
pub(super) fn parse(jvm: &Jvm) -> Outcome<(&'static str, Args)> {
    let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
    let args = jopt::parse(jvm, "This tool helps to move topic partitions between replicas.")?;
    let [action] = ACTIONS.iter().filter(|action| args.has(action.name)).collect::<Vec<_>>()[..]
    else {
        return usage(
            "Command must include exactly one action: --generate, --execute, --verify, --cancel, --list",
        );
    };
    match args.among(&[BOOTSTRAP_SERVER.name, BOOTSTRAP_CONTROLLER.name]).len() {
        0 => return usage("Please specify either --bootstrap-server or --bootstrap-controller"),
        1 => {}
        _ => {
            return usage(
                "Please don't specify both --bootstrap-server and --bootstrap-controller",
            );
        }
    }
    args.forbid(INLINE_PLAN, &[PLAN_FILE])?;
    let needs = match action.needs {
        [PLAN_FILE] if args.has(INLINE_PLAN) => &[INLINE_PLAN],
        needs => needs,
    };
    args.require(needs)?;
    let allowed =
        [&[action.name, BOOTSTRAP_SERVER.name, COMMAND_CONFIG.name], needs, action.takes].concat();
    if let Some(name) = args.names().find(|name| !allowed.contains(name)) {
        return usage(&format!(
            "Option \"[{name}]\" can't be used with action \"[{}]\"",
            action.name
        ));
    }
    Ok((action.name, args))
}
