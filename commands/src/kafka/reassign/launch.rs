//! Starting a plan as `--execute --additional` does, but with no process, output or waiting.

use std::cell::RefCell;
use std::collections::BTreeSet;

use kdrill_sim::throttle::{DIR_RATE, REPLICATION_RATES};
use kdrill_sim::{Admin, BrokerId, ByteRate, Cluster, ConfigResource, Endpoint};

use super::Moves;
use super::plan::{Assignment, Plan};
use super::throttles::{rate_changes, throttled_replicas};
use crate::kafka::java::{Exception, joined};
use crate::kafka::jvm::Notes;

/// How many refused partitions a message names.
const MOST_NAMED: usize = 8;

/// The rates of `--throttle` and `--replica-alter-log-dirs-throttle`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Throttles {
    pub between_brokers: Option<ByteRate>,
    pub between_dirs: Option<ByteRate>,
}

/// A plan that is under way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    pub cluster: Cluster,
    /// The brokers of the move that are down, and so have no throttle. The real tool fails on them.
    pub unreached: BTreeSet<BrokerId>,
}

/// Why Kafka would not start a plan.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// In Kafka's words.
    pub message: String,
    /// The likely cause, in kdrill's.
    pub notes: Vec<String>,
}

impl Notes for RefCell<Vec<String>> {
    fn add(&self, text: &str) {
        self.borrow_mut().push(text.to_owned());
    }
}

/// Starts the plan in a JSON file on a fork of `cluster`.
pub fn launch_plan(
    cluster: &Cluster,
    file: &[u8],
    throttles: Throttles,
) -> Result<Launch, Refusal> {
    let (mut fork, notes) = (cluster.clone(), RefCell::default());
    match start(&mut fork, &String::from_utf8_lossy(file), throttles, &notes) {
        Ok(unreached) => Ok(Launch { cluster: fork, unreached }),
        Err(failure) => {
            Err(Refusal { message: failure.message().to_owned(), notes: notes.into_inner() })
        }
    }
}

fn start(
    cluster: &mut Cluster,
    text: &str,
    throttles: Throttles,
    notes: &dyn Notes,
) -> Result<BTreeSet<BrokerId>, Exception> {
    let plan = Plan::parse(notes, text)?;
    plan.check(notes)?;
    let (targets, current) = (plan.assignment(), current_replicas(cluster, &plan)?);
    let is_listed = |id: &BrokerId| cluster.broker(*id).is_some_and(|it| it.standing().is_listed());
    if let Some(id) = plan.brokers().find(|id| !is_listed(id)) {
        notes.add(match cluster.broker(id) {
            None => "If that broker is new or empty, add it first: `lab add ID --rack RACK`.",
            Some(_) => {
                "Every broker in a plan must be live, even one that already holds the replica."
            }
        });
        return Err(Exception::terse(format!("Unknown broker id {id}")));
    }
    let mut admin = cluster.admin(Endpoint::Broker(plan.brokers().next().unwrap_or_default()));
    admin.reach_controller().inspect_err(|_| notes.add("No controller is active; see `why`."))?;

    let mut unreached = BTreeSet::new();
    if let Some(ByteRate(rate)) = throttles.between_brokers {
        let moves: Moves = admin.list_reassignments().into_iter().collect();
        let (lists, brokers) = throttled_replicas(&moves, &current, &targets);
        lists.iter().try_for_each(|(topic, changes)| admin.alter_configs(topic, changes))?;
        unreached = set_rates(&mut admin, brokers, &REPLICATION_RATES, rate)?;
    }
    if let Some(ByteRate(rate)) = throttles.between_dirs {
        set_rates(&mut admin, plan.dirs.keys().map(|it| it.broker).collect(), &[DIR_RATE], rate)?;
    }
    let refused = targets.iter().filter_map(|(partition, target)| {
        Some(format!("{partition}: {}", admin.reassign_partition(partition, target, true).err()?))
    });
    let refused: Vec<_> = refused.take(MOST_NAMED).collect();
    if !refused.is_empty() {
        return Err(Exception::terse(format!(
            "Error reassigning partition(s):\n{}",
            refused.join("\n")
        )));
    }
    for (replica, dir) in &plan.dirs {
        let moved = admin.alter_replica_log_dir(replica.broker, &replica.partition, dir);
        moved.map_err(|error| {
            Exception::terse(format!("Failed to alter dir for {replica}: {error}"))
        })?;
    }
    Ok(unreached)
}

fn current_replicas(cluster: &Cluster, plan: &Plan) -> Result<Assignment, Exception> {
    if let Some(topic) = plan.topics().find(|name| cluster.topic(name).is_none()) {
        return Err(Exception::terse(format!("Topic {topic} not found.")));
    }
    let names = || plan.targets.iter().map(|(name, _)| name);
    let missing =
        joined(names().filter(|name| cluster.partition(name).is_none()).take(MOST_NAMED), ", ");
    if !missing.is_empty() {
        return Err(Exception::terse(format!("Unable to find partition: {missing}")));
    }
    Ok(names()
        .filter_map(|name| Some((name.clone(), cluster.partition(name)?.state().replicas.clone())))
        .collect())
}

/// Returns the brokers that do not answer.
fn set_rates(
    admin: &mut Admin,
    brokers: BTreeSet<BrokerId>,
    names: &[&str],
    rate: u64,
) -> Result<BTreeSet<BrokerId>, Exception> {
    let (live, dead): (BTreeSet<_>, _) =
        brokers.into_iter().partition(|&id| admin.reach(id).is_ok());
    let changes = rate_changes(names, Some(rate));
    live.into_iter()
        .try_for_each(|id| admin.alter_configs(&ConfigResource::Broker(id), &changes))?;
    Ok(dead)
}
