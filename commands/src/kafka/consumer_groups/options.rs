//! The options of `kafka-consumer-groups`, and which of them go together.

use crate::kafka::args::ValueType::Long;
use crate::kafka::args::{Args, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, jopt};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::{Exception, listed};
use crate::kafka::jvm::Jvm;

pub(super) const OPTIONS: &[Opt] = &[
    BOOTSTRAP_SERVER,
    COMMAND_CONFIG,
    Opt::text("timeout", "ms", "How long to wait for each answer.").of(Long).or("30000"),
    Opt::flag("list", "Print the names of groups."),
    Opt::flag("describe", "Print groups' offsets and lag, members or state."),
    Opt::flag("delete", "Remove groups that have no members."),
    Opt::flag("reset-offsets", "Move the offsets of groups that have no members."),
    Opt::flag("delete-offsets", "Forget one group's offsets in some topics."),
    Opt::text("validate-regex", "pattern", "Only check a subscription pattern."),
    Opt::text("group", "id", "A group to act on. May be repeated."),
    Opt::flag("all-groups", "Act on every group."),
    Opt::text("topic", "name:0,1", "A topic, or some of its partitions. May be repeated."),
    Opt::flag("all-topics", "Reset wherever the group has an offset."),
    Opt::flag("offsets", "Describe offsets and lag, which is the default."),
    Opt::flag("members", "Describe the members."),
    Opt::text(
        "state",
        "states",
        "Describe the state, or list with it; a list may be limited to some.",
    )
    .value_optional(),
    Opt::text("type", "types", "List with each group's protocol, or only those given.")
        .value_optional(),
    Opt::flag("verbose", "Describe with more columns."),
    Opt::flag("dry-run", "Only print the new offsets, as happens without --execute."),
    Opt::flag("execute", "Store the new offsets."),
    Opt::flag("export", "Print the new offsets as CSV, for --from-file."),
    Opt::flag("to-earliest", "Reset to the oldest record."),
    Opt::flag("to-latest", "Reset to the end."),
    Opt::flag("to-current", "Reset to where the group is."),
    Opt::text("to-offset", "offset", "Reset to this offset.").of(Long),
    Opt::text("shift-by", "count", "Reset so many records on or, if negative, back.").of(Long),
    Opt::text("to-datetime", "time", "Reset to a time such as 2026-01-05T09:00:00.000."),
    Opt::text("by-duration", "duration", "Reset to some time ago, such as PT1H30M."),
    Opt::text("from-file", "file", "Reset to the offsets in a CSV file."),
];

const ACTIONS: [&str; 6] =
    ["list", "describe", "delete", "reset-offsets", "delete-offsets", "validate-regex"];
pub(super) const RESET_TARGETS: [&str; 8] = [
    "to-offset",
    "to-datetime",
    "by-duration",
    "to-earliest",
    "to-latest",
    "to-current",
    "shift-by",
    "from-file",
];

fn refuse_if(applies: bool, message: &str) -> Outcome {
    if applies { Err(Failure::Usage(message.to_owned())) } else { Ok(()) }
}

/// Returns the name of the action, and the options.
pub(super) fn parse(jvm: &Jvm) -> Outcome<(&'static str, Args)> {
    let args = jopt::parse(
        jvm,
        "This tool helps to list all consumer groups, describe a consumer group, delete consumer \
         group info, or reset consumer group offsets.",
    )?;
    check_available(&args)?;
    if !args.has("validate-regex") {
        args.require(&[BOOTSTRAP_SERVER.name])?;
    }
    for action in args.among(&ACTIONS) {
        check_action(jvm, action, &args)?;
    }
    args.forbid("group", &["all-groups", "list"])?;
    args.forbid("topic", &["list", "describe"])?;
    let [action] = args.among(&ACTIONS)[..] else {
        let actions = ACTIONS.join(", --");
        return Err(Failure::Usage(format!(
            "Command must include exactly one action: --{actions}"
        )));
    };
    Ok((action, args))
}

/// Some options exist only beside certain actions.
fn check_available(args: &Args) -> Result<(), Exception> {
    let mut unavailable = args.among(&["members", "verbose", "offsets", "state", "type"]);
    unavailable.retain(|option| match *option {
        "state" => !args.has("describe") && !args.has("list"),
        "type" => !args.has("list"),
        _ => !args.has("describe"),
    });
    if unavailable.is_empty() {
        return Ok(());
    }
    let message = format!(
        "Option(s) {} are unavailable given other options on the command line",
        listed(unavailable)
    );
    Err(Exception::new("joptsimple.UnavailableOptionException", message))
}

fn check_action(jvm: &Jvm, action: &str, args: &Args) -> Outcome {
    let needs_group = || {
        let message =
            format!("Option [{action}] takes one of these options: [group], [all-groups]");
        refuse_if(!args.has("group") && !args.has("all-groups"), &message)
    };
    match action {
        "describe" => {
            needs_group()?;
            refuse_if(
                args.among(&["members", "offsets", "state"]).len() > 1,
                "Option [describe] takes at most one of these options: [members], [offsets], [state]",
            )?;
            refuse_if(
                args.value("state")?.is_some(),
                "Option [describe] does not take a value for [state]",
            )
        }
        "delete" => {
            needs_group()?;
            refuse_if(
                args.has("topic"),
                "The consumer does not support topic-specific offset deletion from a consumer group.",
            )
        }
        "delete-offsets" => refuse_if(
            !args.has("group") || !args.has("topic"),
            "Option [delete-offsets] takes the following options: [group], [topic]",
        ),
        "reset-offsets" => {
            let modes = args.among(&["dry-run", "execute"]).len();
            refuse_if(
                modes == 2,
                "Option [reset-offsets] only accepts one of [execute] and [dry-run]",
            )?;
            if modes == 0 {
                jvm.eprintln(
                    "WARN: No action will be performed as the --execute option is missing. In version \
                     5.0, this command will require either --dry-run or --execute to be specified. You \
                     should add the --dry-run option explicitly if you are scripting this command and \
                     want to keep the current default behavior without prompting.",
                );
            }
            needs_group()?;
            match args.among(&RESET_TARGETS).split_first() {
                Some((first, others)) => args.forbid(first, others),
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}
