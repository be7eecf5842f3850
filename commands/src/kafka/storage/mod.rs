//! `kafka-storage`

mod format;
mod info;
mod initial_voters;

use kdrill_sim::{FORMATTER_EXCEPTION, FeatureLevel, NodeConfig, Uuid};

use super::Tool;
use super::args::argparse::{Manner, Parser, Subcommand};
use super::args::{Args, Need, Opt, Support};
use super::client::Settings;
use super::failure::{self, Outcome};
use super::feature_lookup::{self, DEPENDENCIES_HELP, MAPPING_HELP};
use super::java::{Exception, class};
use super::jvm::Jvm;

const CONFIG: &Opt =
    &Opt::text("config", "CONFIG", "The node's properties file.").short('c').need(Need::Required);
const CLUSTER_ID: &Opt =
    &Opt::text("cluster-id", "CLUSTER_ID", "The id that all of the cluster's nodes share.")
        .short('t')
        .need(Need::Required);
const SCRAM: &Opt = &Opt::text("add-scram", "ADD_SCRAM", "A user's password for the new cluster.")
    .short('S')
    .accumulating()
    .support(Support::NotSimulated);
const IGNORE_FORMATTED: &Opt =
    &Opt::flag("ignore-formatted", "Format the blank dirs, even if others are not blank.")
        .short('g');
const RELEASE: &Opt = &feature_lookup::RELEASE.short('r');
const FEATURE: &Opt = &feature_lookup::FEATURE.short('f');
const STANDALONE: &Opt =
    &Opt::flag("standalone", "Begin a dynamic quorum with this node as its one voter.")
        .short('s')
        .need(Need::AtMostOneOf);
const NO_CONTROLLERS: &Opt =
    &Opt::flag("no-initial-controllers", "Begin no quorum: this node is to join one.")
        .short('N')
        .need(Need::AtMostOneOf);
const CONTROLLERS: &Opt = &Opt::text(
    "initial-controllers",
    "INITIAL_CONTROLLERS",
    "Begin a dynamic quorum of these voters, each as id@host:port:directory-id, with commas between.",
)
.short('I')
.need(Need::AtMostOneOf);

pub(super) const TOOL: Tool = Tool {
    name: "kafka-storage",
    summary: "format a node's disks, or check them",
    options: &[],
    subcommands: &[
        Subcommand {
            name: "info",
            help: "Print whose disks a config's dirs are.",
            options: &[CONFIG],
        },
        Subcommand {
            name: "format",
            help: "Tie a config's dirs to one node of one cluster.",
            options: &[
                CONFIG,
                CLUSTER_ID,
                SCRAM,
                IGNORE_FORMATTED,
                RELEASE,
                FEATURE,
                STANDALONE,
                NO_CONTROLLERS,
                CONTROLLERS,
            ],
        },
        Subcommand { name: "version-mapping", help: MAPPING_HELP, options: &[RELEASE] },
        Subcommand {
            name: "feature-dependencies",
            help: DEPENDENCIES_HELP,
            options: &[&FEATURE.need(Need::Required)],
        },
        Subcommand {
            name: "random-uuid",
            help: "Make an id for a cluster or a disk.",
            options: &[],
        },
    ],
    main: |jvm| Box::pin(main(jvm)),
    report: |jvm, exception| match [class::TERSE, FORMATTER_EXCEPTION]
        .contains(&exception.class.as_str())
    {
        true => jvm.eprintln(exception.message()),
        false => failure::uncaught(jvm, exception),
    },
};

async fn main(jvm: &Jvm) -> Outcome {
    let parser = Parser::new(jvm, "Prepares a node's disks. It needs no running cluster.");
    let (subcommand, args) = parser.in_manner(Manner::Helpful).parse_subcommand()?;
    match subcommand {
        "info" => return info::run(jvm, &node_config(jvm, &args).await?),
        "format" => return format::run(jvm, &args, &node_config(jvm, &args).await?),
        "version-mapping" => feature_lookup::print_mapping(jvm, args.value(RELEASE)?)?,
        "feature-dependencies" => {
            args.values(FEATURE).try_for_each(|text| print_dependencies(jvm, text))?
        }
        _ => jvm.println(random_uuid(jvm)),
    }
    Ok(())
}

async fn node_config(jvm: &Jvm, args: &Args) -> Outcome<NodeConfig> {
    let path = args.value(CONFIG)?;
    let lines = Settings::load(jvm, path)
        .await
        .inspect_err(|_| jvm.explain_missing_config(path.unwrap_or_default()))?;
    let config = NodeConfig::read(lines.entries())?;
    for warning in config.warnings() {
        jvm.log("WARN", warning, "kafka.server.KafkaConfig");
    }
    Ok(config)
}

/// `Uuid.randomUuid`, which avoids what a command line would take for an option.
fn random_uuid(jvm: &Jvm) -> Uuid {
    loop {
        let [high, low] = [(); 2].map(|()| u128::from(jvm.cx.random_of("uuid")));
        let id = Uuid(high << 64 | low);
        if !id.to_string().starts_with('-') {
            return id;
        }
    }
}

fn print_dependencies(jvm: &Jvm, text: &str) -> Result<(), Exception> {
    let (name, level) = text.split_once('=').map(|(name, level)| (name.trim(), level.trim())).ok_or_else(|| {
        Exception::terse(format!(
            "Invalid feature format: {text}. Expected format: 'feature=version' (e.g. 'group.version=1')"
        ))
    })?;
    let level = level.parse().map(FeatureLevel).map_err(|_| {
        Exception::terse(format!("Invalid version format: {level} for feature {name}"))
    })?;
    feature_lookup::print_dependencies(jvm, name, level).map_err(|failure| {
        match failure.class == class::TERSE {
            true => failure,
            false => Exception::terse(format!(
                "Feature level {level} is not supported for feature {name}"
            )),
        }
    })
}
