//! The options of `kafka-topics`, and which of them go together.

use crate::kafka::args::ValueType::Integer;
use crate::kafka::args::{Args, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, jopt};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::Exception;
use crate::kafka::jvm::Jvm;

pub(super) const LIST: &Opt = &Opt::flag("list", "Print the names of topics.");
pub(super) const DESCRIBE: &Opt = &Opt::flag(
    "describe",
    "Print each topic's configs, and each partition's leader, replicas and ISR.",
);
pub(super) const CREATE: &Opt = &Opt::flag("create", "Make the topic named by --topic.");
pub(super) const ALTER: &Opt =
    &Opt::flag("alter", "Add partitions to topics. Configs are changed with kafka-configs.");
pub(super) const DELETE: &Opt = &Opt::flag("delete", "Remove topics and their data.");
pub(super) const TOPIC: &Opt = &Opt::text(
    "topic",
    "name",
    "A name or, except with --create, a regular expression for whole names.",
);
pub(super) const TOPIC_ID: &Opt = &Opt::text("topic-id", "id", "Describe the topic with this id.");
pub(super) const PARTITIONS: &Opt =
    &Opt::text("partitions", "count", "How many partitions the topic should have in all.")
        .of(Integer);
pub(super) const REPLICATION_FACTOR: &Opt =
    &Opt::text("replication-factor", "count", "How many copies of each partition to keep.")
        .of(Integer);
pub(super) const REPLICA_ASSIGNMENT: &Opt = &Opt::text(
    "replica-assignment",
    "1:2,2:3,...",
    "Place replicas by hand: colons between brokers, commas between partitions.",
);
pub(super) const CONFIG: &Opt =
    &Opt::text("config", "name=value", "A config for the new topic. May be repeated.");
const DELETE_CONFIG: &Opt =
    &Opt::text("delete-config", "name", "Only prints a warning; use kafka-configs.");
pub(super) const UNDER_REPLICATED_PARTITIONS: &Opt = &Opt::flag(
    "under-replicated-partitions",
    "Describe only partitions with a replica outside the ISR.",
);
const UNAVAILABLE_PARTITIONS: &Opt =
    &Opt::flag("unavailable-partitions", "Describe only partitions with no live leader.");
pub(super) const UNDER_MIN_ISR_PARTITIONS: &Opt =
    &Opt::flag("under-min-isr-partitions", "Describe only partitions that refuse acks=all writes.");
pub(super) const AT_MIN_ISR_PARTITIONS: &Opt = &Opt::flag(
    "at-min-isr-partitions",
    "Describe only partitions one failure away from refusing them.",
);
pub(super) const TOPICS_WITH_OVERRIDES: &Opt =
    &Opt::flag("topics-with-overrides", "Describe only the configs, of topics that have any set.");
pub(super) const IF_EXISTS: &Opt = &Opt::flag("if-exists", "Succeed even if no topic matches.");
pub(super) const IF_NOT_EXISTS: &Opt =
    &Opt::flag("if-not-exists", "Succeed even if the topic to create is already there.");
pub(super) const EXCLUDE_INTERNAL: &Opt =
    &Opt::flag("exclude-internal", "Leave out Kafka's own topics.");
pub(super) const PARTITION_SIZE_LIMIT_PER_RESPONSE: &Opt = &Opt::text(
    "partition-size-limit-per-response",
    "count",
    "How many partitions to fetch at a time. The output is the same.",
)
.of(Integer);

pub(super) const OPTIONS: &[&Opt] = &[
    BOOTSTRAP_SERVER,
    COMMAND_CONFIG,
    LIST,
    DESCRIBE,
    CREATE,
    ALTER,
    DELETE,
    TOPIC,
    TOPIC_ID,
    PARTITIONS,
    REPLICATION_FACTOR,
    REPLICA_ASSIGNMENT,
    CONFIG,
    DELETE_CONFIG,
    UNDER_REPLICATED_PARTITIONS,
    UNAVAILABLE_PARTITIONS,
    UNDER_MIN_ISR_PARTITIONS,
    AT_MIN_ISR_PARTITIONS,
    TOPICS_WITH_OVERRIDES,
    IF_EXISTS,
    IF_NOT_EXISTS,
    EXCLUDE_INTERNAL,
    PARTITION_SIZE_LIMIT_PER_RESPONSE,
];

const ACTIONS: [&Opt; 5] = [ALTER, CREATE, DESCRIBE, LIST, DELETE];
pub(super) const PARTITION_FILTERS: [&Opt; 4] = [
    UNDER_REPLICATED_PARTITIONS,
    UNDER_MIN_ISR_PARTITIONS,
    AT_MIN_ISR_PARTITIONS,
    UNAVAILABLE_PARTITIONS,
];

/// Returns the option that names the action, and all the options.
pub(super) fn parse(jvm: &Jvm) -> Outcome<(&'static Opt, Args)> {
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
    if args.has(DELETE_CONFIG) {
        jvm.eprintln(
            "delete-config option is no longer supported and deprecated since version 4.0. The \
             config will be fully removed in future releases.",
        );
    }
    check_required(jvm, action, &args)?;
    check_compatible(action, &args)?;
    Ok((action, args))
}

fn check_required(jvm: &Jvm, action: &Opt, args: &Args) -> Outcome {
    if !args.has(BOOTSTRAP_SERVER) {
        return Err(Exception::illegal_argument("--bootstrap-server must be specified").into());
    }
    match action {
        it if it == DESCRIBE && args.has(IF_EXISTS) => match args.among(&[TOPIC, TOPIC_ID]).len() {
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
        it if it == DESCRIBE || it == LIST => Ok(()),
        it if it == ALTER && args.has(TOPIC) && args.has(CONFIG) => Err(Failure::Usage(
            "Option combination \"[[bootstrap-server], [config]]\" can't be used with option \
             \"[alter]\" (To alter topic configurations, the kafka-configs tool can be used.)"
                .to_owned(),
        )),
        it if it == ALTER => args.require(&[TOPIC, PARTITIONS]),
        _ => args.require(&[TOPIC]),
    }
}

fn check_compatible(action: &Opt, args: &Args) -> Outcome {
    let only_with = |option, actions: &[&Opt]| match actions.contains(&action) {
        true => Ok(()),
        false => args.forbid(option, &[action]),
    };
    only_with(CONFIG, &[ALTER, CREATE])?;
    only_with(PARTITIONS, &[ALTER, CREATE])?;
    only_with(REPLICATION_FACTOR, &[CREATE])?;
    only_with(REPLICA_ASSIGNMENT, &[ALTER, CREATE])?;
    if action == CREATE {
        args.forbid(REPLICA_ASSIGNMENT, &[PARTITIONS, REPLICATION_FACTOR])?;
    }
    for filter in PARTITION_FILTERS {
        only_with(filter, &[DESCRIBE])?;
        args.forbid(filter, &[TOPICS_WITH_OVERRIDES])?;
    }
    only_with(TOPICS_WITH_OVERRIDES, &[DESCRIBE])?;
    only_with(IF_EXISTS, &[ALTER, DELETE, DESCRIBE])?;
    only_with(IF_NOT_EXISTS, &[CREATE])?;
    only_with(EXCLUDE_INTERNAL, &[LIST, DESCRIBE])
}
