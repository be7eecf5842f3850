//! `lab`: what Kafka's tools cannot do, such as faults and traffic.

mod change;
mod faults;
mod look;
mod rate;

use std::collections::BTreeSet;

use kdrill_shell::Status;
use kdrill_shell::fs::HOME;

pub use self::rate::parse_rate;
use crate::host::Change;
use crate::{ADMIN_HOST, Command, Context, Failure};

/// Each verb's usage and what it does.
const VERBS: [(&str, &str); 27] = [
    ("ps", "list the hosts and their state"),
    ("dist", "count each broker's replicas and leaderships"),
    ("urp", "list the under-replicated partitions"),
    ("stop HOST...", "shut a node down in a controlled way"),
    ("kill HOST...", "crash a node"),
    ("start HOST...", "launch a node, formatting an empty disk first"),
    ("rm HOST...", "crash a node, and lose its disk"),
    ("pause HOST...", "freeze a node"),
    ("resume HOST...", "let a frozen node go on"),
    (
        "add ID [--rack RACK] [--disk SIZE] [--disks N] [--disk-speed RATE]\n      [--network RATE] [--role controller]",
        "start a new broker, or a controller that has no vote yet",
    ),
    ("up PROFILE", "start the brokers that the cluster keeps under a profile"),
    ("load --topic REGEX --rate BYTES_PER_S", "set each matching topic's traffic; 0 ends it"),
    ("group stop|start GROUP", "stop or start the consumers of one of the cluster's own groups"),
    ("cleaner kill HOST", "end a broker's log cleaner, until the broker restarts"),
    (
        "stall HOST --for TIME --every TIME",
        "freeze a node again and again, as long garbage collections do",
    ),
    (
        "disk slow HOST RATE [--for TIME --every TIME]",
        "slow a broker's disks, for good or in spells",
    ),
    ("disk fail HOST [DIR]", "break the disk under a dir"),
    ("disk replace HOST [DIR]", "give a node that is down an empty disk; with no DIR, all of them"),
    ("cut HOST [HOST]...", "cut a broker off from these nodes, or from all"),
    (
        "heal HOST|GROUP...",
        "end the stalls, slow disks and cuts of a node, or the faults of a group",
    ),
    ("hot PARTITION PERCENT|off", "give a partition that share of its topic's traffic"),
    ("hang PARTITION", "leave a transaction open that no coordinator knows of"),
    ("group scale GROUP COUNT", "set how many consumers a group has"),
    ("group slow GROUP RATE", "have them read no faster than this from each topic"),
    (
        "group crash CONSUMER [--every TIME]",
        "kill one, such as billing-2; or kill and restart it again and again",
    ),
    ("group poison GROUP PARTITION", "write a record that they cannot get past"),
    ("cli TOOL...", "run a tool on the host admin"),
];

pub(crate) fn commands() -> Vec<Command> {
    let words = |_: &_| {
        let verbs =
            BTreeSet::from_iter(VERBS.iter().filter_map(|(usage, _)| usage.split(' ').next()))
                .into_iter();
        let options = change::ADD_OPTIONS.into_iter().chain(["rate", "topic", "for", "every"]);
        verbs.map(String::from).chain(options.map(|name| format!("--{name}"))).collect()
    };
    vec![Command::new("lab", "add brokers and traffic, and cause faults", lab).completing(words)]
}

async fn lab(cx: Context) -> Result<Status, Failure> {
    let words: Vec<&str> = cx.args().iter().map(String::as_str).collect();
    match words[..] {
        [] | ["help" | "--help" | "-h"] => cx.print(help()).await,
        ["cli", tool, ..] if !tool.starts_with('-') => return cli(&cx, &words[1..]).await,
        ["help", verb] | [verb, .., "--help" | "-h"] => cx.print(help_on(verb)?).await,
        ["ps"] => print_view(&cx, look::hosts).await,
        ["dist"] => print_view(&cx, look::distribution).await,
        ["urp"] => {
            return cli(&cx, &look::under_replicated(&cx).each_ref().map(String::as_str)).await;
        }
        ["stop", _, ..] => Change::Stop.make(&cx, &words[1..]).await?,
        ["kill", _, ..] => Change::Kill.make(&cx, &words[1..]).await?,
        ["start", _, ..] => Change::Start.make(&cx, &words[1..]).await?,
        ["rm", _, ..] => Change::Wipe.make(&cx, &words[1..]).await?,
        ["pause", _, ..] => Change::Pause.make(&cx, &words[1..]).await?,
        ["resume", _, ..] => Change::Resume.make(&cx, &words[1..]).await?,
        ["add", id, ref options @ ..] => {
            change::add(&cx, id, named("add", options, change::ADD_OPTIONS)?)?
        }
        ["up", profile] => {
            cx.cluster_mut().start_profile(profile).map(drop).map_err(Failure::new)?
        }
        ["load", ref options @ ..] => match named("load", options, ["topic", "rate"])? {
            [Some(pattern), Some(rate)] => change::load(&cx, pattern, rate)?,
            _ => return Err(misuse("load")),
        },
        ["group", verb @ ("stop" | "start"), group] => {
            cx.cluster_mut().set_group_running(group, verb == "start").map_err(Failure::new)?;
        }
        [verb @ ("stall" | "disk" | "cut" | "heal" | "hot" | "hang" | "group"), ref rest @ ..] => {
            faults::inject(&mut cx.cluster_mut(), verb, rest)?
        }
        ["cleaner", "kill", host] => change::kill_cleaner(&cx, host)?,
        [verb, ..] => return Err(misuse(verb)),
    }
    Ok(Status::SUCCESS)
}

async fn print_view(cx: &Context, view: fn(&kdrill_sim::Cluster) -> String) {
    let text = view(&cx.cluster());
    cx.print(text).await;
}

async fn cli(cx: &Context, words: &[&str]) -> Result<Status, Failure> {
    let launch = cx.command(words.iter().copied());
    let launch = if cx.host() == ADMIN_HOST { launch } else { launch.on_host(ADMIN_HOST, HOME) };
    let not_started = |error: kdrill_shell::SpawnError| {
        Failure::new(format!("{}: {error}", words[0])).with_status(error.status())
    };
    launch.run().await.map_err(not_started)
}

/// The values of the options `names`, each given as `--name value` or `--name=value`.
fn named<'a, const N: usize>(
    verb: &str,
    words: &[&'a str],
    names: [&str; N],
) -> Result<[Option<&'a str>; N], Failure> {
    let mut values = [None; N];
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        let option = word.split_once('=').or_else(|| Some((word, words.next()?)));
        let (flag, value) = option.ok_or_else(|| misuse(verb))?;
        let index = names.iter().position(|name| flag.strip_prefix("--") == Some(name));
        values[index.ok_or_else(|| misuse(verb))?] = Some(value);
    }
    Ok(values)
}

/// The entries of [`VERBS`] for one verb.
fn forms_of(verb: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    VERBS.into_iter().filter(move |(usage, _)| usage.split(' ').next() == Some(verb))
}

fn misuse(verb: &str) -> Failure {
    let usages = Vec::from_iter(forms_of(verb).map(|(usage, _)| usage));
    let message = match usages[..] {
        [_, ..] => format!("usage: lab {}", usages.join("\n       lab ")),
        [] => format!("there is no verb '{verb}'; `lab help` lists them"),
    };
    Failure::new(message).with_status(Status::USAGE)
}

fn help_on(verb: &str) -> Result<String, Failure> {
    let forms = forms_of(verb).map(|(usage, does)| format!("usage: lab {usage}\n  {does}\n"));
    Some(String::from_iter(forms)).filter(|it| !it.is_empty()).ok_or_else(|| misuse(verb))
}

fn help() -> String {
    let verbs = VERBS.iter().map(|(usage, does)| match usage.len() {
        ..22 => format!("  {usage:22}{does}\n"),
        _ => format!("  {usage}\n{:24}{does}\n", ""),
    });
    format!(
        "usage: lab VERB ...\n\nDoes to the simulated cluster what Kafka's tools cannot. A node is a \
         broker or\na controller, and its id serves as HOST.\n\n{}",
        verbs.collect::<String>()
    )
}
