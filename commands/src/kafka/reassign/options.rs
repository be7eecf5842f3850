//! The options of `kafka-reassign-partitions`, and which action takes which.

use crate::kafka::args::ValueType::Long;
use crate::kafka::args::{
    Args, BOOTSTRAP_CONTROLLER, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, Support, jopt,
};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::jvm::Jvm;

pub(super) const GENERATE: &Opt =
    &Opt::flag("generate", "Propose a plan, placing every partition afresh. Moves nothing.");
pub(super) const EXECUTE: &Opt =
    &Opt::flag("execute", "Start the moves of a plan, and print a plan that undoes them.");
pub(super) const VERIFY: &Opt =
    &Opt::flag("verify", "Report on a plan. Once nothing is moving, also remove the throttles.");
pub(super) const CANCEL: &Opt =
    &Opt::flag("cancel", "Stop the moves of a plan, and remove the throttles.");
const LIST: &Opt = &Opt::flag("list", "Print the moves in flight.");
pub(super) const REASSIGNMENT_JSON_FILE: &Opt = &Opt::text(
    "reassignment-json-file",
    "file",
    "The plan: {\"version\":1, \"partitions\":[{\"topic\":\"orders\", \"partition\":0, \
     \"replicas\":[4,2,3]}]}. An entry may add \"log_dirs\", with a path or \"any\" for each replica.",
);
pub(super) const REASSIGNMENT_JSON: &Opt =
    &Opt::text("reassignment-json", "json", "The plan itself, in place of a file.")
        .support(Support::Convenience);
pub(super) const TOPICS_TO_MOVE_JSON_FILE: &Opt = &Opt::text(
    "topics-to-move-json-file",
    "file",
    "What to generate a plan for: {\"version\":1, \"topics\":[{\"topic\":\"orders\"}]}.",
);
pub(super) const BROKER_LIST: &Opt =
    &Opt::text("broker-list", "1,2,3", "The brokers that a generated plan may use.");
pub(super) const DISABLE_RACK_AWARE: &Opt =
    &Opt::flag("disable-rack-aware", "Ignore racks when generating.");
pub(super) const THROTTLE: &Opt = &Opt::text(
    "throttle",
    "bytes/s",
    "Limit each broker's copying to other brokers, and from them.",
)
.of(Long)
.or("-1");
pub(super) const REPLICA_ALTER_LOG_DIRS_THROTTLE: &Opt = &Opt::text(
    "replica-alter-log-dirs-throttle",
    "bytes/s",
    "Limit copying between a broker's disks.",
)
.of(Long)
.or("-1");
pub(super) const TIMEOUT: &Opt =
    &Opt::text("timeout", "ms", "How long to keep trying to start moves between disks.")
        .of(Long)
        .or("10000");
pub(super) const ADDITIONAL: &Opt = &Opt::flag(
    "additional",
    "Execute even though moves are in flight, as when changing their throttle.",
);
pub(super) const PRESERVE_THROTTLES: &Opt =
    &Opt::flag("preserve-throttles", "Leave the throttles in place after verifying or cancelling.");
pub(super) const DISALLOW_REPLICATION_FACTOR_CHANGE: &Opt = &Opt::flag(
    "disallow-replication-factor-change",
    "Refuse entries that change the number of replicas.",
);

pub(super) const OPTIONS: &[&Opt] = &[
    &BOOTSTRAP_SERVER.value_optional(),
    &BOOTSTRAP_CONTROLLER.value_optional(),
    COMMAND_CONFIG,
    GENERATE,
    EXECUTE,
    VERIFY,
    CANCEL,
    LIST,
    REASSIGNMENT_JSON_FILE,
    REASSIGNMENT_JSON,
    TOPICS_TO_MOVE_JSON_FILE,
    BROKER_LIST,
    DISABLE_RACK_AWARE,
    THROTTLE,
    REPLICA_ALTER_LOG_DIRS_THROTTLE,
    TIMEOUT,
    ADDITIONAL,
    PRESERVE_THROTTLES,
    DISALLOW_REPLICATION_FACTOR_CHANGE,
];

struct Action {
    option: &'static Opt,
    needs: &'static [&'static Opt],
    takes: &'static [&'static Opt],
}

const ACTIONS: [Action; 5] = [
    Action {
        option: GENERATE,
        needs: &[TOPICS_TO_MOVE_JSON_FILE, BROKER_LIST],
        takes: &[DISABLE_RACK_AWARE],
    },
    Action {
        option: EXECUTE,
        needs: &[REASSIGNMENT_JSON_FILE],
        takes: &[
            ADDITIONAL,
            THROTTLE,
            REPLICA_ALTER_LOG_DIRS_THROTTLE,
            TIMEOUT,
            DISALLOW_REPLICATION_FACTOR_CHANGE,
        ],
    },
    Action { option: VERIFY, needs: &[REASSIGNMENT_JSON_FILE], takes: &[PRESERVE_THROTTLES] },
    Action {
        option: CANCEL,
        needs: &[REASSIGNMENT_JSON_FILE],
        takes: &[PRESERVE_THROTTLES, TIMEOUT, BOOTSTRAP_CONTROLLER],
    },
    Action { option: LIST, needs: &[], takes: &[BOOTSTRAP_CONTROLLER] },
];

/// Returns the option that names the action, and all the options.
pub(super) fn parse(jvm: &Jvm) -> Outcome<(&'static Opt, Args)> {
    let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
    let args = jopt::parse(jvm, "This tool helps to move topic partitions between replicas.")?;
    let [action] = ACTIONS.iter().filter(|action| args.has(action.option)).collect::<Vec<_>>()[..]
    else {
        return usage(
            "Command must include exactly one action: --generate, --execute, --verify, --cancel, --list",
        );
    };
    match args.among(&[BOOTSTRAP_SERVER, BOOTSTRAP_CONTROLLER]).len() {
        0 => return usage("Please specify either --bootstrap-server or --bootstrap-controller"),
        1 => {}
        _ => {
            return usage(
                "Please don't specify both --bootstrap-server and --bootstrap-controller",
            );
        }
    }
    args.forbid(REASSIGNMENT_JSON, &[REASSIGNMENT_JSON_FILE])?;
    let needs = match action.needs {
        [it] if *it == REASSIGNMENT_JSON_FILE && args.has(REASSIGNMENT_JSON) => {
            &[REASSIGNMENT_JSON]
        }
        needs => needs,
    };
    args.require(needs)?;
    let allowed =
        [&[action.option, BOOTSTRAP_SERVER, COMMAND_CONFIG], needs, action.takes].concat();
    if let Some(option) = args.options().find(|option| !allowed.contains(option)) {
        return usage(&format!(
            "Option \"[{option}]\" can't be used with action \"[{}]\"",
            action.option
        ));
    }
    Ok((action.option, args))
}
