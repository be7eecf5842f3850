//! `kafka-configs`

mod changes;
mod options;
mod quotas;

use std::time::Duration;

use kdrill_sim::{ConfigEntry, ConfigResource, ConfigSource, ErrorKind, check_topic_name};

use self::options::{ALL, ALTER, Request, ResourceType};
use super::Tool;
use super::args::jopt;
use super::client::{AdminClient, Settings};
use super::failure::Outcome;
use super::java::{Exception, class, hash_set, joined};
use super::jvm::Jvm;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-configs",
    summary: "read and change the configs of topics and brokers, and quotas",
    options: options::OPTIONS,
    subcommands: &[],
    main: |jvm| Box::pin(main(jvm)),
    report,
};

/// This tool gives its config requests less time than the client would.
const TIMEOUT: Duration = Duration::from_secs(30);

fn report(jvm: &Jvm, exception: &Exception) {
    let is_bad_argument =
        exception.class == class::ILLEGAL_ARGUMENT || exception.is(ErrorKind::InvalidTopic);
    if is_bad_argument || jopt::threw(exception) {
        jvm.eprintln(exception.message());
    } else {
        let args = jvm.words().join(" ");
        jvm.eprintln(format_args!("Error while executing config command with args '{args}'"));
        jvm.eprint(exception.stack_trace());
    }
}

async fn main(jvm: &Jvm) -> Outcome {
    let request = options::parse(jvm)?;
    let admin = AdminClient::new(jvm, Settings::of(jvm, &request.args).await?)?;
    match request.resource_type {
        _ if request.args.has(ALTER) => alter(jvm, admin, &request).await,
        Some(kind) => describe(jvm, admin, kind, &request).await,
        None => quotas::describe(jvm, &admin, &request.types, &request.names).await,
    }
}

impl ResourceType {
    fn resource(self, name: &str) -> ConfigResource {
        match self {
            Self::Topic => ConfigResource::Topic(name.to_owned()),
            Self::Broker => {
                name.parse().map_or(ConfigResource::BrokerDefaults, ConfigResource::Broker)
            }
        }
    }
}

async fn alter(jvm: &Jvm, mut admin: AdminClient<'_>, request: &Request) -> Outcome {
    let changes = changes::read(jvm, &request.args).await?;
    let Request { types, names, .. } = request;
    let (noun, name) = (types[0].trim_end_matches('s'), names[0].as_str());
    if let Some(resource) = request.resource_type.map(|kind| kind.resource(name)) {
        admin.set_timeout(TIMEOUT);
        admin
            .call("incrementalAlterConfigs", |admin| admin.alter_configs(&resource, &changes))
            .await?;
    } else {
        quotas::alter(&admin, types, names, &changes).await?;
    }
    jvm.println(match name {
        "" => format!("Completed updating default config for {noun}s in the cluster."),
        name => format!("Completed updating config for {noun} {name}."),
    });
    Ok(())
}

async fn describe(
    jvm: &Jvm,
    mut admin: AdminClient<'_>,
    kind: ResourceType,
    request: &Request,
) -> Outcome {
    let (noun, all) = (request.types[0].trim_end_matches('s'), request.args.has(ALL));
    if let (ResourceType::Topic, Some(name)) = (kind, request.names.first()) {
        check_topic_name(name).map_err(Exception::from)?;
    }
    let names = match request.names.first() {
        Some(name) if all || entities(&admin, kind).await?.contains(name) => vec![name.clone()],
        Some(name) => {
            jvm.println(format_args!(
                "The {noun} '{name}' doesn't exist and doesn't have dynamic config."
            ));
            return Ok(());
        }
        None => entities(&admin, kind).await?,
    };
    admin.set_timeout(TIMEOUT);
    for name in names {
        jvm.println(match (name.as_str(), all) {
            ("", _) => format!("Default configs for {noun}s in the cluster are:"),
            (name, true) => format!("All configs for {noun} {name} are:"),
            (name, false) => format!("Dynamic configs for {noun} {name} are:"),
        });
        let resource = kind.resource(&name);
        let own_source = match resource {
            ConfigResource::Topic(_) => ConfigSource::DynamicTopic,
            ConfigResource::Broker(_) => ConfigSource::DynamicBroker,
            ConfigResource::BrokerDefaults => ConfigSource::DynamicDefaultBroker,
        };
        let entries =
            admin.call("describeConfigs", |admin| admin.describe_configs(&resource)).await;
        // The tool stops waiting before the client does, so the exception is the future's own.
        let entries = entries.map_err(|error| match error.unwrapped().class.as_str() {
            class::TIMEOUT => Exception::bare("java.util.concurrent.TimeoutException"),
            _ => error,
        })?;
        for entry in entries.iter().filter(|entry| all || entry.source == own_source) {
            jvm.println(line(entry));
        }
    }
    Ok(())
}

/// The names of all entities of a type; for brokers, the empty name of their defaults too.
async fn entities(admin: &AdminClient<'_>, kind: ResourceType) -> Result<Vec<String>, Exception> {
    Ok(match kind {
        ResourceType::Topic => hash_set(admin.topics(true).await?),
        ResourceType::Broker => admin
            .live_brokers()
            .await?
            .iter()
            .map(|id| id.to_string())
            .chain([String::new()])
            .collect(),
    })
}

fn line(ConfigEntry { name, value, sensitive, synonyms, .. }: &ConfigEntry) -> String {
    let setting = |name: &str, value: &Option<String>| {
        format!("{name}={}", value.as_deref().unwrap_or("null"))
    };
    let synonyms = synonyms.iter().map(|synonym| {
        let source = match synonym.source {
            ConfigSource::DynamicTopic => "DYNAMIC_TOPIC",
            ConfigSource::DynamicBroker => "DYNAMIC_BROKER",
            ConfigSource::DynamicDefaultBroker => "DYNAMIC_DEFAULT_BROKER",
            ConfigSource::StaticBroker => "STATIC_BROKER",
            ConfigSource::Default => "DEFAULT",
        };
        format!("{source}_CONFIG:{}", setting(&synonym.name, &synonym.value))
    });
    format!(
        "  {} sensitive={sensitive} synonyms={{{}}}",
        setting(name, value),
        joined(synonyms, ", ")
    )
}
