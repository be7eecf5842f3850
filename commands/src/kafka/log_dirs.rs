//! `kafka-log-dirs`

use kdrill_sim::{BrokerId, LogDirDescription, ReplicaInfo};
use serde::Serialize;

use super::Tool;
use super::args::{BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, jopt};
use super::client::{AdminClient, Settings};
use super::failure::{self, Outcome};
use super::java::{Exception, JavaHash, Table, hash_set, joined, parse_number};
use super::jvm::Jvm;

const DESCRIBE: &Opt =
    &Opt::flag("describe", "Print two lines of progress, and then one of JSON. Required.");
const BROKER_LIST: &Opt = &Opt::text("broker-list", "1,2,3", "Ask only these brokers.");
const TOPIC_LIST: &Opt =
    &Opt::text("topic-list", "name,...", "List only the replicas of these topics.");

pub(super) const TOOL: Tool = Tool {
    name: "kafka-log-dirs",
    summary: "print the size of every replica on brokers' disks",
    options: &[BOOTSTRAP_SERVER, COMMAND_CONFIG, DESCRIBE, BROKER_LIST, TOPIC_LIST],
    subcommands: &[],
    main: |jvm| Box::pin(main(jvm)),
    report: failure::message_and_trace,
};

// The fields stand in the order in which Java's hash maps yield these keys.
#[derive(Serialize)]
struct Report {
    brokers: Vec<Broker>,
    version: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Broker {
    broker: i32,
    log_dirs: Vec<LogDir>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LogDir {
    partitions: Vec<Replica>,
    error: Option<String>,
    log_dir: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Replica {
    partition: String,
    size: u64,
    offset_lag: u64,
    is_future: bool,
}

async fn main(jvm: &Jvm) -> Outcome {
    let args =
        jopt::parse(jvm, "This tool helps to query log directory usage on the specified brokers.")?;
    args.require(&[BOOTSTRAP_SERVER, DESCRIBE])?;
    let mut settings = Settings::of(jvm, &args).await?;
    settings.suggest("client.id", "log-dirs-tool");
    let admin = AdminClient::new(jvm, settings)?;
    let items = |option| {
        let list = args.value(option)?.unwrap_or_default();
        Ok::<Vec<_>, Exception>(list.split(',').filter(|item| !item.is_empty()).collect())
    };
    let topics = items(TOPIC_LIST)?;
    let live = admin.live_brokers().await?;
    let asked: Vec<BrokerId> =
        items(BROKER_LIST)?.into_iter().map(parse_number).collect::<Result<_, _>>()?;
    let mut brokers = if asked.is_empty() { live.clone() } else { hash_set(asked) };
    Table::SetCopy.order(&mut brokers, BrokerId::java_hash);
    let unknown = joined(brokers.iter().filter(|id| !live.contains(id)), ",");
    if !unknown.is_empty() {
        return Err(Exception::terse(format!(
            "ERROR: The given brokers do not exist from --broker-list: {unknown}. Current existent brokers: {}",
            joined(live, ",")
        ))
        .into());
    }

    jvm.println("Querying brokers for log directories information");
    let answers =
        admin.all("describeLogDirs", &brokers, |admin, id| admin.describe_log_dirs(*id)).await?;
    jvm.println(format_args!(
        "Received log directory information from brokers {}",
        joined(&brokers, ",")
    ));
    let mut answers: Vec<_> = brokers.into_iter().zip(answers).collect();
    Table::through_futures(&mut answers, |(id, _)| id.java_hash());
    let brokers = answers.into_iter().map(|(BrokerId(broker), mut dirs)| {
        Table::Sized.order(&mut dirs, |dir| dir.path.java_hash());
        Broker { broker, log_dirs: dirs.into_iter().map(|dir| log_dir(dir, &topics)).collect() }
    });
    let report = Report { brokers: brokers.collect(), version: 1 };
    jvm.println(serde_json::to_string(&report).expect("strings and integers are always JSON"));
    Ok(())
}

fn log_dir(
    LogDirDescription { path, error, mut replicas }: LogDirDescription,
    topics: &[&str],
) -> LogDir {
    let hash = |replica: &ReplicaInfo| replica.partition.java_hash();
    Table::Default.order(&mut replicas, hash);
    replicas
        .retain(|replica| topics.is_empty() || topics.contains(&replica.partition.topic.as_str()));
    Table::Default.order(&mut replicas, hash);
    let replica = |ReplicaInfo { partition, size, offset_lag, is_future }| Replica {
        partition: partition.to_string(),
        size: size.0,
        offset_lag,
        is_future,
    };
    LogDir {
        partitions: replicas.into_iter().map(replica).collect(),
        error: error.map(|error| Exception::from(error).class),
        log_dir: path,
    }
}
