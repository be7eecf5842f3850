//! `kafka-console-consumer`

mod formatter;
mod options;

use std::time::Duration;

use self::formatter::Formatter;
use self::options::{
    ENABLE_SYSTEST_EVENTS, MAX_MESSAGES, PARTITION, SKIP_MESSAGE_ON_ERROR, TIMEOUT_MS,
};
use super::Tool;
use super::client::Consumer;
use super::failure::{self, Failure, Outcome};
use super::java::{Exception, class};
use super::jvm::Jvm;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-console-consumer",
    summary: "print a topic's records as they arrive",
    options: options::OPTIONS,
    subcommands: &[],
    main: |jvm| Box::pin(main(jvm)),
    report: failure::uncaught,
};

/// How long a fetch that finds nothing takes.
const FETCH_WAIT: Duration = Duration::from_millis(500);

async fn main(jvm: &Jvm) -> Outcome {
    let args = options::parse(jvm)?;
    let settings = options::settings(jvm, &args).await?;
    let source = options::source(&args)?;
    let limit = |option| {
        Ok::<_, Exception>(args.number::<i64>(option)?.and_then(|it| u64::try_from(it).ok()))
    };
    let (timeout, most) = (limit(TIMEOUT_MS)?.map(Duration::from_millis), limit(MAX_MESSAGES)?);
    let formatter = Formatter::new(jvm, &args).await?;
    let fatal = |error: &Exception| log_error(jvm, "Unknown error when running consumer: ", error);
    let consumer =
        Consumer::new(jvm, &settings, source).inspect_err(fatal).map_err(|_| Failure::Exit(1))?;
    if !args.has(PARTITION)
        && settings.get("group.protocol").is_none_or(|it| it.eq_ignore_ascii_case("classic"))
    {
        jvm.eprintln(
            "The consumer rebalance protocol (KIP-848) is production-ready! Set group.protocol=consumer \
             to try it out. See https://kafka.apache.org/documentation/#consumer_rebalance_protocol",
        );
    }

    let skips_errors = args.has(SKIP_MESSAGE_ON_ERROR);
    let mut session = Session { jvm, consumer, formatter, timeout, most, skips_errors, count: 0 };
    let outcome = match jvm.cx.interruptible(session.print_records()).await {
        Ok(outcome) => outcome,
        Err(signal) => Err(Failure::Exit(signal.status().0)),
    };
    session.consumer.commit();
    jvm.eprintln(format_args!("Processed a total of {} messages", session.count));
    if args.has(ENABLE_SYSTEST_EVENTS) {
        jvm.println("shutdown_complete");
    }
    failure::catch(outcome, fatal)
}

fn log_error(jvm: &Jvm, message: &str, error: &Exception) {
    jvm.log("ERROR", message, "org.apache.kafka.tools.consumer.ConsoleConsumer");
    jvm.eprint(error.stack_trace());
}

struct Session<'a> {
    jvm: &'a Jvm,
    consumer: Consumer<'a>,
    formatter: Formatter,
    timeout: Option<Duration>,
    most: Option<u64>,
    skips_errors: bool,
    count: u64,
}

impl Session<'_> {
    async fn print_records(&mut self) -> Outcome {
        let jvm = self.jvm;
        let mut last_record = jvm.now();
        while self.most != Some(self.count) {
            let patience = self.timeout.map(|it| (last_record + it).since(jvm.now()));
            let fetched = match self.consumer.poll() {
                Ok(fetched) if fetched.is_empty() && patience == Some(Duration::ZERO) => {
                    Err(Exception::bare(class::TIMEOUT))
                }
                other => other,
            };
            let terminating = "Error processing message, terminating consumer process: ";
            let Ok(fetched) = fetched.inspect_err(|error| log_error(jvm, terminating, error))
            else {
                break;
            };
            if fetched.is_empty() {
                jvm.sleep(patience.map_or(FETCH_WAIT, |left| left.min(FETCH_WAIT))).await;
            }
            for (partition, records) in fetched {
                for stored in records {
                    self.count += 1;
                    self.consumer.consumed(&partition, stored.offset);
                    self.print(self.formatter.line(partition.partition, &stored))?;
                    jvm.flush().await;
                    if jvm.stdout_is_closed() {
                        jvm.eprintln("Unable to write to standard out, closing consumer.");
                        return Ok(());
                    } else if self.most == Some(self.count) {
                        return Ok(());
                    }
                }
                last_record = jvm.now();
            }
        }
        Ok(())
    }

    fn print(&self, line: Result<String, Exception>) -> Result<(), Exception> {
        match line {
            Ok(line) => self.jvm.print(line),
            Err(error) if self.skips_errors => {
                log_error(self.jvm, "Error processing message, skipping this message: ", &error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
