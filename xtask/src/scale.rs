//! The native part of `cargo xtask bench`: large clusters, and the race with Kafka's own tool.

use anyhow::Result;

use crate::record::kafka::run_script;
use crate::run::{Run, command, root, step};

/// Runs on the reference cluster, and fails if `$kdrill` is not 200 times faster.
const RACE: &str = r#"
median_microseconds() {
    for _ in $(seq "$1"); do
        start=${EPOCHREALTIME/[.,]}
        "${@:2}" >/dev/null
        echo $((${EPOCHREALTIME/[.,]} - start))
    done | sort -n | sed -n "$(($1 / 2 + 1))p"
}
real=(kafka-topics.sh --bootstrap-server alpha-b1:9092 --describe)
ours=("$kdrill" --cluster alpha -c 'kafka-topics --describe')
rows=$("${real[@]}" | grep -c Leader:) && [ "$rows" = "$("${ours[@]}" | grep -c Leader:)" ] || exit 1
slow=$(median_microseconds 7 "${real[@]}")
fast=$(median_microseconds 101 "${ours[@]}")
echo "kafka-topics --describe: Kafka $((slow / 1000)) ms, kdrill $fast µs, ratio $((slow / fast))"
[ $((slow / fast)) -ge 200 ]
"#;

pub(crate) fn measure() -> Result<()> {
    step("Measuring large clusters");
    command("cargo").args(["bench", "--package=kdrill", "--bench=scale"]).run()
}

pub(crate) fn race_kafka() -> Result<()> {
    step("Measuring against Kafka's own tool");
    command("cargo").args(["build", "--release", "--package=kdrill"]).run()?;
    let binary = root().join("target/release/kdrill").display().to_string();
    run_script("alpha", &format!("kdrill={}{RACE}", shell_words::quote(&binary)))
}
