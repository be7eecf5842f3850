//! Each format gives the facts that it holds, however it was pasted.

use kdrill::{Assumption, Export, Import, Sandbox, Setting};
use kdrill_sim::{BrokerId, ByteRate, Bytes, Process};

use crate::{SMALL, TOPICS, imported, log_dirs, read, rows, start, stdout};

fn described(text: &str) -> String {
    stdout(&mut imported(text), "kafka-topics --describe")
}

fn hard_wrapped(text: &str, width: usize) -> String {
    let lines = text.lines().flat_map(|line| line.as_bytes().chunks(width));
    lines.map(|line| format!("{}\n", str::from_utf8(line).unwrap())).collect()
}

#[test]
fn ids_order_leaders_moves_elr_and_configs_are_kept() {
    assert_eq!(described(TOPICS), TOPICS);
}

#[test]
fn a_paste_reads_like_the_clean_export() {
    let clean = format!("{TOPICS}{}", log_dirs(&[(20, &["click-events-0", "click-events-1"])]));
    let survey = |text: &str| {
        let import = read(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        serde_json::to_value(import).unwrap()["survey"].take()
    };
    let spaced = clean.replace('\t', "    ");
    let mut pastes = vec![
        spaced.replace(" \n", "\n"),
        spaced.replace(' ', "\u{a0}"),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n"),
        clean.replace('\t', "\n"),
        clean.lines().map(|line| format!("> {line}\n")).collect(),
        format!("{clean}{clean}"),
        format!(
            "```\n$ kafka-topics.sh --describe | grep 'Topic:'\n[2026-01-05 09:00:00,000] WARN \
             Connection to node k:9092 (id: 3 rack: null) failed\n{clean}ops@bastion:~$ \n```"
        ),
    ];
    pastes.extend((30..140).map(|width| hard_wrapped(&spaced, width)));
    for paste in pastes {
        assert_eq!(survey(&paste), survey(&clean), "{paste}");
    }
}

#[test]
fn old_tools_and_vendors_fields_are_read() {
    let old = "Topic:a\tPartitionCount:2\tReplicationFactor:2\tConfigs:message.format.version=2.0,retention.ms=3600000\n\
               \tTopic: a\tPartition: 0\tLeader: 1\tReplicas: 1,2\tIsr: 1,2\tOffline: \tSync Replicas: 9\n\
               \tTopic: a\tPartition: 1\tLeader: -1\tReplicas: 3,4\tIsr: 3\n";
    let text = described(old);
    assert!(text.contains("retention.ms=3600000") && !text.contains("format"), "{text}");
    assert!(text.contains("Leader: 1\tReplicas: 1,2\tIsr: 1,2\t"), "{text}");
    assert!(text.contains("Leader: none\tReplicas: 3,4\tIsr: 3\t"), "{text}");
    assert!(read(old).unwrap().warnings().concat().contains("message.format.version"));

    let placed = r#"Configs: confluent.placement.constraints={"version":1,"replicas":[{"count":2}]},segment.ms=9"#;
    assert!(described(&SMALL.replace("Configs: ", placed)).contains("segment.ms=9\n"));
}

#[test]
fn kcat_and_an_assignment_give_the_same_rows() {
    let json = r#"{"originating_broker":{"id":-1,"name":"k1:9092/1"},"controllerid":2,
        "brokers":[{"id":1,"name":"k1:9092"},{"id":2,"name":"k2:9092"}],"topics":[{"topic":"a","partitions":[
        {"partition":1,"leader":2,"replicas":[{"id":2},{"id":1}],"isrs":[{"id":2},{"id":1}]},
        {"partition":0,"leader":1,"replicas":[{"id":1},{"id":2}],"isrs":[{"id":1},{"id":2}]}]}]}$ "#;
    let text = "Metadata for all topics (from broker 1: k1:9092/1):\n 2 brokers:\n  broker 1 at k1:9092\n  \
                broker 2 at k2:9092 (controller)\n 1 topics:\n  topic \"a\" with 2 partitions:\n    \
                partition 0, leader 1, replicas: 1,2, isrs: 1,2\n    partition 1, leader 2, replicas: 2,1, isrs: 2,1\n";
    let assignment = r#"{"version":1,"partitions":[{"topic":"a","partition":0,"replicas":[1,2]},{"topic":"a","partition":1,"replicas":[2,1]}]}"#;
    let expected = described(SMALL);
    for export in [json, text, assignment, &format!("{json}\n{SMALL}{text}")] {
        assert_eq!(rows(&described(export)), rows(&expected), "{export}");
    }
    assert_eq!(imported(json).cluster().broker(BrokerId(2)).unwrap().host(), "k2");
}

#[test]
fn lists_of_brokers_add_racks_empty_brokers_and_outages() {
    let versions = "k1:9092 (id: 1 rack: zone a) -> (\n\tProduce(0): 0 to 9 [usable: 9],\n)\n\
                    k2:9092 (id: 2 rack: null isFenced: false) -> (\nk9:9092 (id: 9 rack: b) -> (\n";
    let endpoints = "ID HOST PORT RACK STATE ENDPOINT_TYPE\n1 k1 9092 zone a unfenced broker\n\
                     2 k2 9092 null unfenced broker\n9 k9 9092 b fenced broker\n";
    for (list, is_up) in [(versions, true), (endpoints, false)] {
        let batch = imported(&format!("{list}{SMALL}"));
        let cluster = batch.cluster();
        let racks: Vec<_> = cluster.brokers().map(|it| (it.id().0, it.rack())).collect();
        assert_eq!(racks, [(1, Some("zone a")), (2, None), (9, Some("b"))]);
        assert_eq!(cluster.broker(BrokerId(9)).unwrap().process() == Process::Running, is_up);
    }
}

#[test]
fn brokers_that_share_a_host_get_one_each() {
    let list = "localhost:9092 (id: 1 rack: null) -> (\nlocalhost:9093 (id: 2 rack: null) -> (\n";
    let batch = imported(&format!("{SMALL}{list}"));
    assert!(batch.cluster().brokers().map(|it| it.host()).eq(["broker-1", "broker-2"]));
}

#[test]
fn a_proposal_becomes_a_file_and_reaches_the_runbook() {
    let proposal = r#"{"version":1,"partitions":[{"topic":"a","partition":0,"replicas":[2,1]}]}"#;
    let import =
        read(&format!("{SMALL}Proposed partition reassignment configuration\n{proposal}")).unwrap();
    assert_eq!(stdout(&mut start(import.clone()), "cat plan.json"), format!("{proposal}\n"));
    let mut sandbox = Sandbox::new(Setting::Import(Box::new(import)).into()).unwrap();
    sandbox.type_in(b"kafka-reassign-partitions --execute --reassignment-json-file plan.json\r");
    while sandbox.advance(std::time::Duration::ZERO) == kdrill::Progress::Working {}
    assert!(sandbox.runbook().contains(proposal));

    let files = [Export::new("work/swap.json", proposal), Export::new("topics", SMALL)];
    assert_eq!(Import::read(&files).unwrap().plan_files(), ["swap.json"]);
    assert_eq!(files.each_ref().map(Export::describes_a_cluster), [false, true]);
}

#[test]
fn the_binary_imports_files_and_passes_on_the_verdict() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let plan = r#"{"partitions":[{"topic":"a","partition":0,"replicas":[1]}]}"#;
    std::fs::write(folder.join("topics.txt"), SMALL).unwrap();
    std::fs::write(folder.join("shrink.json"), plan).unwrap();
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_kdrill"))
        .args(["--import", "topics.txt", "--import", "shrink.json", "--assume", "disk=3TB"])
        .args(["-c", "rehearse shrink.json"])
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("Assumed  disk=3.0 TB"));
    assert!(output.stdout.starts_with(b"Rehearsal of shrink.json: unsafe\n"));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn assumptions_are_listed_and_take_effect() {
    let mut import = read(TOPICS).unwrap();
    let report = import.to_string();
    for line in ["size=1.0 GB", "disk=500 GB", "network=125 MB/s", "down=5,6,7"] {
        assert!(report.contains(&format!("Assumed  {line} (")), "{report}");
    }
    let choices = [
        (Assumption::Size, "3 GB"),
        (Assumption::Traffic, "6MB/s"),
        (Assumption::Disk, "2 TB"),
        (Assumption::Network, "1000000000"),
        (Assumption::Down, "5,6"),
    ];
    choices.into_iter().for_each(|(name, value)| import.assume(name, value).unwrap());
    assert!(import.assume(Assumption::Down, "20").is_err());
    assert!(import.assume(Assumption::Disk, "2").is_err());

    let saved = Sandbox::new(Setting::Import(Box::new(import)).into()).unwrap().save();
    let sandbox = Sandbox::open(&saved).unwrap();
    let cluster = sandbox.cluster();
    let (topic, broker) = (cluster.topics().next().unwrap(), cluster.broker(BrokerId(7)).unwrap());
    assert_eq!(topic.traffic(), ByteRate(6_000_000));
    assert_eq!(topic.partitions().next().unwrap().size().to_string(), "3.0 GB");
    assert_eq!(broker.disk_capacity(), Bytes(2_000_000_000_000));
    assert_eq!(broker.incoming().bandwidth, ByteRate(1_000_000_000));
    assert_eq!(broker.process(), Process::Running);
}
