//! The options of `kafka-console-producer`, and the settings that they stand for.

use crate::kafka::args::ValueType::{Integer, Long};
use crate::kafka::args::{Args, BOOTSTRAP_SERVER, COMMAND_CONFIG, Opt, jopt};
use crate::kafka::client::{Settings, check_addresses};
use crate::kafka::failure::{Failure, Outcome};
use crate::kafka::java::Exception;
use crate::kafka::jvm::Jvm;

const LINE_READER: &str = "org.apache.kafka.tools.LineMessageReader";

pub(super) const OPTIONS: &[Opt] = &[
    BOOTSTRAP_SERVER,
    Opt::text("topic", "name", "Where to write. Required."),
    Opt::flag("sync", "Wait for each record's answer, and stop at the first failure."),
    Opt::text("request-required-acks", "0|1|all", "How many copies to wait for.").or("-1"),
    Opt::text("timeout", "ms", "How long a batch waits to fill (linger.ms).").of(Long).or("1000"),
    Opt::text("batch-size", "bytes", "The size at which a batch is full.").of(Integer).or("16384"),
    Opt::text("max-partition-memory-bytes", "bytes", "The old name of --batch-size.")
        .of(Integer)
        .or("16384"),
    Opt::text("max-memory-bytes", "bytes", "How much may wait to be sent.").of(Long).or("33554432"),
    Opt::text("max-block-ms", "ms", "How long to wait for the topic to appear.")
        .of(Long)
        .or("60000"),
    Opt::text("request-timeout-ms", "ms", "How long to wait for an answer.").of(Integer).or("1500"),
    Opt::text("message-send-max-retries", "count", "How often to send a batch again.")
        .of(Integer)
        .or("3"),
    Opt::text("retry-backoff-ms", "ms", "The pause before the first retry.").of(Long).or("100"),
    Opt::text("metadata-expiry-ms", "ms", "Accepted; metadata is never stale here.")
        .of(Long)
        .or("300000"),
    Opt::text("socket-buffer-size", "bytes", "Accepted; there are no sockets here.")
        .of(Integer)
        .or("102400"),
    Opt::text("compression-codec", "codec", "Accepted; records keep their full size here.")
        .value_optional(),
    COMMAND_CONFIG,
    Opt::text("producer.config", "file", "The old name of --command-config."),
    Opt::text("command-property", "k=v", "One client setting. May be repeated."),
    Opt::text("producer-property", "k=v", "The old name of --command-property."),
    Opt::text(
        "reader-property",
        "k=v",
        "How to read a line: parse.key, key.separator, parse.headers, headers.delimiter, \
         headers.separator, headers.key.separator, null.marker, ignore.error. May be repeated.",
    ),
    Opt::text("property", "k=v", "The old name of --reader-property."),
    Opt::text("reader-config", "file", "Reader properties, as a file."),
    Opt::text(
        "line-reader",
        "class",
        "The Java class that reads lines; only the default exists here.",
    ),
];

/// Each new name with its old one.
const RENAMED: [(&str, &str); 3] = [
    ("command-config", "producer.config"),
    ("command-property", "producer-property"),
    ("reader-property", "property"),
];

/// Later rows override earlier ones.
const SETTINGS: [(&str, &str); 11] = [
    ("timeout", "linger.ms"),
    ("request-required-acks", "acks"),
    ("request-timeout-ms", "request.timeout.ms"),
    ("message-send-max-retries", "retries"),
    ("retry-backoff-ms", "retry.backoff.ms"),
    ("socket-buffer-size", "send.buffer.bytes"),
    ("max-memory-bytes", "buffer.memory"),
    ("batch-size", "batch.size"),
    ("max-partition-memory-bytes", "batch.size"),
    ("metadata-expiry-ms", "metadata.max.age.ms"),
    ("max-block-ms", "max.block.ms"),
];

pub(super) fn parse(jvm: &Jvm) -> Outcome<Args> {
    let args = jopt::parse_or_show_usage(
        jvm,
        "This tool helps to read data from standard input and publish it to Kafka.",
    )?;
    args.require(&["topic"])?;
    if let Some((new, old)) = RENAMED.iter().find(|(new, old)| args.has(new) && args.has(old)) {
        return Err(Failure::Usage(format!(
            "Options --{new} and --{old} cannot be specified together."
        )));
    }
    let warn = |(new, old): (&str, &str), when: &str| {
        if args.has(old) {
            jvm.println(format_args!(
                "Warning: --{old} is deprecated and will be removed in {when}. Use --{new} instead."
            ));
        }
    };
    let [config, property, reader] = RENAMED;
    [property, config, reader].into_iter().for_each(|names| warn(names, "a future version"));
    warn(("batch-size", "max-partition-memory-bytes"), "Apache Kafka 5.0");
    check_addresses(args.value(BOOTSTRAP_SERVER.name)?)?;
    Ok(args)
}

pub(super) async fn reader_settings(jvm: &Jvm, args: &Args) -> Result<Settings, Exception> {
    if let Some(class) = args.value("line-reader")?.filter(|class| *class != LINE_READER) {
        return Err(Exception::new("java.lang.ClassNotFoundException", class));
    }
    let mut settings = Settings::load(jvm, args.value("reader-config")?).await?;
    settings.set("topic", args.value("topic")?.unwrap_or_default());
    settings.add_pairs(args.values("reader-property").chain(args.values("property")));
    Ok(settings)
}

pub(super) async fn producer_settings(jvm: &Jvm, args: &Args) -> Result<Settings, Exception> {
    let file = args.value("command-config")?.or(args.value("producer.config")?);
    let mut settings = Settings::load(jvm, file).await?;
    settings.add_pairs(args.values("command-property").chain(args.values("producer-property")));
    let codec =
        args.value("compression-codec")?.filter(|codec| !codec.is_empty()).unwrap_or("gzip");
    settings.set("compression.type", if args.has("compression-codec") { codec } else { "none" });
    settings.suggest("client.id", "console-producer");
    for (option, key) in SETTINGS {
        settings.merge(args, option, key)?;
    }
    settings.aimed(args)
}
