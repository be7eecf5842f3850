//! Opening saved work whose start this release would refuse.
//!
//! A release may check cluster files more strictly than the one that the work was saved with. The
//! user's commands and files matter more than the part that fails the check, so that part is left
//! out. The start in the journal stays as it was written.

use std::collections::BTreeMap;
use std::rc::Rc;

use kdrill_sim::spec::{ClusterSpec, Deployment};
use kdrill_sim::{Cluster, Timestamp};

use super::Setup;
use crate::{Error, Mistake, Scenario, Setting, Source, Start};

/// Finding a part builds the cluster a dozen times, so a start with more faults is given up.
const MOST_FAULTS: usize = 8;

/// The setup, and a notice if it is not all that `start` asks for.
pub(crate) fn set_up_saved(start: &Start) -> Result<(Rc<Setup>, Option<String>), Error> {
    let refusal = match Setup::new(start) {
        Ok(setup) => return Ok((setup, None)),
        // Built-in names are never withdrawn, so this work comes from a newer kdrill.
        Err(error @ (Error::UnknownCluster { .. } | Error::UnknownScenario { .. })) => {
            return Err(error);
        }
        Err(refusal) => refusal.to_string(),
    };
    let mut left_out = Vec::new();
    let (setup, remedy) = match mended(start, &mut left_out) {
        Some(setup) => (setup, format!("without {}", left_out.join(", ")).replace('\n', " ")),
        None => {
            let stand_in = Start { seed: start.seed, strict: start.strict, ..Start::default() };
            (Setup::new(&stand_in)?, format!("on the cluster {} instead", stand_in.label()))
        }
    };
    let refusal = refusal.trim_end_matches('.');
    let notice =
        format!("This kdrill refuses the start of this work, so it is open {remedy}. {refusal}.");
    Ok((setup, Some(notice)))
}

fn mended(start: &Start, left_out: &mut Vec<String>) -> Option<Rc<Setup>> {
    let (mut spec, mut scenario) = read_without_refused_lines(start.clone(), left_out)?;
    while let Some(refused) = refused_part(&spec)? {
        left_out.push(refused.to_string());
        refused.remove_from(&mut spec.cluster);
        (left_out.len() <= MOST_FAULTS).then_some(())?;
    }
    if let Ok(setup) = Setup::build(start, &spec, scenario.clone()) {
        return Some(setup);
    }
    scenario.as_mut()?.drill.as_mut()?.incident.clear();
    left_out.push("the drill's incident".to_owned());
    Setup::build(start, &spec, scenario).ok()
}

fn read_without_refused_lines(
    mut start: Start,
    left_out: &mut Vec<String>,
) -> Option<(Deployment, Option<Scenario>)> {
    for _ in 0..=MOST_FAULTS {
        match (Setup::read(&start), &mut start.setting) {
            (Ok(parts), _) => return Some(parts),
            (
                Err(
                    Error::ClusterFile(Mistake { line: Some(number), .. })
                    | Error::ScenarioFile(Mistake { line: Some(number), .. }),
                ),
                Setting::Cluster(Source::File(text)) | Setting::Scenario(Source::File(text)),
            ) => {
                let lines =
                    text.lines().zip(1..).map(|(line, n)| if n == number { "" } else { line });
                *text = lines.collect::<Vec<_>>().join("\n");
                left_out.push(format!("line {number} of its file"));
            }
            _ => break,
        }
    }
    None
}

/// Something that a cluster can do without.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// A name and a value, wherever they are set: an import may have them on every topic.
    Config(String, String),
    Topic(String),
    Group(String),
}

impl Part {
    fn remove_from(&self, spec: &mut ClusterSpec) {
        keep_parts(spec, |part| part != self);
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Config(name, value) => write!(f, "the config {name}={value}"),
            Self::Topic(name) => write!(f, "the topic {name}"),
            Self::Group(name) => write!(f, "the group {name}"),
        }
    }
}

/// Asks about the topics, the groups and then the configs, so that no part needs a later one.
fn keep_parts(spec: &mut ClusterSpec, mut is_kept: impl FnMut(&Part) -> bool) {
    spec.topics.retain(|topic| is_kept(&Part::Topic(topic.name.clone())));
    spec.groups.retain(|group| is_kept(&Part::Group(group.name.clone())));
    let of_brokers = spec.brokers.iter_mut().map(|broker| &mut broker.dynamic_config);
    let of_topics = spec.topics.iter_mut().map(|topic| &mut topic.config);
    for configs in
        [&mut spec.config, &mut spec.dynamic_config].into_iter().chain(of_brokers).chain(of_topics)
    {
        configs.retain(|name, value| is_kept(&Part::Config(name.clone(), value.clone())));
    }
}

/// The first part with which the cluster is refused, if it is. `None` if its brokers alone are.
fn refused_part(spec: &Deployment) -> Option<Option<Part>> {
    let passes = |spec: &Deployment| Cluster::deploy(spec, 0, Timestamp::START).is_ok();
    if passes(spec) {
        return Some(None);
    }
    let mut ranks = BTreeMap::new();
    keep_parts(&mut spec.cluster.clone(), |part| {
        let next = ranks.len();
        ranks.entry(part.clone()).or_insert(next);
        true
    });
    let passes_with = |count: &usize| {
        let mut trial = spec.clone();
        keep_parts(&mut trial.cluster, |part| ranks[part] < *count);
        passes(&trial)
    };
    let rank = Vec::from_iter(0..ranks.len()).partition_point(passes_with).checked_sub(1)?;
    Some(ranks.into_iter().find(|(_, found)| *found == rank).map(|(part, _)| part))
}
