//! The `why` command.

use std::collections::{BTreeMap, BTreeSet};

use kdrill_commands::{Command, Context, Failure};
use kdrill_sim::{
    BrokerId, Cluster, Finish, Forecast, PartitionView, Task, Timestamp, TopicPartition,
};

use super::{Finding, diagnose, explain, trial, way_out};
use crate::forks::has_stalled;
use crate::words::{clock, columns, listed, span, wrapped};

const USAGE: &str = "\
usage: why [PARTITION | BROKER | CONTROLLER | TOPIC | GROUP]...

Explains the cluster's present state, and says when each copy will end. Alone, it lists what is
wrong now. Examples: why orders-0, why broker-3, why 3, why controller-1, why orders, why billing.
";

enum Subject {
    Everything,
    Partition(TopicPartition),
    /// Or a controller.
    Broker(BrokerId),
    Topic(String),
    /// With its home, and the partitions that it reads which are in trouble.
    Group(Vec<TopicPartition>),
}

/// `asked` is called each time that it runs.
pub(crate) fn command(asked: impl Fn() + 'static) -> Command {
    let summary = "explain what is wrong, or one partition, node, topic or group";
    let run = move |cx| {
        asked();
        why(cx)
    };
    Command::new("why", summary, run).completing(|cluster| {
        let partitions = cluster.partitions().map(|partition| partition.name().to_string());
        partitions.chain(cluster.machines().map(|node| node.host().to_owned())).collect()
    })
}

async fn why(cx: Context) -> Result<(), Failure> {
    if cx.args().iter().any(|word| word == "--help" || word == "-h") {
        cx.print(USAGE).await;
    } else if cx.args().is_empty() {
        answer(&cx, Subject::Everything, Vec::new()).await;
    } else {
        for word in cx.args() {
            let (subject, facts) = look_up(&cx.cluster(), word).ok_or_else(|| {
                Failure::new(format!(
                    "there is no partition, broker, topic or group '{word}'; see `why --help`"
                ))
            })?;
            answer(&cx, subject, facts).await;
        }
    }
    Ok(())
}

fn look_up(cluster: &Cluster, word: &str) -> Option<(Subject, Vec<String>)> {
    let host = word.split(':').next()?;
    let id = word.strip_prefix("broker-").unwrap_or(word).parse().ok();
    let partition = word.parse::<TopicPartition>().ok().and_then(|name| cluster.partition(&name));
    if let Some(broker) = cluster.broker_at(host).or_else(|| cluster.broker(id?)) {
        Some((Subject::Broker(broker.id()), explain::broker(cluster, broker)))
    } else if let Some(partition) = partition {
        Some((Subject::Partition(partition.name()), explain::partition(cluster, partition)))
    } else if let Some(topic) = cluster.topic(word) {
        Some((Subject::Topic(word.to_owned()), explain::topic(topic)))
    } else {
        let Some(group) = cluster.groups().find(|group| group.name() == word) else {
            let node = cluster.machine_at(host).or_else(|| cluster.machine(id?))?;
            return Some((Subject::Broker(node.id()), explain::controller(cluster, node)));
        };
        let used = group.offsets().map(|(partition, _)| partition);
        let is_troubled = |it: &PartitionView<'_>| {
            it.is_under_min_isr() || it.refused_rate().0 > 0 || it.oldest_transaction().is_some()
        };
        let used = used.filter(is_troubled).chain(group.home());
        Some((Subject::Group(used.map(|it| it.name()).collect()), explain::group(group)))
    }
}

impl Subject {
    fn covers(&self, partitions: &[TopicPartition], brokers: &[BrokerId]) -> bool {
        match self {
            Self::Everything => true,
            Self::Partition(name) => partitions.contains(name),
            Self::Broker(id) => brokers.contains(id),
            Self::Topic(name) => partitions.iter().any(|it| it.topic == *name),
            Self::Group(used) => used.iter().any(|name| partitions.contains(name)),
        }
    }

    /// A new replica's way into the ISR is told as the move that it is part of.
    fn awaits(&self, cluster: &Cluster, task: &Task) -> bool {
        let (Task::Reassignment(name) | Task::CatchUp(name, _) | Task::DirMove(name, _)) = task;
        let Some(state) = cluster.partition(name).map(|it| it.state()) else { return false };
        let brokers = match task {
            Task::Reassignment(_) => [state.adding.as_slice(), &state.removing].concat(),
            Task::CatchUp(_, id) if state.adding.contains(id) || state.removing.contains(id) => {
                return false;
            }
            Task::CatchUp(_, id) | Task::DirMove(_, id) => vec![*id],
        };
        self.covers(std::slice::from_ref(name), &brokers)
    }
}

async fn answer(cx: &Context, subject: Subject, facts: Vec<String>) {
    let (cluster, width) = (cx.cluster().clone(), columns(cx));
    let mut findings = diagnose(&cluster);
    findings.retain(|finding| subject.covers(&finding.partitions, &finding.brokers));
    // What is under way is followed on a fork, to see how it ends if nobody steps in.
    let is_awaited = |task: &Task| subject.awaits(&cluster, task);
    let (forecast, is_complete) = trial::forecast(cx, &cluster, is_awaited).await;
    let needed = findings.iter().filter_map(|finding| finding.needed_throttle).max();
    let mut advice =
        way_out::advice(cx, &cluster, (&forecast, is_complete), needed, is_awaited).await;
    // A move that will stall needs more than a word on how to go faster.
    let will_stall = has_stalled(&forecast) && advice.is_some();
    let concerned = (findings.iter_mut())
        .filter(|it| it.needed_throttle.is_some() || will_stall && it.is_throttled_move);
    concerned.for_each(|finding| finding.help = advice.take().unwrap_or_default());
    let mut blocks = vec![facts.iter().map(|fact| wrapped("", fact, width)).collect::<String>()];
    blocks.extend(findings.iter().map(|Finding { text, help, is_summary, .. }| {
        let help = (!help.is_empty()).then(|| wrapped("  > ", help, width));
        let is_told = *is_summary && matches!(subject, Subject::Partition(_));
        (!is_told).then(|| wrapped("* ", text, width)).into_iter().chain(help).collect()
    }));
    let mut outlook = endings(cluster.now(), &forecast);
    let reached = span(forecast.cluster().now().since(cluster.now()));
    outlook.extend((!is_complete).then(|| format!("Some copies will take more than {reached}.")));
    let advice = advice.map(|advice| wrapped("  > ", &advice, width));
    blocks.push(outlook.iter().map(|line| wrapped("", line, width)).chain(advice).collect());
    if findings.is_empty() && outlook.is_empty() {
        blocks.push(all_clear(&cluster, &subject, width));
    }
    blocks.retain(|block| !block.is_empty());
    cx.print(blocks.join("\n")).await;
}

/// A healthy cluster may still be one broker away from an outage.
fn all_clear(cluster: &Cluster, subject: &Subject, width: usize) -> String {
    let (mut unreplicated, mut without_spare) = (BTreeSet::new(), BTreeSet::new());
    for partition in cluster.partitions() {
        let replicas = &partition.state().replicas;
        if replicas.len() <= partition.min_isr() && subject.covers(&[partition.name()], replicas) {
            let topics = if replicas.len() == 1 { &mut unreplicated } else { &mut without_spare };
            topics.insert(partition.topic());
        }
    }
    let risks = [
        listed(unreplicated)
            .map(|it| format!("Partitions of {it} would go offline: they have one replica.")),
        listed(without_spare).map(|it| {
            format!(
                "Partitions of {it} would refuse writes with acks=all: min.insync.replicas needs \
                 every replica that they have."
            )
        }),
    ];
    let risks: String = risks.iter().flatten().map(|risk| wrapped("* ", risk, width)).collect();
    if risks.is_empty() {
        return "Nothing is wrong.\n".to_owned();
    }
    let help = "`whatif` tries the loss of each broker and rack, \
                and `plan replication-factor` adds replicas.";
    format!("Nothing has failed, but if one broker did:\n{risks}{}", wrapped("  > ", help, width))
}

/// A line for each kind of task and each fate.
fn endings(now: Timestamp, forecast: &Forecast) -> Vec<String> {
    let mut groups: BTreeMap<_, (Vec<_>, Option<Timestamp>)> = BTreeMap::new();
    for (task, finish) in forecast.finishes() {
        let (kind, name) = match task {
            Task::Reassignment(name) => ("the move of".to_owned(), name),
            Task::CatchUp(name, id) => (format!("broker {id}'s recovery of"), name),
            Task::DirMove(name, id) => (format!("broker {id}'s change of disk for"), name),
        };
        let (fate, at) = match finish {
            Finish::At(at) => ("will end", Some(at)),
            Finish::Never => ("will never end", None),
            Finish::BeyondHorizon => ("will take more than 90 days", None),
        };
        let (names, last) = groups.entry((kind, fate)).or_default();
        names.push(name);
        *last = at.max(*last);
    }
    let lines = groups.into_iter().map(|((kind, fate), (names, last))| {
        let time = last.map(|at| format!(" at {}, in {}", clock(at), span(at.since(now))));
        let names = listed(names).unwrap_or_default();
        format!("Left alone, {kind} {names} {fate}{}.", time.unwrap_or_default())
    });
    lines.collect()
}
