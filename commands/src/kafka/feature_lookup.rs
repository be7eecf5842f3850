//! What `kafka-features` and `kafka-storage` both know of features without asking a cluster.

use kdrill_sim::{Feature, FeatureLevel, MetadataVersion};

use super::args::Opt;
use super::java::Exception;
use super::jvm::Jvm;
use super::release::ToolRelease;

pub(super) const RELEASE: &Opt = &Opt::text(
    "release-version",
    "RELEASE_VERSION",
    "A release such as 3.9, which stands for a level of every feature.",
);
pub(super) const FEATURE: &Opt =
    &Opt::text("feature", "FEATURE", "One feature, as name=level. Give it once for each.")
        .accumulating();

pub(super) const MAPPING_HELP: &str = "Print the feature levels that go with a release.";
pub(super) const DEPENDENCIES_HELP: &str = "Print what a feature's level cannot do without.";

pub(super) fn parse_version(
    text: &str,
    newest: MetadataVersion,
) -> Result<MetadataVersion, Exception> {
    MetadataVersion::parse(text, newest).map_err(|error| Exception::terse(error.message))
}

/// Reads `name=level`.
pub(super) fn name_and_level(text: &str) -> Result<(&str, FeatureLevel), Exception> {
    let wrong =
        |why: &str| Exception::runtime(format!("Can't parse feature=level string {text}: {why}."));
    let (name, level) = text.split_once('=').ok_or_else(|| wrong("equals sign not found"))?;
    let level = level.trim();
    let level = level.parse().map_err(|_| wrong(&format!("unable to parse {level} as a short")))?;
    Ok((name.trim(), FeatureLevel(level)))
}

/// `Feature.fromFeatureLevel`
pub(super) fn check_level(feature: Feature, level: FeatureLevel) -> Result<(), Exception> {
    match (FeatureLevel(0)..=feature.level_for(ToolRelease::CURRENT.known)).contains(&level) {
        true => Ok(()),
        false => Err(Exception::illegal_argument(format!(
            "No feature:{} with feature level {level}",
            feature.name()
        ))),
    }
}

pub(super) fn print_mapping(jvm: &Jvm, release: Option<&str>) -> Result<(), Exception> {
    let release = release.map_or(ToolRelease::CURRENT.stable.to_string(), String::from);
    let version = parse_version(&release, ToolRelease::CURRENT.known)?;
    jvm.println(format_args!("{}={} ({release})", MetadataVersion::NAME, version.level()));
    for feature in Feature::ALL {
        jvm.println(format_args!("{}={}", feature.name(), feature.level_for(version)));
    }
    Ok(())
}

pub(super) fn print_dependencies(
    jvm: &Jvm,
    name: &str,
    level: FeatureLevel,
) -> Result<(), Exception> {
    if name == MetadataVersion::NAME {
        let version = MetadataVersion::at_level(level, ToolRelease::CURRENT.known);
        let version = version.ok_or_else(|| Exception::terse(format!("Unknown {name} {level}")))?;
        jvm.println(format_args!("{name}={level} ({version}) has no dependencies."));
        return Ok(());
    }
    let feature =
        Feature::named(name).ok_or_else(|| Exception::terse(format!("Unknown feature: {name}")))?;
    check_level(feature, level)?;
    match feature.requirement(level) {
        None => jvm.println(format_args!("{name}={level} has no dependencies.")),
        Some(version) => jvm.println(format_args!(
            "{name}={level} requires:\n    {}={} ({version})",
            MetadataVersion::NAME,
            version.level()
        )),
    }
    Ok(())
}
