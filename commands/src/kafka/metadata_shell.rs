//! `kafka-metadata-shell`, which is here only to say that it is not.

use super::Tool;
use super::failure::{self, Failure};

pub(super) const TOOL: Tool = Tool {
    name: "kafka-metadata-shell",
    summary: "not simulated",
    options: &[],
    subcommands: &[],
    main: |jvm| {
        jvm.eprintln(
            "kafka-metadata-shell: browsing a metadata snapshot is not simulated; kafka-topics, \
             kafka-cluster, kafka-configs and kafka-features show what one holds",
        );
        Box::pin(async { Err(Failure::Exit(1)) })
    },
    report: failure::uncaught,
};
