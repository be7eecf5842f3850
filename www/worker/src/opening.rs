//! Which sandbox a visit begins with.

use kdrill::{Error, Sandbox, Setting, Source, Start};
use kdrill_wire::{Address, Arrival, Home, OtherWork, Visit};

use crate::keeping::{Provenance, usual_name};
use crate::prebuilt;
use crate::ui::Notice;

pub(crate) struct Opening {
    pub(crate) sandbox: Sandbox,
    pub(crate) notice: Option<Notice>,
    pub(crate) provenance: Provenance,
}

impl Opening {
    /// Work that the user has brought or begun, which is added to what they have.
    pub(crate) fn added(sandbox: Sandbox, home: Home) -> Self {
        let other_work = Some(OtherWork::at(home, false));
        Self {
            sandbox,
            notice: None,
            provenance: Provenance { other_work, is_brought: true, name: None },
        }
    }

    /// The same for a link or a session file, which may hold someone else's commands.
    pub(crate) fn shared(sandbox: Sandbox, home: Home, name: String) -> Self {
        let other_work = Some(OtherWork::at(home, has_commands(&sandbox)));
        let provenance = Provenance { other_work, is_brought: true, name: Some(name) };
        Self { sandbox, notice: None, provenance }
    }

    pub(crate) fn link(fragment: &str) -> Result<Self, Error> {
        let sandbox = Sandbox::open_link(fragment)?;
        let name = format!("{} (from a link)", usual_name(&sandbox));
        Ok(Self::shared(sandbox, Home::Here, name))
    }

    fn kept(sandbox: Sandbox) -> Self {
        Self { sandbox, notice: None, provenance: Provenance::default() }
    }
}

pub(crate) fn open(visit: &Visit) -> Opening {
    requested(visit).unwrap_or_else(|problem| {
        let sandbox = fresh(&visit.address).unwrap_or_else(|_| {
            Sandbox::new(Start::default()).expect("the default cluster is built in")
        });
        let notice = Notice::Problem(format!(
            "{}. Nothing was overwritten: what you do here is kept as other work.",
            problem.to_string().trim_end_matches('.')
        ));
        let is_own_address = visit.saved.is_some() && visit.address.link.is_none();
        let home = if is_own_address { Home::Here } else { Home::Nowhere };
        let provenance =
            Provenance { other_work: Some(OtherWork::at(home, false)), ..Provenance::default() };
        Opening { sandbox, notice: Some(notice), provenance }
    })
}

/// Opens a scenario file, or a cluster file, which has no title.
pub(crate) fn data_file(text: &str) -> Result<Sandbox, Error> {
    let is_scenario = text.lines().any(|line| line.trim_start().starts_with("title"));
    let setting = if is_scenario { Setting::Scenario } else { Setting::Cluster };
    Sandbox::new(setting(Source::File(text.to_owned())).into())
}

fn has_commands(sandbox: &Sandbox) -> bool {
    sandbox.branches().iter().any(|branch| branch.commands > 0)
}

type Problem = Box<dyn std::error::Error>;

fn requested(visit: &Visit) -> Result<Opening, Problem> {
    let Visit { address, saved, arrival, .. } = visit;
    let mut opening = match (arrival, saved, &address.link) {
        (Arrival::Recovery, Some(saved), _) => return Ok(Opening::kept(Sandbox::recover(saved)?)),
        (Arrival::Reload, Some(saved), _) => return Ok(Opening::kept(Sandbox::open(saved)?)),
        (Arrival::Missing, ..) => {
            return Err("This address names saved work that this browser does not have. To pass \
                        work on, use Share"
                .into());
        }
        (_, Some(saved), link) => {
            let sandbox = Sandbox::open(saved)?;
            let is_resumed = link.is_some() || has_commands(&sandbox) && address.step.is_none();
            Opening { notice: is_resumed.then_some(Notice::Resumed), ..Opening::kept(sandbox) }
        }
        (_, None, Some(link)) => return Ok(Opening::link(link)?),
        (_, None, None) => Opening::kept(fresh(address)?),
    };
    if let Some(step) = address.step.as_ref().filter(|_| address.link.is_none()) {
        opening.notice = match step.parse() {
            Ok(step) => opening.sandbox.go_to_step(step).err().map(Notice::from),
            Err(_) => Some(Notice::Problem(format!("The step “{step}” is not a number."))),
        };
    }
    Ok(opening)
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
    Ok(prebuilt::take_or_build(start)?)
}
