//! The options of `kafka-producer-perf-test`.

use std::time::Duration;

use super::payloads::Payloads;
use crate::kafka::args::ValueType::{Double, Integer, Long};
use crate::kafka::args::argparse::Parser;
use crate::kafka::args::{Args, BOOTSTRAP_SERVER, COMMAND_CONFIG, Need, Opt, Support};
use crate::kafka::client::Settings;
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::{Exception, split};
use crate::kafka::jvm::Jvm;

const PAIR: &str = "PROP-NAME=PROP-VALUE";

pub(super) const OPTIONS: &[Opt] = &[
    BOOTSTRAP_SERVER.labelled("BOOTSTRAP-SERVER"),
    Opt::text("topic", "TOPIC", "Where to write.").need(Need::Required),
    Opt::text("num-records", "NUM-RECORDS", "How many records to write.")
        .of(Long)
        .need(Need::Required),
    Opt::text("record-size", "RECORD-SIZE", "Values of this many bytes.")
        .of(Integer)
        .need(Need::OneOf),
    Opt::text("payload-file", "PAYLOAD-FILE", "Values drawn at random from this file.")
        .need(Need::OneOf),
    Opt::flag("payload-monotonic", "Values that count up from 0.").need(Need::OneOf),
    Opt::text("payload-delimiter", "PAYLOAD-DELIMITER", "What separates the file's values.")
        .or("\\n"),
    Opt::text(
        "throughput",
        "THROUGHPUT",
        "Records per second, or -1 for all that the network takes.",
    )
    .of(Double)
    .need(Need::Required),
    Opt::text("producer-props", PAIR, "The old name of --command-property.").many_values(),
    Opt::text("command-property", PAIR, "Client settings, such as acks=1.").many_values(),
    Opt::text("producer.config", "CONFIG-FILE", "The old name of --command-config."),
    COMMAND_CONFIG.labelled("CONFIG-FILE"),
    Opt::flag("print-metrics", "The client's metrics.").support(Support::NotSimulated),
    Opt::text("transactional-id", "TRANSACTIONAL-ID", "Write in transactions.")
        .support(Support::NotSimulated),
    Opt::text(
        "transaction-duration-ms",
        "TRANSACTION-DURATION",
        "How long each transaction lasts.",
    )
    .of(Long)
    .support(Support::NotSimulated),
    Opt::text("warmup-records", "WARMUP-RECORDS", "Add a second total that leaves out so many.")
        .of(Long)
        .or("0"),
    Opt::text("reporting-interval", "INTERVAL-MS", "The time between lines of progress.")
        .of(Long)
        .or("5000"),
];

pub(super) struct Test {
    pub(super) topic: String,
    pub(super) records: u64,
    pub(super) warmup: u64,
    /// Records per second; negative for no limit.
    pub(super) throughput: f64,
    pub(super) interval: Duration,
    pub(super) payloads: Payloads,
    pub(super) settings: Settings,
}

pub(super) async fn parse(jvm: &Jvm) -> Outcome<Test> {
    let parser =
        Parser::new(jvm, "Writes records as fast as asked, and reports rates and latencies.");
    if jvm.words().is_empty() {
        parser.help();
        return Err(Failure::Exit(0));
    }
    // The addresses may also come from a property, so they are assumed only further down.
    let args = parser.parse(jvm.words(), None)?;
    let assumed = jvm.assumed_servers();
    if let Some(problem) = problem(&args, assumed.is_some())? {
        return Err(parser.refuse(problem));
    }
    args.refuse_unsimulated()?;
    let payloads = Payloads::read(jvm, &args).await?;

    let pairs = args.renamed(jvm, "producer-props", "command-property");
    let file = args.renamed(jvm, "producer.config", COMMAND_CONFIG.name);
    let mut settings = Settings::load(jvm, args.value(file)?).await?;
    for pair in args.values(pairs) {
        let [key, value] = split(pair, '=')[..] else {
            return Err(Exception::illegal_argument(format!("Invalid property: {pair}")).into());
        };
        settings.set(key, value);
    }
    settings.suggest("client.id", "perf-producer-client");
    match (args.value(BOOTSTRAP_SERVER.name)?, assumed) {
        (Some(servers), _) => settings.set(Settings::SERVERS, servers),
        (None, Some(servers)) => settings.suggest(Settings::SERVERS, &servers),
        (None, None) => {}
    }
    if settings.get("transactional.id").is_some() {
        return Err(Failure::NotSimulated("transactional.id".to_owned()));
    }
    let count = |option| {
        Ok::<_, Exception>(args.number::<i64>(option)?.unwrap_or(0).max(0).cast_unsigned())
    };
    Ok(Test {
        topic: args.value("topic")?.unwrap_or_default().to_owned(),
        records: count("num-records")?,
        warmup: count("warmup-records")?,
        throughput: args.number("throughput")?.unwrap_or_default(),
        interval: Duration::from_millis(count("reporting-interval")?),
        payloads,
        settings,
    })
}

fn problem(args: &Args, servers_are_assumed: bool) -> Result<Option<&'static str>, Exception> {
    let number = |option| args.number::<i64>(option);
    let not_positive = |option| Ok::<_, Exception>(number(option)?.is_some_and(|value| value <= 0));
    let sources = [
        "bootstrap-server",
        "command-property",
        "producer-props",
        "producer.config",
        "command-config",
    ];
    let checks = [
        (not_positive("num-records")?, "--num-records should be greater than zero."),
        (
            number("warmup-records")? >= number("num-records")?,
            "The value for --warmup-records must be strictly fewer than the number of records in \
             the test, --num-records.",
        ),
        (not_positive("record-size")?, "--record-size should be greater than zero."),
        (
            args.among(&sources).is_empty() && !servers_are_assumed,
            "At least one of --bootstrap-server, --command-property, --producer-props, \
             --producer.config or --command-config must be specified.",
        ),
        (
            args.has("command-property") && args.has("producer-props"),
            "--command-property and --producer-props cannot be specified together.",
        ),
        (
            args.has("command-config") && args.has("producer.config"),
            "--command-config and --producer.config cannot be specified together.",
        ),
        (
            not_positive("transaction-duration-ms")?,
            "--transaction-duration-ms should be greater than zero.",
        ),
        (not_positive("reporting-interval")?, "--reporting-interval should be greater than zero."),
    ];
    Ok(checks.into_iter().find(|(applies, _)| *applies).map(|(_, problem)| problem))
}
