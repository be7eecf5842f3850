//! `kafka-features`

use kdrill_sim::{BrokerId, Feature, FeatureLevel, FeatureUpdate, MetadataVersion, UpgradeType};

use super::Tool;
use super::args::ValueType::Integer;
use super::args::argparse::{Manner, Parser, Subcommand};
use super::args::{Args, BOOTSTRAP_CONTROLLER, BOOTSTRAP_SERVER, COMMAND_CONFIG, Need, Opt};
use super::client::{AdminClient, Settings};
use super::failure::Outcome;
use super::feature_lookup::{
    self, DEPENDENCIES_HELP, FEATURE, MAPPING_HELP, RELEASE, name_and_level,
};
use super::java::{Exception, JavaHash, Table};
use super::jvm::Jvm;
use super::release::ToolRelease;

const SERVER: &Opt = &BOOTSTRAP_SERVER.labelled("BOOTSTRAP_SERVER").need(Need::AtMostOneOf);
const CONTROLLER: &Opt =
    &BOOTSTRAP_CONTROLLER.labelled("BOOTSTRAP_CONTROLLER").need(Need::AtMostOneOf);
const NODE: &Opt =
    &Opt::text("node-id", "NODE_ID", "The node to ask. Any one is, unless given.").of(Integer);
const METADATA: &Opt =
    &Opt::text("metadata", "METADATA", "The old way to name a metadata version alone.");
const UNSAFE: &Opt = &Opt::flag("unsafe", "Ask for it even if metadata would be lost.");
const DRY_RUN: &Opt = &Opt::flag("dry-run", "Have the controller check it, and change nothing.");

pub(super) const TOOL: Tool = Tool {
    name: "kafka-features",
    summary: "show feature levels, and finalise an upgrade",
    options: &[SERVER, CONTROLLER, &COMMAND_CONFIG.labelled("COMMAND_CONFIG")],
    subcommands: &[
        Subcommand {
            name: "describe",
            help: "Print each feature's supported and finalised levels.",
            options: &[NODE],
        },
        Subcommand {
            name: "upgrade",
            help: "Raise levels.",
            options: &[METADATA, RELEASE, FEATURE, DRY_RUN],
        },
        Subcommand {
            name: "downgrade",
            help: "Lower levels.",
            options: &[METADATA, RELEASE, FEATURE, UNSAFE, DRY_RUN],
        },
        Subcommand {
            name: "disable",
            help: "Lower the named features to level 0.",
            options: &[FEATURE, UNSAFE, DRY_RUN],
        },
        Subcommand { name: "version-mapping", help: MAPPING_HELP, options: &[RELEASE] },
        Subcommand {
            name: "feature-dependencies",
            help: DEPENDENCIES_HELP,
            options: &[&FEATURE.need(Need::Required)],
        },
    ],
    main: |jvm| Box::pin(main(jvm)),
    report: |jvm, exception| jvm.eprintln(exception.message()),
};

async fn main(jvm: &Jvm) -> Outcome {
    let parser = Parser::new(jvm, "Sets which features a cluster uses.").in_manner(Manner::Terse);
    let (verb, args) = parser.parse_subcommand()?;
    if verb == "version-mapping" {
        return Ok(feature_lookup::print_mapping(jvm, args.value(RELEASE)?)?);
    } else if verb == "feature-dependencies" {
        for text in args.values(FEATURE) {
            let (name, level) = name_and_level(text)?;
            feature_lookup::print_dependencies(jvm, name, level)?;
        }
        return Ok(());
    }
    let settings = Settings::load(jvm, args.value(COMMAND_CONFIG)?).await?;
    if args.among(&[SERVER, CONTROLLER]).is_empty() {
        return Err(
            parser.refuse("You must specify either --bootstrap-controller or --bootstrap-server.")
        );
    }
    let admin = AdminClient::new(jvm, settings.aimed(&args)?)?;
    match verb {
        "describe" => describe(jvm, &admin, args.number(NODE)?).await,
        _ => update(jvm, &admin, verb, updates(jvm, verb, &args)?, args.has(DRY_RUN)).await,
    }
}

async fn describe(jvm: &Jvm, admin: &AdminClient<'_>, node: Option<BrokerId>) -> Outcome {
    if let Some(id) = node.filter(|id| id.0 < 0) {
        return Err(Exception::illegal_argument(format!(
            "Invalid node id {id}: must be non-negative."
        ))
        .into());
    }
    let described = admin.call("describeFeatures", |admin| admin.describe_features(node)).await?;
    let (finalized, epoch) = (described.finalized, described.epoch);
    let mut levels = Feature::ALL.map(|it| (it.name(), finalized.level(it))).to_vec();
    levels.push((MetadataVersion::NAME, finalized.metadata_version().level()));
    levels.sort_unstable();
    for (name, level) in levels {
        let Some((lowest, highest)) = described.release.supports(name) else { continue };
        let [lowest, highest, level] = [lowest, highest, level].map(|level| {
            match MetadataVersion::at_level(level, ToolRelease::CURRENT.known) {
                Some(version) if name == MetadataVersion::NAME => version.to_string(),
                _ => level.to_string(),
            }
        });
        jvm.println(format_args!(
            "Feature: {name:40}  SupportedMinVersion: {lowest:15}  SupportedMaxVersion: {highest:15}  \
             FinalizedVersionLevel: {level:15}  Epoch: {epoch}"
        ));
    }
    Ok(())
}

/// What the command line asks for.
fn updates(jvm: &Jvm, verb: &str, args: &Args) -> Result<Vec<FeatureUpdate>, Exception> {
    let direction = match verb {
        "upgrade" => UpgradeType::Upgrade,
        _ if args.has(UNSAFE) => UpgradeType::UnsafeDowngrade,
        _ => UpgradeType::SafeDowngrade,
    };
    let mut updates = Vec::new();
    let mut add =
        |name, level| add_update(&mut updates, FeatureUpdate::new(name, level, direction));
    let version = |text| feature_lookup::parse_version(text, ToolRelease::CURRENT.known);
    if verb == "disable" {
        args.values(FEATURE).try_for_each(|name| add(name, FeatureLevel(0)))?;
    } else if let Some(release) = args.value(RELEASE)? {
        if args.has(METADATA) || args.has(FEATURE) {
            return Err(Exception::terse(
                "Can not specify `release-version` with other feature flags.",
            ));
        }
        let version = version(release)?;
        add(MetadataVersion::NAME, version.level())?;
        let levels = Feature::ALL.map(|it| (it.name(), it.level_for(version)));
        let mut changes = levels.into_iter().filter(|(_, level)| level.0 > 0 || verb != "upgrade");
        changes.try_for_each(|(name, level)| add(name, level))?;
    } else {
        if let Some(text) = args.value(METADATA)? {
            jvm.println(" `metadata` flag is deprecated and may be removed in a future release.");
            add(MetadataVersion::NAME, version(text)?.level())?;
        }
        for text in args.values(FEATURE) {
            let (name, level) = name_and_level(text)?;
            add(name, level)?;
        }
    }
    Ok(updates)
}

/// With the checks of the client's `FeatureUpdate`.
fn add_update(updates: &mut Vec<FeatureUpdate>, update: FeatureUpdate) -> Result<(), Exception> {
    let problem = match update.level.0 {
        0 if update.direction == UpgradeType::Upgrade => {
            "The upgradeType flag should be set to SAFE_DOWNGRADE or UNSAFE_DOWNGRADE when the \
             provided maxVersionLevel:0 is < 1."
                .to_owned()
        }
        ..0 => "Cannot specify a negative version level.".to_owned(),
        _ if updates.iter().any(|earlier| earlier.name == update.name) => {
            format!("Feature {} was specified more than once.", update.name)
        }
        _ => {
            updates.push(update);
            return Ok(());
        }
    };
    Err(Exception::illegal_argument(problem))
}

async fn update(
    jvm: &Jvm,
    admin: &AdminClient<'_>,
    verb: &str,
    mut updates: Vec<FeatureUpdate>,
    is_dry: bool,
) -> Outcome {
    if updates.is_empty() {
        return Err(
            Exception::terse(format!("You must specify at least one feature to {verb}")).into()
        );
    } else if updates.iter().any(|update| update.name.trim().is_empty()) {
        return Err(Exception::illegal_argument("Provided feature can not be empty.").into());
    }
    // The controller stops at the first that it refuses, and takes them from a hash table.
    Table::Default.order(&mut updates, |update| update.name.java_hash());
    let answer =
        admin.call("updateFeatures", |admin| admin.update_features(&updates, is_dry)).await;
    updates.sort_by(|one, other| one.name.cmp(&other.name));
    for FeatureUpdate { name, level, .. } in &updates {
        let target = if verb == "disable" { String::new() } else { format!(" to {level}") };
        let (modal, passive) = if is_dry { ("Can", "can be") } else { ("Could", "was") };
        match &answer {
            Ok(()) => jvm.println(format_args!("{name} {passive} {verb}d{target}.")),
            Err(failure) => {
                let why = failure.unwrapped().message();
                jvm.println(format_args!("{modal} not {verb} {name}{target}. {why}"));
            }
        }
    }
    let count = updates.len();
    Ok(answer
        .map_err(|_| Exception::terse(format!("{count} out of {count} operation(s) failed.")))?)
}
