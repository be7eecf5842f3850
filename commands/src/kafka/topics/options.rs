//! The options of `kafka-topics`, and which of them go together.

use crate::kafka::args::ValueType::Integer;
use crate::kafka::args::{Args, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, jopt};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::Exception;
use crate::kafka::jvm::Jvm;

pub(super) const OPTIONS: &[Opt] = &[
    BOOTSTRAP_SERVER,
    COMMAND_CONFIG,
    Opt::flag("list", "Print the names of topics."),
    Opt::flag(
        "describe",
        "Print each topic's configs, and each partition's leader, replicas and ISR.",
    ),
    Opt::flag("create", "Make the topic named by --topic."),
    Opt::flag("alter", "Add partitions to topics. Configs are changed with kafka-configs."),
    Opt::flag("delete", "Remove topics and their data."),
    Opt::text(
        "topic",
        "name",
        "A name or, except with --create, a regular expression for whole names.",
    ),
    Opt::text("topic-id", "id", "Describe the topic with this id."),
    Opt::text("partitions", "count", "How many partitions the topic should have in all.")
        .of(Integer),
    Opt::text("replication-factor", "count", "How many copies of each partition to keep.")
        .of(Integer),
    Opt::text(
        "replica-assignment",
        "1:2,2:3,...",
        "Place replicas by hand: colons between brokers, commas between partitions.",
    ),
    Opt::text("config", "name=value", "A config for the new topic. May be repeated."),
    Opt::text("delete-config", "name", "Only prints a warning; use kafka-configs."),
    Opt::flag(
        "under-replicated-partitions",
        "Describe only partitions with a replica outside the ISR.",
    ),
    Opt::flag("unavailable-partitions", "Describe only partitions with no live leader."),
    Opt::flag("under-min-isr-partitions", "Describe only partitions that refuse acks=all writes."),
    Opt::flag(
        "at-min-isr-partitions",
        "Describe only partitions one failure away from refusing them.",
    ),
    Opt::flag("topics-with-overrides", "Describe only the configs, of topics that have any set."),
    Opt::flag("if-exists", "Succeed even if no topic matches."),
    Opt::flag("if-not-exists", "Succeed even if the topic to create is already there."),
    Opt::flag("exclude-internal", "Leave out Kafka's own topics."),
    Opt::text(
        "partition-size-limit-per-response",
        "count",
        "How many partitions to fetch at a time. The output is the same.",
    )
    .of(Integer),
];

const ACTIONS: [&str; 5] = ["alter", "create", "describe", "list", "delete"];
pub(super) const PARTITION_FILTERS: [&str; 4] = [
    "under-replicated-partitions",
    "under-min-isr-partitions",
    "at-min-isr-partitions",
    "unavailable-partitions",
];

/// Returns the name of the action, and the options.
pub(super) fn parse(jvm: &Jvm) -> Outcome<(&'static str, Args)> {
    let args = jopt::parse(
        jvm,
        match jvm.words() {
            [] => "Create, delete, describe, or change a topic.",
            _ => "This tool helps to create, delete, describe, or change a topic.",
        },
    )?;
    let [action] = args.among(&ACTIONS)[..] else {
        return Err(Failure::Usage(
            "Command must include exactly one action: --list, --describe, --create, --alter or --delete"
                .to_owned(),
        ));
    };
    if args.has("delete-config") {
        jvm.eprintln(
            "delete-config option is no longer supported and deprecated since version 4.0. The \
             config will be fully removed in future releases.",
        );
    }
    check_required(jvm, action, &args)?;
    check_compatible(action, &args)?;
    Ok((action, args))
}

fn check_required(jvm: &Jvm, action: &str, args: &Args) -> Outcome {
    if !args.has("bootstrap-server") {
        return Err(Exception::illegal_argument("--bootstrap-server must be specified").into());
    }
    match action {
        "describe" if args.has("if-exists") => match args.among(&["topic", "topic-id"]).len() {
            0 => {
                Err(Failure::Usage("--topic or --topic-id is required to describe a topic".into()))
            }
            1 => Ok(()),
            _ => {
                jvm.println(
                    "Only topic id will be used when both --topic and --topic-id are specified and \
                     topicId is not Uuid.ZERO_UUID",
                );
                Ok(())
            }
        },
        "describe" | "list" => Ok(()),
        "alter" if args.has("topic") && args.has("config") => Err(Failure::Usage(
            "Option combination \"[[bootstrap-server], [config]]\" can't be used with option \
             \"[alter]\" (To alter topic configurations, the kafka-configs tool can be used.)"
                .to_owned(),
        )),
        "alter" => args.require(&["topic", "partitions"]),
        _ => args.require(&["topic"]),
    }
}

fn check_compatible(action: &str, args: &Args) -> Outcome {
    let only_with = |option, actions: &[&str]| match actions.contains(&action) {
        true => Ok(()),
        false => args.forbid(option, &[action]),
    };
    only_with("config", &["alter", "create"])?;
    only_with("partitions", &["alter", "create"])?;
    only_with("replication-factor", &["create"])?;
    only_with("replica-assignment", &["alter", "create"])?;
    if action == "create" {
        args.forbid("replica-assignment", &["partitions", "replication-factor"])?;
    }
    for filter in PARTITION_FILTERS {
        only_with(filter, &["describe"])?;
        args.forbid(filter, &["topics-with-overrides"])?;
    }
    only_with("topics-with-overrides", &["describe"])?;
    only_with("if-exists", &["alter", "delete", "describe"])?;
    only_with("if-not-exists", &["create"])?;
    only_with("exclude-internal", &["list", "describe"])
}
