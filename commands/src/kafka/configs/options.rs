//! The options of `kafka-configs`, and the entity that they name.

use crate::kafka::args::{
    Args, BOOTSTRAP_CONTROLLER, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, Support, jopt,
};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::Exception;
use crate::kafka::jvm::Jvm;

const fn other_entity(option: Opt) -> Opt {
    option.support(Support::NotSimulated)
}

pub(super) const OPTIONS: &[Opt] = &[
    BOOTSTRAP_SERVER,
    BOOTSTRAP_CONTROLLER,
    COMMAND_CONFIG,
    Opt::flag("describe", "Print the configs that were set at run time."),
    Opt::flag("all", "With --describe, print inherited and default ones too."),
    Opt::flag("alter", "Set or delete configs."),
    Opt::text("add-config", "k=v,k=[a,b]", "Configs to set. A value with commas goes in brackets."),
    Opt::text("add-config-file", "file", "Configs to set, as a properties file."),
    Opt::text("delete-config", "k,k", "Configs to return to their defaults."),
    Opt::text(
        "entity-type",
        "type",
        "What the configs belong to: topics, brokers, clients, users or ips.",
    ),
    Opt::text("entity-name", "name", "Which one: a name or an id."),
    Opt::flag("entity-default", "The defaults of the type, in place of one name."),
    Opt::text("topic", "name", "Short for type topics with this name."),
    Opt::text("broker", "id", "Short for type brokers with this name."),
    Opt::flag("broker-defaults", "Short for type brokers with the default entity."),
    other_entity(Opt::text("broker-logger", "id", "A broker's log levels.")),
    Opt::text("client", "id", "A client id's quotas, such as producer_byte_rate."),
    Opt::flag("client-defaults", "The quotas of clients without their own."),
    other_entity(Opt::text("client-metrics", "name", "A metrics subscription.")),
    other_entity(Opt::text("group", "id", "A consumer group.")),
    Opt::text("ip", "address", "An address's quota."),
    Opt::flag("ip-defaults", "The quota of addresses without their own."),
    Opt::text("user", "name", "A user's quotas. Every client here is ANONYMOUS."),
    Opt::flag("user-defaults", "The quotas of users without their own."),
];

const TYPES: [&str; 8] =
    ["topics", "clients", "users", "brokers", "ips", "client-metrics", "groups", "broker-loggers"];

/// The options that stand for a type and a name at once.
const SHORT_FORMS: [(&str, &str); 12] = [
    ("topic", "topics"),
    ("client", "clients"),
    ("user", "users"),
    ("broker", "brokers"),
    ("broker-logger", "broker-loggers"),
    ("ip", "ips"),
    ("client-metrics", "client-metrics"),
    ("group", "groups"),
    ("client-defaults", "clients"),
    ("user-defaults", "users"),
    ("broker-defaults", "brokers"),
    ("ip-defaults", "ips"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ResourceType {
    Topic,
    Broker,
}

pub(super) struct Request {
    pub(super) args: Args,
    /// `None` for quotas.
    pub(super) resource_type: Option<ResourceType>,
    pub(super) types: Vec<String>,
    /// The empty name stands for the default entity.
    pub(super) names: Vec<String>,
}

pub(super) fn parse(jvm: &Jvm) -> Outcome<Request> {
    let args = jopt::parse(
        jvm,
        "This tool helps to manipulate and describe entity config for a topic, client, user, \
         broker, ip, client-metrics or group",
    )?;
    if args.among(&["alter", "describe"]).len() != 1 {
        return Err(Failure::Usage(
            "Command must include exactly one action: --describe, --alter".into(),
        ));
    }
    args.forbid("describe", &["add-config", "delete-config"])?;

    let short_forms: Vec<_> = SHORT_FORMS.iter().filter(|(option, _)| args.has(option)).collect();
    let types: Vec<_> =
        args.values("entity-type").chain(short_forms.iter().map(|it| it.1)).collect();
    check_types(&args, &types, !short_forms.is_empty())?;
    let mut names = long_form_names(&args);
    for (option, _) in short_forms {
        names.push(args.value(option)?.unwrap_or_default());
    }
    if let (["ips"], [name]) = (&types[..], &names[..]) {
        let is_host = ["", "localhost"].contains(name) || jvm.cluster().broker_at(name).is_some();
        let problem = format!(
            "The entity name for ips must be a valid IP or resolvable host, but it is: {name}"
        );
        ensure(is_host || name.parse::<std::net::IpAddr>().is_ok(), &problem)?;
    }
    check_names(&args, &types, &names)?;

    let resource_type = match types[0] {
        "topics" => Some(ResourceType::Topic),
        "brokers" => Some(ResourceType::Broker),
        "users" | "clients" | "ips" => None,
        other => return Err(Failure::NotSimulated(format!("the entity type {other}"))),
    };
    let [types, names] = [types, names].map(|list| list.into_iter().map(String::from).collect());
    Ok(Request { args, resource_type, types, names })
}

fn long_form_names(args: &Args) -> Vec<&str> {
    let mut given = args.values("entity-name");
    let name = |option| match option {
        "entity-name" => given.next(),
        "entity-default" => Some(""),
        _ => None,
    };
    args.names().filter_map(name).collect()
}

fn ensure(holds: bool, otherwise: &str) -> Result<(), Exception> {
    if holds { Ok(()) } else { Err(Exception::illegal_argument(otherwise)) }
}

fn check_types(args: &Args, types: &[&str], has_short_form: bool) -> Result<(), Exception> {
    let repeated = types.iter().enumerate().filter(|(index, it)| types[..*index].contains(it));
    let repeated: Vec<_> = repeated.map(|(_, it)| *it).collect();
    ensure(
        repeated.is_empty(),
        &format!("Duplicate entity type(s) specified: {}", repeated.join(",")),
    )?;
    let connections = args.among(&[BOOTSTRAP_SERVER.name, BOOTSTRAP_CONTROLLER.name]).len();
    ensure(
        connections > 0,
        "Either --bootstrap-server or --bootstrap-controller must be specified.",
    )?;
    if let Some(unknown) = types.iter().find(|it| !TYPES.contains(it)) {
        return Err(Exception::illegal_argument(format!(
            "Invalid entity type {unknown}, the entity type must be one of {} with a \
             --bootstrap-server or --bootstrap-controller argument",
            TYPES.join(", ")
        )));
    }
    ensure(!types.is_empty(), "At least one entity type must be specified")?;
    ensure(
        matches!(types, [_] | ["users", "clients"] | ["clients", "users"]),
        "Only 'users' and 'clients' entity types may be specified together",
    )?;
    ensure(
        !has_short_form || args.among(&["entity-type", "entity-name", "entity-default"]).is_empty(),
        "--entity-{type,name,default} should not be used in conjunction with specific entity flags",
    )?;
    ensure(
        connections == 1,
        "Only one of --bootstrap-server or --bootstrap-controller can be specified",
    )
}

fn check_names(args: &Args, types: &[&str], names: &[&str]) -> Result<(), Exception> {
    let (kind, kinds) = (types[0], types.join(","));
    let has_name = names.iter().any(|name| !name.is_empty());
    if has_name && kind.starts_with("broker") {
        for option in args.among(&["entity-name", "broker", "broker-logger"]) {
            let id = args.value(option)?.unwrap_or_default();
            let problem = format!(
                "The entity name for {kind} must be a valid integer broker id, but it is: {id}"
            );
            ensure(id.parse::<i32>().is_ok(), &problem)?;
        }
    }
    let has_default = ["users", "clients", "brokers", "ips"].contains(&kind);
    if args.has("describe") {
        let problem = format!("--entity-default must not be specified with --describe of {kinds}");
        ensure(has_default || !args.has("entity-default"), &problem)?;
        let problem = format!("An entity name must be specified with --describe of {kinds}");
        return ensure(has_name || kind != "broker-loggers", &problem);
    }
    if has_default {
        ensure(
            !names.is_empty(),
            "An entity-name or default entity must be specified with --alter of users, clients, brokers or ips",
        )?;
    } else {
        ensure(has_name, &format!("An entity name must be specified with --alter of {kinds}"))?;
    }
    let additions = args.among(&["add-config", "add-config-file"]).len();
    ensure(additions < 2, "Only one of --add-config or --add-config-file must be specified")?;
    ensure(
        additions > 0 || args.has("delete-config"),
        "At least one of --add-config, --add-config-file, or --delete-config must be specified with --alter",
    )?;
    ensure(names.len() == types.len(), "An entity name must be specified for every entity type")
}
