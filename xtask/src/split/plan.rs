//! Which part each function goes to.
//!
//! 1. The **first** part is what ran in the trial: the way to the prompt and the picture.
//! 2. Each command's module, and each of the [`FEATURES`], is a part **of its own**, with all the
//!    code that nothing else calls. It is loaded on first use.
//! 3. The **shared** part is the code that only such parts call, but more than one of them.
//! 4. The **common** part is the rest: the shell, time travel and so on.
//! 5. The **collections** part is taken out of those two. It is the standard library's code for
//!    long lists and for large maps, of which each type has a copy of its own.
//! 6. What ran when the trial built a sandbox is taken out of all of these, since a visit that
//!    cannot use the prebuilt one needs it for its prompt. The **setup** part is what only reading
//!    and building a cluster calls, and the **model** part is the rest.
//!
//! The model, common, shared and collections parts are fetched just after the prompt.

use std::collections::{BTreeMap, BTreeSet};

use super::module::Function;

/// Each module in one of these is a command, or a folder of small ones. A command is a future, so
/// it is entered through the function table. The modules that commands share are called directly.
const COMMAND_FAMILIES: &[&str] = &["kafka", "unix"];

/// The part that reads cluster files, and builds what they describe.
const FILES: &str = "cluster-files";

/// What else is large and seldom used. Each row is the start of a Rust path, and its part.
const FEATURES: &[(&str, &str)] = &[
    ("base64::", "shared"),
    ("jaq_", "unix-jq"),
    ("kdrill::console::Sandbox>::export_runbook", "runbook"),
    ("kdrill::diagnosis::way_out::", "why"),
    ("kdrill::diagnosis::why::", "why"),
    ("kdrill::drill::", "scenario"),
    ("kdrill::engine::setup::Setup>::", FILES),
    ("kdrill::import::", "import"),
    ("kdrill::journal::Journal>::open", "saved"),
    ("kdrill::journal::saved::read", "saved"),
    ("kdrill::monitoring::", "monitoring"),
    ("kdrill::plan::", "plan"),
    ("kdrill::rehearse::", "rehearse"),
    ("kdrill::runbook::", "runbook"),
    ("kdrill::scenario::", "scenario"),
    ("kdrill::start::Setting as serde_core::de::", "saved"),
    ("kdrill::whatif::", "whatif"),
    ("kdrill_commands::host::", "host"),
    ("kdrill_commands::kafka::args::argparse", "argparse"),
    ("kdrill_commands::kafka::client::consumer::", "clients"),
    ("kdrill_commands::kafka::client::membership::", "clients"),
    ("kdrill_commands::kafka::client::outbox::", "clients"),
    ("kdrill_commands::kafka::client::producer::", "clients"),
    ("kdrill_commands::kafka::client::sequencer::", "clients"),
    ("kdrill_commands::kafka::groups::", "groups"),
    ("kdrill_commands::kafka::json_file::", "json"),
    ("kdrill_commands::kafka::reassign::", "kafka-reassign"),
    ("kdrill_commands::lab::", "lab"),
    ("kdrill_commands::metrics::", "metrics"),
    ("kdrill_commands::tool::dates::", "dates"),
    ("kdrill_commands::world::World as kdrill_shell::os::System>::complete", "completion"),
    ("kdrill_commands::world::World as kdrill_shell::fs::Mount>::remove", "host"),
    ("kdrill_commands::world::World as kdrill_shell::fs::Mount>::write", "host"),
    ("kdrill_shell::interpreter::Interpreter>::run_select", "scripts"),
    ("kdrill_shell::interpreter::builtins::declare::", "scripts"),
    ("kdrill_shell::interpreter::builtins::input::", "scripts"),
    ("kdrill_shell::interpreter::builtins::inspect::", "scripts"),
    ("kdrill_shell::interpreter::builtins::process::", "scripts"),
    ("kdrill_shell::interpreter::builtins::ulimit::", "scripts"),
    ("kdrill_shell::interpreter::programs::", "scripts"),
    ("kdrill_shell::regex::", "shared"),
    ("kdrill_shell::shell::Shell as kdrill_shell::editor::Assist>::complete", "completion"),
    ("kdrill_sim::admin::Admin>::charge", "records"),
    ("kdrill_sim::admin::Admin>::commit_offset", "records"),
    ("kdrill_sim::admin::Admin>::fetch_up_to", "records"),
    ("kdrill_sim::admin::Admin>::init_transactions", "transactions"),
    ("kdrill_sim::admin::Admin>::list_offset", "records"),
    ("kdrill_sim::admin::Admin>::produce", "records"),
    ("kdrill_sim::clients::Clients>::groups_with_offsets_in", "groups"),
    ("kdrill_sim::clients::Clients>::note_lockouts", "lockouts"),
    ("kdrill_sim::cluster::Cluster>::advance_life_cycle", "nodes"),
    ("kdrill_sim::cluster::Cluster>::carry_on_transaction", "transactions"),
    ("kdrill_sim::cluster::Cluster>::catch_up_with_controller", "nodes"),
    ("kdrill_sim::cluster::Cluster>::enforce_retention", "copying"),
    ("kdrill_sim::cluster::Cluster>::ensure_transactions_topic", "transactions"),
    ("kdrill_sim::cluster::Cluster>::forecast", "forecast"),
    ("kdrill_sim::cluster::Cluster>::hold_election", "nodes"),
    ("kdrill_sim::cluster::Cluster>::launch_as", "nodes"),
    ("kdrill_sim::cluster::Cluster>::review_groups", "groups"),
    ("kdrill_sim::cluster::Cluster>::review_offsets_of", "groups"),
    ("kdrill_sim::cluster::Cluster>::run_cleaners", "cleaner"),
    ("kdrill_sim::cluster::Cluster>::run_fetchers", "copying"),
    ("kdrill_sim::cluster::Cluster>::run_flows", "copying"),
    ("kdrill_sim::cluster::Cluster>::scale_group", "groups"),
    ("kdrill_sim::cluster::Cluster>::search_least_throttle", "forecast"),
    ("kdrill_sim::cluster::Cluster>::shrink_isrs", "copying"),
    ("kdrill_sim::cluster::Cluster>::turn_slow_disks", "nodes"),
    ("kdrill_sim::cluster::Cluster>::turn_stall", "nodes"),
    ("kdrill_sim::config::node_config::NodeConfig>::read", "properties"),
    ("kdrill_sim::config::properties::", "properties"),
    ("kdrill_sim::config::levels::Levels>::check_step_to", "properties"),
    ("kdrill_sim::controller::Controller>::report_offline_replicas", "nodes"),
    ("kdrill_sim::forecast::", "forecast"),
    ("kdrill_sim::log::Log>::advance_start", "copying"),
    ("kdrill_sim::log::Log>::first_segments", "copying"),
    ("kdrill_sim::log::Log>::producers", "transactions"),
    ("kdrill_sim::node::Node>::set_cut", "nodes"),
    ("kdrill_sim::node::meta_properties::", "nodes"),
    ("kdrill_sim::quorum::", "nodes"),
    ("kdrill_sim::replication::flows::", "copying"),
    ("kdrill_sim::replication::least_throttle::", "forecast"),
    ("kdrill_sim::spec::ProducerSpec as serde_core::de::", FILES),
    ("kdrill_sim::spec::workload::Workload as serde_core::de::", FILES),
    ("kdrill_sim::view::group::GroupView>::members", "groups"),
    ("kdrill_sim::view::partition::PartitionView>::bottleneck", "copying"),
    ("kdrill_worker::importing::", "import"),
    ("kdrill_worker::opening::Opening>::link", "links"),
    ("kdrill_worker::planning::", "planner"),
    ("kdrill_worker::site::", "site"),
    ("kdrill_worker::views::dashboard::", "monitoring"),
    ("kdrill_worker::views::dialogs::", "dialogs"),
    ("kdrill_worker::views::markdown::", "scenario"),
    ("kdrill_worker::views::picture::map::", "large"),
    ("kdrill_worker::views::picture::summary::", "large"),
    ("kdrill_worker::views::planning::", "planner"),
    ("libm::math::rem_pio2", "unix-math"),
    ("miniz_oxide::", "links"),
    ("pulldown_cmark::", "scenario"),
    ("regex_automata::", "unix-jq"),
    ("prebuild", FILES),
    ("toml", FILES),
    ("write_site", "site"),
];

/// A slice of up to 20 elements is sorted by insertion, and so without these. A map needs the last
/// only once it has outgrown one node.
const LARGE_COLLECTIONS: [&str; 7] = [
    "core::slice::sort::stable::",
    "core::slice::sort::unstable::",
    "core::slice::sort::shared::pivot::",
    "core::slice::sort::shared::smallsort::sort",
    "core::slice::sort::shared::smallsort::small_sort",
    "core::slice::sort::shared::smallsort::bidirectional",
    "alloc::collections::btree::node::BalancingContext<",
];

/// Less code than this, in bytes, is not worth a request of its own, and joins the shared part.
const SMALLEST_PART: usize = 4_000;
/// A function that leads to less code than this does not load a part. The compiler merges identical
/// functions under the name of one of them, so the name of a trifle says little about its users.
const SMALLEST_WAY_IN: usize = 1_000;

/// The functions that run without a `call` instruction naming them.
pub(super) struct EntryPoints {
    pub(super) loader: usize,
    pub(super) exported: BTreeSet<usize>,
    pub(super) in_table: BTreeSet<usize>,
}

/// The functions that ran in the trial.
pub(super) struct Ran {
    pub(super) in_first_visit: BTreeSet<usize>,
    /// The others that building a sandbox took.
    pub(super) in_building: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    First,
    /// By its place among the plan's names.
    Later(usize),
}

impl Part {
    /// `www/glue/parts.ts` has the same numbers.
    const STANDING: [&str; 5] = ["model", "setup", "common", "shared", "collections"];
    const MODEL: Self = Self::Later(0);
    const SETUP: Self = Self::Later(1);
    const COMMON: Self = Self::Later(2);
    const SHARED: Self = Self::Later(3);
    const COLLECTIONS: Self = Self::Later(4);

    /// Whether `other` is always loaded before this part is.
    pub(super) fn follows(self, other: Self) -> bool {
        [Self::First, Self::MODEL, Self::COMMON].contains(&other) && other < self
    }
}

#[derive(Hash)]
pub(super) struct Plan {
    /// By function.
    pub(super) parts: Vec<Part>,
    names: Vec<String>,
}

impl Plan {
    pub(super) fn new(functions: &[Function], entries: &EntryPoints, ran: &Ran) -> Self {
        let imported = (0..functions.len()).filter(|&id| functions[id].is_imported());
        let mut first = reachable(functions, [entries.loader], |_| true);
        first.extend(imported.chain(ran.in_first_visit.iter().copied()));

        let size =
            |ids: &BTreeSet<usize>| ids.iter().map(|&id| functions[id].body.len()).sum::<usize>();
        let common_without = |ways_in: &BTreeMap<usize, String>| {
            let is_open = |id: usize| !first.contains(&id) && !ways_in.contains_key(&id);
            let roots = entries.exported.iter().chain(&entries.in_table).filter(|&&id| is_open(id));
            reachable(functions, roots.chain(&first).copied(), is_open)
        };

        // A function that its name assigns to a part is a way into that part, whoever calls it.
        let mut ways_in: BTreeMap<_, _> = (0..functions.len())
            .filter(|id| !first.contains(id))
            .filter_map(|id| {
                Some((id, named_part(&functions[id].name, entries.in_table.contains(&id))?))
            })
            .collect();
        let surely_common = common_without(&ways_in);
        ways_in.retain(|&way, _| {
            size(&reachable(functions, [way], |id| !surely_common.contains(&id))) >= SMALLEST_WAY_IN
        });
        let common = common_without(&ways_in);

        let mut by_part: BTreeMap<_, Vec<_>> = BTreeMap::new();
        ways_in.iter().for_each(|(&way, name)| by_part.entry(name.clone()).or_default().push(way));
        let reaches = Vec::from_iter(by_part.into_iter().map(|(name, ways)| {
            let is_open = |id| !common.contains(&id) && !ways_in.contains_key(&id);
            (name, reachable(functions, ways, is_open))
        }));
        let mut users = vec![0; functions.len()];
        reaches.iter().flat_map(|(_, reach)| reach).for_each(|&id| users[id] += 1);

        let part = |id| match users[id] {
            _ if first.contains(&id) => Part::First,
            0 => Part::COMMON,
            _ => Part::SHARED,
        };
        let names = Part::STANDING.map(String::from).into();
        let mut plan = Self { parts: (0..functions.len()).map(part).collect(), names };
        for (name, mut own) in reaches {
            own.retain(|&id| users[id] == 1);
            if size(&own) >= SMALLEST_PART && !plan.names.contains(&name) {
                own.into_iter().for_each(|id| plan.parts[id] = Part::Later(plan.names.len()));
                plan.names.push(name);
            }
        }
        plan.set_collections_apart(functions);
        plan.set_building_apart(&ran.in_building);
        plan
    }

    fn set_building_apart(&mut self, ran: &BTreeSet<usize>) {
        let files = self.names.iter().position(|name| name == FILES).map(Part::Later);
        for &id in ran {
            self.parts[id] = match self.parts[id] {
                Part::First => Part::First,
                part if Some(part) == files => Part::SETUP,
                _ => Part::MODEL,
            };
        }
    }

    fn set_collections_apart(&mut self, functions: &[Function]) {
        for (part, function) in self.parts.iter_mut().zip(functions) {
            let name = function.name.trim_start_matches('<');
            if [Part::COMMON, Part::SHARED].contains(part)
                && LARGE_COLLECTIONS.iter().any(|path| name.starts_with(path))
            {
                *part = Part::COLLECTIONS;
            }
        }
    }

    pub(super) fn later_parts(&self) -> impl Iterator<Item = (Part, &str)> {
        self.names.iter().enumerate().map(|(number, name)| (Part::Later(number), name.as_str()))
    }
}

fn named_part(function: &str, is_in_table: bool) -> Option<String> {
    let command = COMMAND_FAMILIES.iter().filter(|_| is_in_table).find_map(|family| {
        let (_, path) = function.split_once(&format!("kdrill_commands::{family}::"))?;
        let module = path.split_once("::")?.0;
        let is_module = module.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_'));
        is_module.then(|| format!("{family}-{}", module.replace('_', "-")))
    });
    // Generic code that is called directly follows its callers. In the table it has none to follow,
    // so there its type arguments count.
    let feature = FEATURES.iter().find(|(path, _)| match is_in_table {
        true => function.contains(path),
        false => function.trim_start_matches('<').starts_with(path),
    });
    feature.map(|(_, name)| (*name).to_owned()).or(command)
}

/// The roots, and all that they call through functions that `may_enter` allows.
fn reachable(
    functions: &[Function],
    roots: impl IntoIterator<Item = usize>,
    may_enter: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let (mut pending, mut reached) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(functions[id].callees().filter(|&callee| may_enter(callee)));
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    const LARGE: &[u8] = &[0; SMALLEST_PART];
    const SMALL: &[u8] = &[0; SMALLEST_WAY_IN];
    const TRIFLE: &[u8] = &[0];

    #[test]
    fn a_function_goes_to_the_one_part_that_needs_it() {
        let rows: [(&str, &[u8], &[usize], &str); 18] = [
            ("require_part", SMALL, &[], "first"),
            ("receive", SMALL, &[2, 3, 13, 15, 17], "first"),
            ("kdrill_shell::complete", LARGE, &[14], "common"),
            ("kdrill::import::read", SMALL, &[4, 2], "import"),
            ("serde_json::parse", LARGE, &[], "import"),
            ("kdrill_commands::kafka::new_tool::main", LARGE, &[7, 8], "kafka-new-tool"),
            ("kdrill_commands::kafka::topics::main", LARGE, &[7, 3], "kafka-topics"),
            ("kdrill_commands::kafka::client::connect", LARGE, &[], "shared"),
            ("kdrill_commands::kafka::client::produce", SMALL, &[], "kafka-new-tool"),
            ("kdrill_commands::unix::tiny::run", SMALL, &[], "shared"),
            ("<kdrill_commands::kafka::Tool>::words", LARGE, &[], "common"),
            ("kdrill::rehearse::command", LARGE, &[], "first"),
            ("drop_in_place::<kdrill::import::Import>", TRIFLE, &[], "common"),
            ("<BTreeMap<kdrill::import::Key>>::insert", LARGE, &[], "common"),
            ("core::slice::sort::stable::driftsort_main::<u8>", LARGE, &[], "collections"),
            ("<kdrill::engine::setup::Setup>::build", LARGE, &[16, 17], "setup"),
            ("toml::de::Error::custom", LARGE, &[], FILES),
            ("<kdrill_sim::controller::Controller>::commit", LARGE, &[], "model"),
        ];
        let functions = rows.map(|(name, body, callees, _)| Function {
            name: name.to_owned(),
            body,
            calls: callees.iter().map(|&callee| (0..0, callee)).collect(),
            ..Function::default()
        });
        let entries =
            EntryPoints { loader: 0, exported: [0, 1].into(), in_table: [5, 6, 9, 10, 12].into() };
        let ran = Ran { in_first_visit: [1, 11].into(), in_building: [15, 17].into() };
        let plan = Plan::new(&functions, &entries, &ran);
        for ((name, .., expected), part) in rows.iter().zip(&plan.parts) {
            let found = plan.later_parts().find(|(it, _)| it == part);
            assert_eq!(found.map_or("first", |(_, name)| name), *expected, "{name}");
        }
    }
}
