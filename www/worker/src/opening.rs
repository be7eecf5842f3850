//! Which sandbox a visit begins with.

use kdrill::{Error, Sandbox, Setting, Source, Start};
use kdrill_wire::{Address, Arrival, Visit};

use crate::ui::Notice;

pub(crate) struct Opening {
    pub(crate) sandbox: Sandbox,
    pub(crate) notice: Option<Notice>,
    /// Unset when the sandbox stands in for something unreadable, which it must not overwrite.
    pub(crate) may_store: bool,
}

pub(crate) fn open(visit: &Visit) -> Opening {
    match requested(visit) {
        Ok((sandbox, notice)) => Opening { sandbox, notice, may_store: true },
        Err(problem) => Opening {
            sandbox: fresh(&visit.address).unwrap_or_else(|_| {
                Sandbox::new(Start::default()).expect("the default cluster is built in")
            }),
            notice: Some(Notice::Problem(format!(
                "{}. Nothing was overwritten, and this sandbox is not kept until you start over.",
                problem.to_string().trim_end_matches('.')
            ))),
            may_store: false,
        },
    }
}

/// Opens a scenario file, or a cluster file, which has no title.
pub(crate) fn data_file(text: &str) -> Result<Sandbox, Error> {
    let is_scenario = text.lines().any(|line| line.trim_start().starts_with("title"));
    let setting = if is_scenario { Setting::Scenario } else { Setting::Cluster };
    Sandbox::new(setting(Source::File(text.to_owned())).into())
}

type Problem = Box<dyn std::error::Error>;

fn requested(visit: &Visit) -> Result<(Sandbox, Option<Notice>), Problem> {
    let Visit { address, saved, arrival, .. } = visit;
    let (mut sandbox, mut notice) = match (arrival, saved, &address.link) {
        (Arrival::Recovery, Some(saved), _) => return Ok((Sandbox::recover(saved)?, None)),
        (Arrival::Reload, Some(saved), _) => return Ok((Sandbox::open(saved)?, None)),
        (_, _, Some(link)) => return Ok((Sandbox::open_link(link)?, None)),
        (_, Some(saved), _) if !visit.embedded => {
            let sandbox = Sandbox::open(saved)?;
            let has_work = sandbox.branches().iter().any(|branch| branch.commands > 0);
            (sandbox, (has_work && address.step.is_none()).then_some(Notice::Resumed))
        }
        _ => (fresh(address)?, None),
    };
    if let Some(step) = &address.step {
        notice = match step.parse() {
            Ok(step) => sandbox.go_to_step(step).err().map(Notice::from),
            Err(_) => Some(Notice::Problem(format!("The step “{step}” is not a number."))),
        };
    }
    Ok((sandbox, notice))
}

fn fresh(address: &Address) -> Result<Sandbox, Problem> {
    let mut start = match (&address.scenario, &address.cluster) {
        (Some(id), _) => Start::scenario(id),
        (None, Some(name)) => Start::cluster(name),
        (None, None) => Start::default(),
    };
    if let Some(seed) = &address.seed {
        start.seed = seed.parse().map_err(|_| format!("The seed “{seed}” is not a number."))?;
    }
    Ok(Sandbox::new(start)?)
}
